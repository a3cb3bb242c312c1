"""How an encoder is trained, whichever model reads its states."""

from typing import Any

import torch

from hf_dynpl.models.configuration_encoder import position_limit
from hf_dynpl.models.windowed_encoder import WindowedEncoder

BASE_WIDTH, BASE_LAYERS, BASE_RATE, HIGHEST_RATE = 768, 12, 3e-5, 2e-3
SMALL_WIDTH, SMALL_LAYERS, SMALL_WINDOW = 128, 6, 128
# On a CPU, windows up to this size train twice as fast with plain attention as with the fused kernel.
SHORT_WINDOW = 256


def _layers(encoder_config: Any) -> int:
    return getattr(encoder_config, "num_hidden_layers", BASE_LAYERS)


def encoder_rate(encoder_config: Any) -> float:
    """A pretrained encoder's learning rate. Narrow and shallow ones need more than BERT-base."""
    size = encoder_config.hidden_size * _layers(encoder_config) / (BASE_WIDTH * BASE_LAYERS)
    return min(BASE_RATE / size**0.75, HIGHEST_RATE)


def small_encoder_settings(encoder_config: Any) -> dict[str, Any]:
    """Config fields for a small encoder, in which long windows and dropout would be most of the work."""
    if _layers(encoder_config) > SMALL_LAYERS:
        return {}
    return {"window_size": min(SMALL_WINDOW, position_limit(encoder_config)), "encoder_dropout": 0.0}


def choose_attention(encoder: WindowedEncoder | None, device: torch.device) -> None:
    if encoder is not None and device.type == "cpu" and (encoder.config.window_size or 0) <= SHORT_WINDOW:
        encoder.model.set_attn_implementation("eager")
