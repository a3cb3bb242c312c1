"""Training the support-set models: their labels, starting weights and validation."""

import logging
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

from dataset_builders.codes import default_problem_sets, describe
from hf_dynpl.evaluation.diagnosis import evaluate_diagnoses
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import mean_defined
from hf_dynpl.models.configuration_support_set import ARCHITECTURES, SupportSetConfig
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.support_collation import SupportSetCollator
from hf_dynpl.training.arguments import RunArguments, split_names
from hf_dynpl.training.data import TrainingData, choose_labels
from hf_dynpl.training.encoders import DEFAULT_ENCODER, TINY, Encoder, read_phrases, tiny_tokenizer
from hf_dynpl.training.family import Family
from hf_dynpl.training.support_recipes import config_settings, default_arguments, paper_arguments

logger = logging.getLogger(__name__)

MIN_CODE_COUNT = 1
VALIDATION_SUPPORT = 3
SETS_PER_NOTE = 4


class SupportSetFamily(Family):
    models = ARCHITECTURES

    @classmethod
    def inapplicable(cls, run: RunArguments) -> set[str]:
        names = {"outcomes", "word_vector_corpus", "freeze_extractor", "gate_threshold"}
        if run.model == "text-only":
            names |= {"set_embeddings", "support_sampling"}
        if run.set_embeddings != "semantic":
            names.add("definitions")
        return names if run.encoder == TINY else names | {"min_word_patients"}

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        super().__init__(run, data)
        self.task = "readmission" if "prior_codes" in data.splits["train"].column_names else "diagnosis"
        flags = {name: getattr(run, name) for name in ("set_embeddings", "support_size", "support_sampling")}
        self.settings = (
            config_settings(run, self.task)
            | run.config_overrides(SupportSetConfig)
            | {name: value for name, value in flags.items() if value is not None}
            | {"architecture": run.model, "task": self.task}
        )
        self.labels = choose_labels(
            run, data, default_problem_sets(data.manifest.code_systems, "diagnosis"), MIN_CODE_COUNT
        )
        needs_encoder = run.model != "set-only" or self.settings.get("set_embeddings") == "semantic"
        self.encoder = Encoder.open(run.encoder or DEFAULT_ENCODER) if needs_encoder or run.encoder else None
        if self.encoder is not None:
            self.settings["hidden_size"] = self.encoder.config.hidden_size
        elif run.recipe == "default":
            self.settings.setdefault("hidden_size", 128)
        self.plan = SupportSetConfig(**self.settings)  # A mistake in the settings shows before any work is done.
        logger.info("Task: %s. Encoder: %s.", self.task, self.encoder.name if self.encoder else "none")

    def recipe(self) -> dict[str, Any]:
        if self.run.recipe == "paper":
            return paper_arguments(self.run, self.task, self.plan.reads_text)
        encoder = self.encoder if self.plan.reads_text else None
        return default_arguments(
            len(self.data.splits["train"]),
            encoder and encoder.config,
            bool(encoder and encoder.is_pretrained),
            self.plan.hidden_size,
        )

    def make_tokenizer(self) -> Any:
        if self.encoder is None:
            return tiny_tokenizer([])
        return self.encoder.make_tokenizer(self.data.splits["train"], self.run.min_word_patients)

    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> Any:
        fields = {} if self.encoder is None else self.encoder.config_fields(tokenizer)
        derived = self.labels.config_fields() | {"problem_counts": list(self.labels.counts.values())}
        config = SupportSetConfig(**self.settings | derived | (fields if self.plan.reads_text else {}))
        config.provenance = {"problem_sets": self.labels.problem_sets, "min_code_count": self.labels.min_count}
        model = SupportSetModel(config)
        with torch.no_grad():
            if self.run.recipe == "default":
                # Every label starts at its base rate, so the first steps go to the evidence and not to the priors.
                model.label_bias.copy_((torch.tensor(config.problem_counts) / (len(train) + 1)).logit())
                for layer in (model.classifier, model.pair_term and model.pair_term.target):
                    if layer is not None:
                        layer.weight.zero_()
            if self.encoder is not None:
                config.provenance["encoder"] = self.encoder.public_name
                self._start_from_encoder(model, self.encoder.load(), fields, tokenizer)
        if config.reads_text and config.max_windows:
            cut = int((train.lengths > config.max_windows * config.window_words).sum())
            limit = config.max_windows * (config.window_size or 0)
            logger.info("Notes are cut at %d tokens, which shortens %d of %d in training.", limit, cut, len(train))
        return model

    def _start_from_encoder(self, model: SupportSetModel, encoder: Any, fields: dict[str, Any], tokenizer: Any) -> None:
        def read(phrases: list[str]) -> torch.Tensor:
            """Unit vectors, without what all phrases have in common."""
            means = read_phrases(encoder, fields, tokenizer, phrases)
            return F.normalize(means - means.mean(dim=0))

        if model.encoder is not None:
            model.encoder.model.load_state_dict(encoder.state_dict())
        if model.label_attention is not None:
            # A label that was seen once can still be found by its name.
            names = read(self.labels.names)
            model.label_attention.queries.copy_(names)
            model.label_attention.readouts.copy_(names * 0.3)
        codes = model.set_embeddings
        if codes is not None and codes.descriptions is not None and codes.projection is not None:
            sources = [Path(source) for source in split_names(self.run.definitions or "")]
            named = dict(zip(self.labels.counts, self.labels.names, strict=True))
            codes.descriptions.copy_(read(list(describe(named, self.labels.code_map, sources).values())))
            torch.nn.init.eye_(codes.projection.weight)
            codes.codes.weight.zero_()

    def collator(self, model: SupportSetModel, tokenizer: Any) -> SupportSetCollator:
        several = self.run.recipe == "default" and model.config.reads_support
        return SupportSetCollator(tokenizer, model.config, SETS_PER_NOTE if several else 1)

    def validate(self, model: SupportSetModel, examples: Examples) -> dict[str, float]:
        size = self.run.support_size
        size = VALIDATION_SUPPORT if size is None and self.task == "diagnosis" else size
        metrics = evaluate_diagnoses(model, examples, support_size=size, draws=1, analyses=False)["diagnoses"]
        figures = {name: metrics[name] for name in ("macro_auroc", "map", "ndcg_at_30") if metrics[name] is not None}
        if self.run.recipe == "paper":
            return figures | {"score": figures["ndcg_at_30"]}
        return figures | {"score": mean_defined([metrics["macro_auroc"], metrics["map"]])}
