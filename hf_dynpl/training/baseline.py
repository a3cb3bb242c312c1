"""Training the DynPL paper's baselines."""

from pathlib import Path
from typing import Any

import torch

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import mean_defined
from hf_dynpl.evaluation.problem_list import evaluate_problem_lists, score_problem_lists
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.configuration_baseline import BASELINES, UNUSED_FIELDS, BaselineConfig
from hf_dynpl.models.modeling_baseline import BaselineModel
from hf_dynpl.training.arguments import RunArguments
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.outcome_family import TEXT_SETTINGS, OutcomeFamily
from hf_dynpl.training.outcome_finish import finish_outcomes
from hf_dynpl.training.word_tokenizer import word_tokenizer


class BaselineFamily(OutcomeFamily):
    models = BASELINES
    config_class = BaselineConfig

    @classmethod
    def inapplicable(cls, run: RunArguments) -> set[str]:
        of_text = {"min_word_patients", "word_vector_corpus"}
        of_codes = {"problems", "min_code_count", "phecode_map", "phecode_definitions"}
        of_dynpl = {"freeze_extractor", "gate_threshold"}
        return super().inapplicable(run) | of_dynpl | (of_text if run.model == "oracle" else of_codes)

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        self.reads_text = run.model != "oracle"
        super().__init__(
            run, data, {"architecture": run.model} | (TEXT_SETTINGS[run.recipe] if self.reads_text else {})
        )
        usual = BaselineConfig(architecture=run.model)
        for name in ("architecture", *UNUSED_FIELDS[run.model]):
            if getattr(self.plan, name) != getattr(usual, name):
                raise ValueError(f"{name} in --model-config does not apply to --model {run.model}. Leave it out.")
        if not self.outcome_rates:
            raise ValueError(
                f"--model {run.model} predicts only outcomes, and this run has none. Use a dataset with outcomes, and "
                "do not give --outcomes none."
            )
        self.labels = None if self.reads_text else self._choose_problems()

    def make_tokenizer(self) -> Any:
        return super().make_tokenizer() if self.reads_text else word_tokenizer([])

    @torch.no_grad()
    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> Any:
        model = BaselineModel(self._config(tokenizer, self.labels))
        if model.reader is None:
            model.outcome_layer.weight.zero_()  # The loss is convex, so a random start is only noise to unlearn.
        else:
            model.reader.embeddings.weight.copy_(self._starting_vectors(tokenizer, train, validation, seed, scratch))
        if self.run.recipe == "default":
            model.outcome_layer.bias.copy_(torch.tensor(list(self.outcome_rates.values())).logit())
        return model

    def collator(self, model: BaselineModel, tokenizer: Any) -> DynPLCollator:
        return DynPLCollator(tokenizer, model.config)

    def validate(self, model: BaselineModel, examples: Examples) -> dict[str, float]:
        outcomes = evaluate_problem_lists(model, examples)["outcomes"]
        figures = {f"{name}_auroc": found["auroc"] for name, found in outcomes.items() if found["auroc"] is not None}
        if (score := mean_defined(list(figures.values()))) is None:
            raise ValueError("No outcome has both classes in the validation split. Build from more patients.")
        return figures | {"score": score}

    def finish(self, model: BaselineModel, train: Examples, validation: Examples) -> None:
        trained, scored = score_problem_lists(model, train), score_problem_lists(model, validation)
        finish_outcomes(model, trained, scored, "features", refit=self.run.recipe == "default")
