"""What training DynPL and its baselines share: outcomes, recipes, the vocabulary and word vectors."""

import logging
import math
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from huggingface_hub.errors import StrictDataclassError

from dataset_builders import iter_corpus
from dataset_builders.codes import default_problem_sets
from hf_dynpl.evaluation.examples import Examples, Tokens, iter_token_ids
from hf_dynpl.models.configuration_outcomes import OutcomeConfig
from hf_dynpl.training.arguments import RunArguments, reject_unknown, split_names
from hf_dynpl.training.data import LabelSpace, TrainingData, choose_labels
from hf_dynpl.training.family import Family
from hf_dynpl.training.word_tokenizer import SPECIAL_WORDS, learn_vocabulary, word_tokenizer
from hf_dynpl.training.word_vectors import train_word_vectors

logger = logging.getLogger(__name__)

BATCH_SIZE = 32
MIN_CODE_COUNT = 50
TEXT_SETTINGS: dict[str, dict[str, Any]] = {"paper": {"max_tokens": 8000}, "default": {"freeze_embeddings": False}}
# The default recipe trains for EPOCHS. Where that is too few steps, it takes smaller batches, and then more epochs.
EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 6, 60, 1000


class OutcomeFamily(Family):
    config_class: ClassVar[type[OutcomeConfig]]
    batch_sizes: tuple[int, ...] = (BATCH_SIZE, 16)

    def __init__(self, run: RunArguments, data: TrainingData, settings: dict[str, Any]) -> None:
        """`settings` are the recipe's config fields, which the run's own override."""
        super().__init__(run, data)
        self.settings = settings | run.config_overrides(self.config_class)
        try:
            self.plan = self.config_class(**self.settings)
        except StrictDataclassError as error:
            raise ValueError(f"--model-config: {error}") from None
        self.outcome_rates = self._choose_outcomes()

    def _choose_outcomes(self) -> dict[str, float]:
        """The outcomes to learn, each with its rate in training."""
        asked, available = self.run.outcomes, self.data.manifest.outcomes
        names = available if asked is None else [] if asked.lower() == "none" else split_names(asked)
        if names and not available:
            raise ValueError(f"--outcomes names {names[0]}, but the dataset has no outcomes.")
        reject_unknown("outcome", names, available)
        labels, rates = self.data.outcome_labels(), {}
        for name in names:
            known = labels[name]
            if 0 < sum(known) < len(known):
                rates[name] = sum(known) / len(known)
                continue
            problem = f"The outcome {name} cannot be learned: {sum(known)} of its {len(known)} training labels are 1."
            if asked is not None:
                raise ValueError(problem)
            logger.warning("%s It is left out.", problem)
        logger.info("Outcomes: %s.", ", ".join(rates) or "none")
        return rates

    def _choose_problems(self) -> LabelSpace:
        sets = default_problem_sets(self.data.manifest.code_systems, "problem-list")
        return choose_labels(self.run, self.data, sets, MIN_CODE_COUNT)

    def recipe(self) -> dict[str, Any]:
        if self.run.recipe == "paper":
            return {
                "batch_size": BATCH_SIZE,
                "learning_rate": 1e-3,
                "lr_scheduler_type": "constant",
                "max_grad_norm": 0.0,
                "num_train_epochs": 100,
                "patience": 10,
            }
        rows = len(self.data.splits["train"])
        batch = next((size for size in self.batch_sizes if rows * EPOCHS >= size * FEWEST_STEPS), 8)
        steps = math.ceil(rows / batch)
        return {
            "batch_size": batch,
            "learning_rate": 4e-3,
            "lr_scheduler_type": "cosine",
            "warmup_steps": 0.1,
            "max_grad_norm": 0.0,
            "num_train_epochs": min(max(EPOCHS, math.ceil(FEWEST_STEPS / steps)), MOST_EPOCHS),
        }

    def make_tokenizer(self) -> Any:
        fewest = self.run.min_word_patients
        words = self.shared.words([self.source, fewest], partial(learn_vocabulary, self.data.splits["train"], fewest))
        if self.parent:
            known = self.parent.tokenizer.convert_ids_to_tokens(range(len(self.parent.tokenizer)))
            words = [] if self.plan.freeze_embeddings else words  # Frozen, they would stay unknown.
            words = list(dict.fromkeys([*known, *words]))[len(SPECIAL_WORDS) :]
        logger.info("Vocabulary: %d words.", len(words))
        return word_tokenizer(words, self.settings.get("max_tokens"))

    def _config(self, tokenizer: Any, labels: LabelSpace | None) -> Any:
        derived = {"vocab_size": len(tokenizer), "outcomes": list(self.outcome_rates)}
        config = self.config_class(**self.settings | derived | (labels.config_fields() if labels else {}))
        config.provenance = {"problem_sets": labels.problem_sets, "min_code_count": labels.min_count} if labels else {}
        return config

    def _starting_vectors(
        self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path
    ) -> torch.Tensor:
        if self.parent:  # A new word starts as the unknown word, which it was to the parent.
            return self.parent.model.get_input_embeddings().weight[tokenizer.unk_token_id]
        corpus, words, width = [train.tokens, validation.tokens], len(tokenizer), self.plan.embedding_size
        wants_corpus = (
            self.run.recipe == "paper" if self.run.word_vector_corpus is None else self.run.word_vector_corpus
        )
        if wants_corpus and (notes := iter_corpus(self.run.dataset, self.run.fold)) is not None:
            token_ids = iter_token_ids(tokenizer, (text for _, text in notes), None, "Tokenising the corpus")
            collect = partial(Tokens.collect, token_ids)
            corpus = [self.shared.tokens([self.source, "corpus"], tokenizer, collect, scratch / "corpus.tokens")]
        if self.plan.freeze_embeddings:
            return torch.from_numpy(self.shared.vectors(train_word_vectors, corpus, words, width, seed, "cbow"))
        # Vectors that go on learning need only a start. Each gets one length, or frequent words would drown the rest.
        vectors = torch.from_numpy(self.shared.vectors(train_word_vectors, corpus, words, width, seed, "skip-gram"))
        return F.normalize(vectors - vectors.mean(0)) * math.sqrt(width) / 2
