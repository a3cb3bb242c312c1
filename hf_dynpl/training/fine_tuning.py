"""`--init-from`: starting from a saved model, on other data, with other outcomes or codes."""

import copy
import json
import logging
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch

from dataset_builders.codes import PROBLEM_SETS, default_problem_sets
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.run import learned_from, model_fold
from hf_dynpl.models.configuration_base import ClinicalConfig
from hf_dynpl.training.arguments import RunArguments, parse_json
from hf_dynpl.training.data import TrainingData

logger = logging.getLogger(__name__)

# Config fields that follow from the data or the encoder, beside those of the base classes.
DERIVED = {
    "vocab_size",
    "outcomes",
    "outcome_thresholds",
    "task",
    "problem_counts",
    "support_size",
    "pad_token_id",
    "encoder_config",
    "window_prefix",
    "window_suffix",
}
# Those that are the new run's recipe's to set, and those that the saved weights fix.
OF_THE_RECIPE = {
    "max_tokens",
    "freeze_embeddings",
    "problem_loss_weight",
    "outcome_loss_weights",
    "max_windows",
    "mask_given_labels",
}
FIXED = (
    *("embedding_size", "num_filters", "kernel_sizes", "standardize_features"),
    *("lstm_size", "hidden_size", "fusion_size", "num_heads"),
)
# The config's lists that size the weights.
LABEL_LISTS = ("problem_codes", "outcomes")


@dataclass
class Parent:
    """The model that a run starts from."""

    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, source: str) -> "Parent":
        return cls(*load_model(source, dtype=torch.float32))

    @property
    def kind(self) -> str:
        """Its value of --model."""
        return getattr(self.model.config, "architecture", self.model.config.model_type)

    def inherit(self, run: RunArguments, data: TrainingData, scratch: Path) -> RunArguments:
        """The run, with the parent's architecture, encoder and, where they fit the data, problem sets."""
        config = self.model.config
        if run.model != self.kind:
            raise ValueError(f"--init-from names a {self.kind} model, and --model a {run.model}. Leave --model out.")
        if run.encoder is not None:
            raise ValueError("--init-from brings its own encoder. Leave --encoder out.")
        if learned_from(self.model, data.manifest) and run.fold != (fold := model_fold(self.model, run.dataset)):
            raise ValueError(f"--init-from has seen the test patients of fold {run.fold}. Use its own fold, {fold}.")
        skipped = DERIVED | OF_THE_RECIPE | {known.name for known in fields(ClinicalConfig)}
        settings = {known.name: getattr(config, known.name) for known in fields(config) if known.name not in skipped}
        given = parse_json("--model-config", run.model_config)
        for name in FIXED:
            if name in settings and given.get(name, settings[name]) != settings[name]:
                raise ValueError(f"The weights of --init-from fix {name} at {settings[name]}. Leave it out.")
        run = replace(run, model_config=json.dumps(settings | given))

        if run.problems is None and (sets := config.provenance.get("problem_sets")):
            at_hand = {PROBLEM_SETS[name] for name in default_problem_sets(data.manifest.code_systems, "problem-list")}
            if {PROBLEM_SETS[name] for name in sets} <= at_hand:
                run.problems = ",".join(sets)
        run.encoder = config.provenance.get("encoder")
        if getattr(self.model, "encoder", None) is not None:
            self.model.encoder.model.save_pretrained(scratch)
            self.tokenizer.save_pretrained(scratch)
            run.encoder = str(scratch)
        return run

    def hand_over(self, model: Any) -> None:
        """Give a new model the parent's weights and record."""
        self.copy_weights(model)
        old_config, config = self.model.config, model.config
        kept, total = len(set(old_config.problem_codes) & set(config.problem_codes)), len(config.problem_codes)
        if total:
            logger.info("%d of the %d problems start from the saved model's weights.", kept, total)
        config.provenance["parent"] = old_config.provenance
        if "encoder" in old_config.provenance:
            config.provenance["encoder"] = old_config.provenance["encoder"]

    def copy_weights(self, model: Any) -> None:
        """Copy the weights into a new model: by name for labels and outcomes, and by position for all else."""
        old_config, config = self.model.config, model.config
        matches = {}
        for name in LABEL_LISTS:
            old = {label: index for index, label in enumerate(getattr(old_config, name, []))}
            pairs = [(old[label], index) for index, label in enumerate(getattr(config, name, [])) if label in old]
            matches[name] = torch.tensor(pairs, dtype=torch.long).view(-1, 2).unbind(1)
        axes, old_weights = _label_axes(model), self.model.state_dict()
        for name, target in model.state_dict().items():
            if (source := old_weights.get(name)) is not None:
                shared = (torch.arange(min(sizes)) for sizes in zip(source.shape, target.shape, strict=True))
                places = [matches.get(axis, (both, both)) for axis, both in zip(axes[name], shared, strict=True)]
                from_where, to_where = (torch.meshgrid(*side, indexing="ij") for side in zip(*places, strict=True))
                target[to_where] = source[from_where]


def _label_axes(model: Any) -> dict[str, list[str]]:
    """For each weight, the list that each of its axes runs over, found by building the model with two sizes of each."""

    def shapes(sizes: dict[str, int]) -> dict[str, torch.Size]:
        config = copy.deepcopy(model.config)
        for name, size in sizes.items():
            setattr(config, name, [str(index) for index in range(size)])
        with torch.device("meta"):
            return {name: tensor.shape for name, tensor in type(model)(config).state_dict().items()}

    large = 100_000  # More than any width that is capped by the number of labels.
    growth = dict(enumerate(LABEL_LISTS, start=1))
    before = shapes(dict.fromkeys(LABEL_LISTS, large))
    after = shapes({name: large + extra for extra, name in growth.items()})
    return {name: [growth.get(b - a, "") for a, b in zip(before[name], after[name], strict=True)] for name in before}
