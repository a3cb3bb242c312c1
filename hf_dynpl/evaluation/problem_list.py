"""Evaluating a DynPL model."""

from typing import Any

import numpy as np
import torch

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import binary_metrics, multilabel_metrics
from hf_dynpl.evaluation.scoring import Arrays, map_examples, require_finite
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.modeling_dynpl import DynPLModel


def score_problem_lists(model: DynPLModel, examples: Examples) -> Arrays:
    """`logits` and `labels` (rows, outcomes), and `problem_logits` and `problem_labels` (rows, problems)."""
    collate = DynPLCollator(None, model.config)

    def step(rows: np.ndarray) -> dict[str, torch.Tensor]:
        batch = collate([examples[row] for row in rows])
        inputs = {name: batch.pop(name).to(model.device) for name in ("input_ids", "attention_mask")}
        return {**batch, **model(**inputs)}

    scored = map_examples(model, examples, step)
    require_finite(scored["logits"], scored["problem_logits"])
    return scored


def ranking_report(config: Any, scored: Arrays) -> dict[str, Any]:
    outcomes = zip(config.outcomes, scored["labels"].T, scored["logits"].T, strict=True)
    report: dict[str, Any] = {"outcomes": {name: binary_metrics(labels, logits) for name, labels, logits in outcomes}}
    if "problem_logits" in scored:
        report["problems"] = multilabel_metrics(scored["problem_labels"], scored["problem_logits"])
    return report


def evaluate_problem_lists(model: DynPLModel, examples: Examples) -> dict[str, Any]:
    """The ranking figures alone, which is all that validation needs."""
    return ranking_report(model.config, score_problem_lists(model, examples))
