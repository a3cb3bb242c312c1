"""Training DynPL: its recipes, its starting weights, and what is fitted after the gradient steps."""

import copy
import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from huggingface_hub.errors import StrictDataclassError

from dataset_builders import iter_corpus
from dataset_builders.codes import default_problem_sets
from hf_dynpl.evaluation.examples import Examples, Tokens, iter_token_ids
from hf_dynpl.evaluation.metrics import mean_defined
from hf_dynpl.evaluation.problem_list import evaluate_problem_lists
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.configuration_dynpl import DynPLConfig
from hf_dynpl.models.modeling_dynpl import DynPLModel
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments, reject_unknown, split_names
from hf_dynpl.training.data import TrainingData, choose_labels
from hf_dynpl.training.dynpl_finish import finish_dynpl
from hf_dynpl.training.family import Family
from hf_dynpl.training.keyword_start import start_on_keywords
from hf_dynpl.training.word_tokenizer import SPECIAL_WORDS, learn_vocabulary, word_tokenizer
from hf_dynpl.training.word_vectors import train_word_vectors

logger = logging.getLogger(__name__)

BATCH_SIZE = 32
MIN_CODE_COUNT = 50
CONFIGS: dict[str, dict[str, Any]] = {
    "paper": {"max_tokens": 8000},
    "default": {"freeze_embeddings": False, "problem_loss_weight": 30.0},
}
# The default recipe trains for EPOCHS. Where that is too few steps, it takes smaller batches, and then more epochs.
EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 8, 60, 1000


