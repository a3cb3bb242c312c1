"""Training the support-set models: their labels, starting weights and validation."""

import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from huggingface_hub.errors import StrictDataclassError

from dataset_builders import read_titles
from dataset_builders.codes import ProblemSets, default_problem_sets, describe
from hf_dynpl.evaluation.calibration import fit_outcome_threshold, fit_platt
from hf_dynpl.evaluation.diagnosis import score_once, validate_diagnoses
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.configuration_support_set import ARCHITECTURES, SupportSetConfig
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.support_collation import SupportSetCollator
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments, split_names
from hf_dynpl.training.data import TrainingData, choose_labels
from hf_dynpl.training.encoder_recipes import choose_attention
from hf_dynpl.training.encoders import DEFAULT_ENCODER, TINY, Encoder, read_phrases, tiny_tokenizer
from hf_dynpl.training.family import Family
from hf_dynpl.training.support_recipes import config_settings, default_arguments, paper_arguments
from hf_dynpl.training.support_start import start_from_counts, start_from_names

logger = logging.getLogger(__name__)

FLAG_FIELDS = ("set_embeddings", "support_size", "support_sampling")
MIN_CODE_COUNT = 1
VALIDATION_SUPPORT = 3
SETS_PER_NOTE = 4
# Ample for two numbers. Beyond it, calibration takes evenly spaced rows.
CALIBRATION_CELLS = 4_000_000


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
        self.asked = run.config_overrides(SupportSetConfig) | {
            name: getattr(run, name) for name in FLAG_FIELDS if getattr(run, name) is not None
        }
        needs_encoder = run.model != "set-only" or self.asked.get("set_embeddings") == "semantic"
        self.encoder = Encoder.open(run.encoder or DEFAULT_ENCODER) if needs_encoder or run.encoder else None
        self.plan = self._config({})  # A mistake in the settings shows before any work is done.
        sets = default_problem_sets(data.manifest.code_systems, "diagnosis")
        self.labels = choose_labels(run, data, sets, MIN_CODE_COUNT)
        known = {code for label in self.labels.counts for code in self.labels.code_map[label] or [label]}
        if not any(code in known for codes in data.column("validation", "codes") for code in codes or ()):
            raise ValueError(
                "No row of the validation split has a label that training keeps, so no epoch could be chosen. "
                "Build the dataset from more patients or with another --seed, or lower --min-code-count."
            )
        logger.info("Task: %s. Encoder: %s.", self.task, self.encoder.name if self.encoder else "none")

    def _config(self, derived: dict[str, Any]) -> SupportSetConfig:
        derived = derived | {"architecture": self.run.model, "task": self.task}
        if self.encoder is not None:
            derived["hidden_size"] = self.encoder.config.hidden_size
            derived["encoder_config"] = None if self.run.model == "set-only" else self.encoder.config
        for name, value in derived.items():
            if self.asked.get(name, value) != value:
                raise ValueError(f"--model-config cannot set {name}, which follows from the model, data and encoder.")
        try:
            return SupportSetConfig(**config_settings(self.run, self.task, self.encoder) | self.asked | derived)
        except (StrictDataclassError, TypeError) as error:
            raise ValueError(f"--model-config has a value of the wrong type. {error}") from None

    def recipe(self) -> dict[str, Any]:
        if self.run.recipe == "paper":
            return paper_arguments(self.plan)
        return default_arguments(self.plan, len(self.data.splits["train"]), self.run.encoder != TINY)

    def make_tokenizer(self) -> Any:
        if self.encoder is None:
            return tiny_tokenizer([])
        return self.encoder.make_tokenizer(self.data.splits["train"], self.run.min_word_patients)

    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> Any:
        fields = {} if self.encoder is None else self.encoder.config_fields(tokenizer)
        derived = self.labels.config_fields() | {"problem_counts": list(self.labels.counts.values())}
        config = self._config(derived | fields)
        config.provenance = {"problem_sets": self.labels.problem_sets, "min_code_count": self.labels.min_count}
        config.pad_token_id = tokenizer.pad_token_id
        model = SupportSetModel(config)
        if self.run.recipe == "default":
            start_from_counts(model, train)
        if self.encoder is not None:
            config.provenance["encoder"] = self.encoder.public_name
            encoder = self.encoder.load()
            if model.encoder is not None:
                model.encoder.model.load_state_dict(encoder.state_dict())
            read = partial(read_phrases, encoder, fields, tokenizer)
            start_from_names(model, read, self._descriptions(), self._members(train))
        if config.reads_text and config.max_windows:
            cut = int((train.lengths > config.max_windows * config.window_words).sum())
            limit = config.max_windows * (config.window_size or 0)
            logger.info("Notes are cut at %d tokens, which shortens %d of %d in training.", limit, cut, len(train))
        return model

    def _descriptions(self) -> list[str]:
        sources = [Path(source) for source in split_names(self.run.definitions or "")]
        names = dict(zip(self.labels.counts, self.labels.names, strict=True))
        return list(describe(names, self.labels.code_map, sources).values())

    def _members(self, train: Examples) -> list[dict[str, int]]:
        counts = Counter(code for codes in train.columns["codes"] for code in codes or ())
        title = ProblemSets(["free"], counts, titles=read_titles(self.run.dataset)).name
        finer = ([code for code in self.labels.code_map[label] if code != label] for label in self.labels.counts)
        return [{title(code): counts[code] for code in codes if counts[code]} for codes in finer]

    def collator(self, model: SupportSetModel, tokenizer: Any) -> SupportSetCollator:
        several = self.run.recipe == "default" and model.config.reads_support
        return SupportSetCollator(tokenizer, model.config, SETS_PER_NOTE if several else 1)

    def stages(self, model: SupportSetModel, args: ClinicalTrainingArguments) -> Iterator[ClinicalTrainingArguments]:
        choose_attention(model.encoder, args.device)
        yield args

    @property
    def _validation_support(self) -> int | None:
        size = self.run.support_size
        return VALIDATION_SUPPORT if size is None and self.task == "diagnosis" else size

    def finish(self, model: SupportSetModel, train: Examples, validation: Examples) -> None:
        """One calibration and threshold serve all labels: most are too rare for their own, and the order stays."""
        model.config.calibration = [1.0, 0.0]
        scored = score_once(model, validation, self._validation_support)
        cells, logits = (table[:: table.size // CALIBRATION_CELLS + 1].ravel() for table in scored)
        model.config.calibration = scale, shift = list(fit_platt(cells, logits))
        model.config.threshold = fit_outcome_threshold(cells, scale * logits + shift)

    def validate(self, model: SupportSetModel, examples: Examples) -> dict[str, float]:
        metrics = validate_diagnoses(model, examples, self._validation_support)
        figures = {name: metrics[name] for name in ("macro_auroc", "map", "ndcg_at_30") if metrics[name] is not None}
        if "map" not in figures:
            raise ValueError("The support sets give away every label of the validation split. Use one of --problems.")
        deciding = ["ndcg_at_30"] if self.run.recipe == "paper" else ["macro_auroc", "map"]
        return figures | {"score": fmean(figures[name] for name in deciding if name in figures)}
