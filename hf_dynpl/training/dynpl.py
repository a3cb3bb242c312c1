"""Training DynPL: its recipes, its starting weights, and what is fitted after the gradient steps."""

import copy
import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hf_dynpl.evaluation.calibration import fit_thresholds
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import mean_defined
from hf_dynpl.evaluation.problem_list import evaluate_problem_lists, score_problem_lists
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.configuration_dynpl import DynPLConfig
from hf_dynpl.models.modeling_dynpl import DynPLModel
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments, reject_unknown
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.encoder_recipes import SMALL_WIDTH, choose_attention, encoder_rate, small_encoder_settings
from hf_dynpl.training.encoders import TINY, Encoder
from hf_dynpl.training.keyword_start import start_on_keywords
from hf_dynpl.training.outcome_family import TEXT_SETTINGS, OutcomeFamily
from hf_dynpl.training.outcome_finish import finish_outcomes
from hf_dynpl.training.scope_cues import missing_cue_words, scope_cues
from hf_dynpl.training.word_tokenizer import SPECIAL_WORDS, word_tokenizer

logger = logging.getLogger(__name__)

SETTINGS: dict[str, dict[str, Any]] = {
    "paper": {},
    "default": {"problem_loss_weight": 30.0, "evidence_method": "contribution"},
}
# The default recipe without an encoder. Score dropout would make the outcomes bend the scores far to be heard.
CONVOLUTION_SETTINGS: dict[str, Any] = {
    "embedding_size": 128,
    "kernel_sizes": [3],
    "num_filters": 160,
    "standardize_features": True,
    "feature_dropout": 0.15,
    "score_dropout": 0.0,
    "problem_loss_weight": 15.0,
    "mark_scopes": True,
}
# Among few problems, context heads take over the finding of each, which leaves its own head little to quote.
CONTEXT_HEADS, FEWEST_PROBLEMS_FOR_CONTEXT = 32, 64
# The parts' rates, as multiples of the recipe's. Attention is slow to sharpen, and word vectors quick to overfit.
CONVOLUTION_RATES = {"extractor.queries": 4.0, "extractor.embeddings": 0.3, "outcome_layer": 0.25}
# A common outcome has the largest loss, and would crowd the rest out. It weighs no more than one of this rate.
HEAVIEST_RATE = 0.05
# Attention is sharpened in a note that is longer than this share of the training notes.
USUAL_SHARE = 0.99
OF_THE_ENCODER = ("encoder_config", "window_prefix", "window_suffix")


def _entropy(rate: float) -> float:
    return -rate * math.log(rate) - (1 - rate) * math.log1p(-rate)