class DynPLFamily(Family):
    models = ("dynpl",)

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        super().__init__(run, data)
        self.settings = CONFIGS[run.recipe] | run.config_overrides(DynPLConfig)
        try:
            DynPLConfig(**self.settings)
        except StrictDataclassError as error:
            raise ValueError(f"--model-config: {error}") from None
        self.outcome_rates = self._choose_outcomes()
        if run.freeze_extractor and not self.outcome_rates:
            raise ValueError("--freeze-extractor leaves only the outcomes to train, and this run has none.")
        sets = default_problem_sets(data.manifest.code_systems, "problem-list")
        self.labels = choose_labels(run, data, sets, MIN_CODE_COUNT)
        self.extracting_only = not self.outcome_rates

    def _choose_outcomes(self) -> dict[str, float]:
        """The outcomes to learn, each with its rate in training."""
        asked, available = self.run.outcomes, self.data.manifest.outcomes
        names = available if asked is None else [] if asked.lower() == "none" else split_names(asked)
        if names and not available:
            raise ValueError(f"--outcomes names {names[0]}, but the dataset has no outcomes.")
        reject_unknown("outcome", names, available)
        rows, rates = self.data.column("train", "outcomes"), {}
        for name in names:
            known = [row[name] for row in rows if row and row[name] is not None]
            if 0 < sum(known) < len(known):
                rates[name] = sum(known) / len(known)
                continue
            problem = f"The outcome {name} cannot be learned: {sum(known)} of its {len(known)} training labels are 1."
            if asked is not None:
                raise ValueError(problem)
            logger.warning("%s It is left out.", problem)
        logger.info("Outcomes: %s.", ", ".join(rates) or "none")
        return rates

    def recipe(self) -> dict[str, Any]:
        if self.run.recipe == "paper":
            return {
                "batch_size": BATCH_SIZE,
                "learning_rate": 1e-3,
                "lr_scheduler_type": "constant",
                "max_grad_norm": 0.0,
                "num_train_epochs": 100,
                "patience": 10,
                "gate_threshold": 0.9 if self.outcome_rates else None,
            }
        rows = len(self.data.splits["train"])
        batch = next((size for size in (BATCH_SIZE, 16) if rows * EPOCHS >= size * FEWEST_STEPS), 8)
        steps = math.ceil(rows / batch)
        return {
            "batch_size": batch,
            "learning_rate": 4e-3,
            "part_learning_rates": json.dumps({"outcome_layer": 1e-3}),
            "lr_scheduler_type": "cosine",
            "warmup_steps": 0.1,
            "max_grad_norm": 0.0,
            "num_train_epochs": min(max(EPOCHS, math.ceil(FEWEST_STEPS / steps)), MOST_EPOCHS),
        }

    def make_tokenizer(self) -> Any:
        words = learn_vocabulary(self.data.splits["train"], self.run.min_word_patients)
        if self.parent:
            known = self.parent.tokenizer.convert_ids_to_tokens(range(len(self.parent.tokenizer)))
            words = [] if DynPLConfig(**self.settings).freeze_embeddings else words  # Frozen, they would stay unknown.
            words = list(dict.fromkeys([*known, *words]))[len(SPECIAL_WORDS) :]
        logger.info("Vocabulary: %d words.", len(words))
        return word_tokenizer(words, self.settings.get("max_tokens"))

    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> DynPLModel:
        derived = {"vocab_size": len(tokenizer), "outcomes": list(self.outcome_rates), **self.labels.config_fields()}
        config = DynPLConfig(**self.settings | derived)
        config.provenance = {"problem_sets": self.labels.problem_sets, "min_code_count": self.labels.min_count}
        model = DynPLModel(config)

        with torch.no_grad():
            if self.parent:
                # A new word starts as the unknown word, which it was to the parent.
                vectors = self.parent.model.get_input_embeddings().weight[tokenizer.unk_token_id]
            else:
                vectors = self._word_vectors(tokenizer, [train.tokens, validation.tokens], config, seed, scratch)
            model.extractor.embeddings.weight.copy_(vectors)
            if self.parent:  # New problems must find their keywords in the parent's features.
                self.parent.copy_weights(model)
            if self.run.recipe == "default":
                # Every prediction starts at its base rate, so the first steps go to the text and not to the priors.
                priors = (torch.tensor(list(self.labels.counts.values())) / (len(train) + 1)).logit()
                model.extractor.readouts.bias.copy_(priors)
                model.outcome_layer.center.copy_(priors)
                model.outcome_layer.weight.zero_()
                model.outcome_layer.bias.copy_(torch.tensor(list(self.outcome_rates.values())).logit())
                start_on_keywords(model, train)
        return model

    def _word_vectors(
        self, tokenizer: Any, corpus: list[Tokens], config: DynPLConfig, seed: int, scratch: Path
    ) -> torch.Tensor:
        wants_corpus = (
            self.run.recipe == "paper" if self.run.word_vector_corpus is None else self.run.word_vector_corpus
        )
        if wants_corpus and (notes := iter_corpus(self.run.dataset, self.run.fold)) is not None:
            token_ids = iter_token_ids(tokenizer, (text for _, text in notes), None, "Tokenising the corpus")
            corpus = [Tokens.collect(token_ids, scratch / "corpus.tokens")]
        if config.freeze_embeddings:
            return torch.from_numpy(train_word_vectors(corpus, config.vocab_size, config.embedding_size, seed))
        # Vectors that go on learning need only a start. Each gets one length, or frequent words would drown the rest.
        vectors = torch.from_numpy(train_word_vectors(corpus, config.vocab_size, config.embedding_size, seed, 1))
        return F.normalize(vectors - vectors.mean(0)) * math.sqrt(config.embedding_size) / 2

    def collator(self, model: DynPLModel, tokenizer: Any) -> Any:
        collate = DynPLCollator(tokenizer, model.config)
        if not self.extracting_only:
            return collate
        return lambda rows: collate([{**row, "outcomes": None} for row in rows])

    def stages(self, model: DynPLModel, args: ClinicalTrainingArguments) -> Iterator[ClinicalTrainingArguments]:
        if self.run.freeze_extractor or not self.outcome_rates:
            args.gate_threshold = None
        if self.run.freeze_extractor:
            if not (self.parent and set(model.config.problem_codes) <= set(self.parent.model.config.problem_codes)):
                logger.info("Training the extractor alone.")
                self.extracting_only = True
                yield copy.copy(args)
            logger.info("Training the outcomes on the frozen extractor.")
            self.extracting_only = False
            model.extractor.requires_grad_(False)
        yield args

    def validate(self, model: DynPLModel, examples: Examples) -> dict[str, float]:
        metrics = evaluate_problem_lists(model, examples)
        outcomes = {} if self.extracting_only else {f"{k}_auroc": v["auroc"] for k, v in metrics["outcomes"].items()}
        problems = {f"problems_{name}": metrics["problems"][name] for name in ("micro_auroc", "macro_auprc")}
        outcome_auroc = mean_defined(list(outcomes.values()))
        if self.run.recipe == "paper":
            score = problems["problems_micro_auroc"] if outcome_auroc is None else outcome_auroc
        else:
            score = mean_defined([outcome_auroc, problems["problems_macro_auprc"]])
        if score is None:
            raise ValueError("No label has both classes in the validation split. Build the dataset from more patients.")
        return {name: value for name, value in (outcomes | problems).items() if value is not None} | {"score": score}

    def finish(self, model: DynPLModel, train: Examples, validation: Examples) -> None:
        finish_dynpl(model, train, validation, refit=self.run.recipe == "default")
