"""Training DynPL: its recipes, its starting weights, and what is fitted after the gradient steps."""

import copy
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from hf_dynpl.evaluation.calibration import fit_thresholds
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import mean_defined
from hf_dynpl.evaluation.problem_list import evaluate_problem_lists, score_problem_lists
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.configuration_dynpl import DynPLConfig
from hf_dynpl.models.modeling_dynpl import DynPLModel
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.keyword_start import start_on_keywords
from hf_dynpl.training.outcome_family import TEXT_SETTINGS, OutcomeFamily
from hf_dynpl.training.outcome_finish import finish_outcomes

logger = logging.getLogger(__name__)

SETTINGS: dict[str, dict[str, Any]] = {"paper": {}, "default": {"problem_loss_weight": 30.0}}


class DynPLFamily(OutcomeFamily):
    models = ("dynpl",)
    config_class = DynPLConfig

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        super().__init__(run, data, TEXT_SETTINGS[run.recipe] | SETTINGS[run.recipe])
        if run.freeze_extractor and not self.outcome_rates:
            raise ValueError("--freeze-extractor leaves only the outcomes to train, and this run has none.")
        self.labels = self._choose_problems()
        self.extracting_only = not self.outcome_rates

    def recipe(self) -> dict[str, Any]:
        if self.run.recipe == "paper":
            return super().recipe() | {"gate_threshold": 0.9 if self.outcome_rates else None}
        return super().recipe() | {"part_learning_rates": json.dumps({"outcome_layer": 1e-3})}

    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> DynPLModel:
        model = DynPLModel(self._config(tokenizer, self.labels))
        with torch.no_grad():
            model.extractor.embeddings.weight.copy_(self._starting_vectors(tokenizer, train, validation, seed, scratch))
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
