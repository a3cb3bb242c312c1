"""Scoring DynPL and its baselines."""

from typing import Any

import numpy as np
import torch

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import binary_metrics, multilabel_metrics
from hf_dynpl.evaluation.scoring import Arrays, map_examples, require_finite
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.modeling_outcomes import OutcomeModel


def score_problem_lists(model: OutcomeModel, examples: Examples) -> Arrays:
    """`logits` and `labels` (rows, outcomes), and what the outcome layer reads.

    That is DynPL's `problem_logits`, beside its `problem_labels` (rows, problems), or a baseline's `features`.
    """
    collate = DynPLCollator(None, model.config)
    is_oracle = not getattr(model.config, "reads_text", True)
    inputs = ("problem_labels",) if is_oracle else ("input_ids", "attention_mask")

    def step(rows: np.ndarray) -> dict[str, torch.Tensor]:
        batch = collate([examples[row] for row in rows])
        outputs = model(**{name: batch[name].to(model.device) for name in inputs})
        truth = ("labels", "problem_labels") if "problem_logits" in outputs else ("labels",)
        return {**{name: batch[name] for name in truth}, **outputs}

    scored = map_examples(model, examples, step)
    require_finite(*(scores for name, scores in scored.items() if name.endswith("logits")))
    return scored


def ranking_report(config: Any, scored: Arrays) -> dict[str, Any]:
    outcomes = zip(config.outcomes, scored["labels"].T, scored["logits"].T, strict=True)
    report: dict[str, Any] = {"outcomes": {name: binary_metrics(labels, logits) for name, labels, logits in outcomes}}
    if "problem_logits" in scored:
        report["problems"] = multilabel_metrics(scored["problem_labels"], scored["problem_logits"])
    return report


def evaluate_problem_lists(model: OutcomeModel, examples: Examples) -> dict[str, Any]:
    """The ranking figures alone, which is all that validation needs."""
    return ranking_report(model.config, score_problem_lists(model, examples))
