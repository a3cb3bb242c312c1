"""The settings of the support-set models: the published ones, and ours."""

import json
import math
from typing import Any

from hf_dynpl.training.arguments import RunArguments

BASE_WIDTH = 768
# The default recipe trains for EPOCHS, or for more where a small dataset would otherwise get too few steps.
EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 5, 30, 600


def config_settings(run: RunArguments, task: str) -> dict[str, Any]:
    if run.recipe == "paper":
        return {"max_windows": 1, "mask_given_labels": False, "support_size": 3 if task == "diagnosis" else None}
    return {
        "pooling": "mean",
        "label_attention": True,
        "pair_rank": 128,
        "reads_ruled_out": True,
        **({"num_layers": 1} if run.model == "full-text-attention" else {}),
    }


def paper_arguments(run: RunArguments, task: str, has_encoder: bool) -> dict[str, Any]:
    text_only, full_text = run.model == "text-only", run.model == "full-text-attention"
    if task == "diagnosis":
        rate, warmup, steps = 2e-5, 150, 20_000 if text_only else 10_000
        batch = 128 if run.model == "set-only" else 16 if full_text or run.set_embeddings == "semantic" else 32
    else:
        rate, warmup, steps, batch = 4e-5, 500, 200_000 if text_only else 250_000, 16
    return {
        "batch_size": batch,
        **_rates(rate if text_only else 1e-4, rate if has_encoder and not text_only else None),
        "weight_decay": 0.01,
        "lr_scheduler_type": "linear",
        "warmup_steps": warmup,
        "max_steps": steps,
        "patience": 3 if full_text else 10,
    }


def default_arguments(rows: int, encoder_config: Any, is_pretrained: bool, width: int) -> dict[str, Any]:
    """Narrow and shallow networks need higher rates than BERT-base, and small datasets need small batches."""
    batch = 32 if rows >= 32 * FEWEST_STEPS / EPOCHS else 16 if rows >= 1000 else 8
    rate, encoder_rate = 2e-3 * min(128 / width, 1), None
    if encoder_config is not None and is_pretrained:
        size = width * getattr(encoder_config, "num_hidden_layers", 12) / (BASE_WIDTH * 12)
        encoder_rate = min(3e-5 / size**0.75, rate)
    return {
        "batch_size": batch,
        **_rates(rate, encoder_rate),
        "weight_decay": 0.01,
        "lr_scheduler_type": "linear",
        "warmup_steps": 0.05,
        "num_train_epochs": min(max(EPOCHS, math.ceil(FEWEST_STEPS / math.ceil(rows / batch))), MOST_EPOCHS),
        "group_batches_by_length": encoder_config is not None,
    }


def _rates(rate: float, encoder_rate: float | None) -> dict[str, Any]:
    return {"learning_rate": rate, "part_learning_rates": encoder_rate and json.dumps({"encoder": encoder_rate})}