class DynPLFamily(OutcomeFamily):
    models = ("dynpl",)
    config_class = DynPLConfig

    @classmethod
    def inapplicable(cls, run: RunArguments) -> set[str]:
        names = super().inapplicable(run) - {"encoder"}
        if run.encoder is None:
            return names if run.init_from else names | {"activation_checkpointing", "gradient_checkpointing"}
        return names | {"word_vector_corpus"} | (set() if run.encoder == TINY else {"min_word_patients"})

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        if given := sorted(run.config_overrides(DynPLConfig).keys() & OF_THE_ENCODER):
            raise ValueError(f"--model-config cannot set {given[0]}, which follows from --encoder. Leave it out.")
        settings = TEXT_SETTINGS[run.recipe] | SETTINGS[run.recipe]
        self.encoder = None if run.encoder is None else Encoder.open(run.encoder)
        if self.encoder is not None:
            logger.info("Encoder: %s.", "the saved model's" if run.init_from else self.encoder.name)
            settings |= {"encoder_config": self.encoder.config, "freeze_embeddings": False}
            settings |= small_encoder_settings(self.encoder.config) if run.recipe == "default" else {}
        elif run.recipe == "default":
            settings |= CONVOLUTION_SETTINGS
            self.batch_sizes = (64, *self.batch_sizes)
        super().__init__(run, data, settings)
        if run.freeze_extractor and not self.outcome_rates:
            raise ValueError("--freeze-extractor leaves only the outcomes to train, and this run has none.")
        self.labels = self._choose_problems()
        if run.recipe == "default" and self.encoder is None:
            has_many = len(self.labels.counts) >= FEWEST_PROBLEMS_FOR_CONTEXT
            self.settings.setdefault("context_heads", CONTEXT_HEADS * has_many)
            weights = {
                name: min(_entropy(HEAVIEST_RATE) / _entropy(rate), 1.0) for name, rate in self.outcome_rates.items()
            }
            self.settings.setdefault("outcome_loss_weights", weights)
        reject_unknown("outcome", self.plan.outcome_loss_weights, list(self.outcome_rates))
        self.extracting_only = not self.outcome_rates

    def recipe(self) -> dict[str, Any]:
        recipe, rates = super().recipe(), {}
        if self.run.recipe == "paper":
            recipe["gate_threshold"] = 0.9 if self.outcome_rates else None
        elif self.encoder is None:
            recipe["learning_rate"] *= math.sqrt(max(recipe["batch_size"] / 16, 1))
            recipe["weight_decay"] = 0.02
            # Whoever lowers the rate, to fine-tune gently or after a divergence, means these parts too.
            rate = min(recipe["learning_rate"], math.inf if self.given_rate is None else self.given_rate)
            rates = {part: share * rate for part, share in CONVOLUTION_RATES.items()}
            if self.settings["context_heads"]:
                rates["extractor.context.queries"] = rates["extractor.queries"]
        else:
            rates["outcome_layer"] = 1e-3
        if self.encoder is not None:
            recipe["max_grad_norm"] = 1.0
            if self.encoder.is_pretrained:
                rates["extractor.encoder"] = encoder_rate(self.encoder.config)
            if (width := self.encoder.config.hidden_size) > SMALL_WIDTH:  # A step moves a score by the rate x width.
                rates["extractor.readouts.weight"] = recipe["learning_rate"] * SMALL_WIDTH / width
        return recipe | ({"part_learning_rates": json.dumps(rates)} if rates else {})

    def make_tokenizer(self) -> Any:
        if self.encoder is not None:
            return self.encoder.make_tokenizer(self.data.splits["train"], self.run.min_word_patients)
        tokenizer = super().make_tokenizer()
        self.learned_words = len(tokenizer)
        if self.settings.get("mark_scopes") and not self.settings.get("scope_cues"):  # A parent's cues stay.
            words = tokenizer.convert_ids_to_tokens(range(len(SPECIAL_WORDS), len(tokenizer)))
            tokenizer = word_tokenizer([*words, *missing_cue_words(tokenizer)], self.settings.get("max_tokens"))
            self.settings["scope_cues"] = scope_cues(tokenizer)
        return tokenizer

    def _encoder_model(self, encoder: Encoder, tokenizer: Any) -> DynPLModel:
        self.settings |= encoder.config_fields(tokenizer) | {"pad_token_id": tokenizer.pad_token_id}
        model = DynPLModel(self._config(tokenizer, self.labels))
        model.config.provenance["encoder"] = encoder.public_name
        model.get_submodule("extractor.encoder.model").load_state_dict(encoder.load().state_dict())
        return model

    def _usual_tokens(self, train: Examples) -> int | None:
        usual = max(int(np.quantile(train.lengths, USUAL_SHARE)), 2)
        given = self.settings.get("usual_tokens", usual)
        # A parent has learned from its own notes too, and a frozen extractor from those alone.
        is_inherited = self.parent and given and given == self.parent.model.config.usual_tokens
        return max(given, usual) if is_inherited and not self.run.freeze_extractor else given

    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> DynPLModel:
        with torch.no_grad():
            if self.encoder is None:
                if self.run.recipe == "default":
                    self.settings["usual_tokens"] = self._usual_tokens(train)
                model = DynPLModel(self._config(tokenizer, self.labels))
                vectors = self._starting_vectors(tokenizer, train, validation, seed, scratch)
                model.get_input_embeddings().weight.copy_(vectors)
                model.get_input_embeddings().weight[self.learned_words :] = 0  # Cues that training hardly meets.
            else:
                model = self._encoder_model(self.encoder, tokenizer)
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

    def collator(self, model: DynPLModel, tokenizer: Any) -> Any:
        collate = DynPLCollator(tokenizer, model.config)
        if not self.extracting_only:
            return collate
        return lambda rows: collate([{**row, "outcomes": None} for row in rows])

    def stages(self, model: DynPLModel, args: ClinicalTrainingArguments) -> Iterator[ClinicalTrainingArguments]:
        choose_attention(model.encoder, args.device)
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
        trained, scored = score_problem_lists(model, train), score_problem_lists(model, validation)
        finish_outcomes(model, trained, scored, "problem_logits", refit=self.run.recipe == "default")
        thresholds = fit_thresholds(scored["problem_labels"], scored["problem_logits"])
        model.problem_thresholds.copy_(torch.from_numpy(thresholds))
