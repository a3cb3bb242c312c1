"""The settings of the support-set models: the published ones, and ours."""

import json
import math
from typing import Any

from hf_dynpl.models.configuration_support_set import SupportSetConfig
from hf_dynpl.training.arguments import RunArguments
from hf_dynpl.training.encoder_recipes import SMALL_WIDTH, encoder_rate, small_encoder_settings
from hf_dynpl.training.encoders import Encoder

RATE = 2e-3
# The default recipe trains for EPOCHS, or for more where a small dataset would otherwise get too few steps.
EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 4, 30, 375


def config_settings(run: RunArguments, task: str, encoder: Encoder | None) -> dict[str, Any]:
    if run.recipe == "paper":
        return {"max_windows": 1, "mask_given_labels": False, "support_size": 3 if task == "diagnosis" else None}
    settings = {
        "hidden_size": SMALL_WIDTH,
        "pooling": "mean",
        "label_attention": True,
        "pair_rank": 256,
        "reads_ruled_out": True,
        "num_layers": 1 if run.model == "full-text-attention" else None,
    }
    return settings if encoder is None else settings | small_encoder_settings(encoder.config)


def paper_arguments(config: SupportSetConfig) -> dict[str, Any]:
    text_only, full_text = not config.reads_support, config.architecture == "full-text-attention"
    if config.task == "diagnosis":
        rate, warmup, steps = 2e-5, 150, 20_000 if text_only else 10_000
        batch = 128 if not config.reads_text else 16 if full_text or config.set_embeddings == "semantic" else 32
    else:
        rate, warmup, steps, batch = 4e-5, 500, 200_000 if text_only else 250_000, 16
    return {
        "batch_size": batch,
        **_optimiser(rate if text_only else 1e-4, {"encoder": rate} if config.reads_text and not text_only else {}),
        "warmup_steps": warmup,
        "max_steps": steps,
        "patience": 3 if full_text else 10,
    }


def default_arguments(config: SupportSetConfig, rows: int, is_pretrained: bool) -> dict[str, Any]:
    """Narrow and shallow networks need higher rates than BERT-base, and small datasets need small batches."""
    batch = 32 if rows >= 3000 else 16 if rows >= 1000 else 8
    narrowness = min(SMALL_WIDTH / config.hidden_size, 2)
    parts = {}
    if narrowness < 1:
        # The terms that score labels directly are shallow, and a wide encoder is no reason for them to learn slowly.
        parts["label_bias"] = RATE
        parts |= {"pair_term": RATE} if config.reads_support and config.pair_rank else {}
        parts |= {"label_attention": RATE * narrowness**0.5} if config.reads_text and config.label_attention else {}
    if config.reads_text and is_pretrained:
        parts["encoder"] = encoder_rate(config.encoder_config)
    return {
        "batch_size": batch,
        **_optimiser(RATE * narrowness, parts),
        "warmup_steps": 0.05,
        "num_train_epochs": min(max(EPOCHS, math.ceil(FEWEST_STEPS / math.ceil(rows / batch))), MOST_EPOCHS),
        "group_batches_by_length": config.reads_text,
    }


def _optimiser(rate: float, parts: dict[str, float]) -> dict[str, Any]:
    return {
        "learning_rate": rate,
        "part_learning_rates": json.dumps(parts) if parts else None,
        "weight_decay": 0.01,
        "lr_scheduler_type": "linear",
    }
