"""Scoring the DynPL paper's baselines."""

import numpy as np
import torch

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.scoring import Arrays, map_examples, require_finite
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.modeling_baseline import BaselineModel


def score_baseline(model: BaselineModel, examples: Examples) -> Arrays:
    """`logits` and `labels` (rows, outcomes), and `features` (rows, width)."""
    collate = DynPLCollator(None, model.config)

    def step(rows: np.ndarray) -> dict[str, torch.Tensor]:
        batch = {name: tensor.to(model.device) for name, tensor in collate([examples[row] for row in rows]).items()}
        return {"labels": batch.pop("labels"), **model(**batch)}

    scored = map_examples(model, examples, step)
    require_finite(scored["logits"])
    return scored
