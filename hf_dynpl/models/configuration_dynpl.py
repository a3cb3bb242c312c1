"""The config of DynPL (Lovelace et al. 2020)."""

from typing import Any

from huggingface_hub.dataclasses import strict

from .configuration_encoder import ClinicalEncoderConfig
from .configuration_outcomes import OutcomeConfig

_OF_CONVOLUTIONS = ("embedding_size", "num_filters", "kernel_sizes", "embedding_dropout")
_OF_ENCODERS = ("window_size", "window_prefix", "window_suffix", "encoder_dropout")


@strict
class DynPLConfig(OutcomeConfig, ClinicalEncoderConfig):
    """`OutcomeConfig` has the architecture's fields. With no `outcomes`, the model only extracts.

    With an `encoder_config`, that encoder replaces the word vectors and convolutions: see `ClinicalEncoderConfig`.
    `feature_dropout` is then on its states, and `freeze_embeddings` about its token embeddings.

    Args:
        problem_loss_weight: The weight of the mean problem loss beside the mean outcome loss.
    """

    model_type = "dynpl"

    problem_loss_weight: float | int = 1.0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.max_windows is not None:
            raise ValueError("max_windows does not apply to DynPL, which keeps a note's end. Set max_tokens instead.")
        usual: Any
        if self.encoder_config is None:
            kind, unused, usual = "without", _OF_ENCODERS, ClinicalEncoderConfig()
        else:
            kind, unused, usual = "with", _OF_CONVOLUTIONS, OutcomeConfig()
        for name in unused:
            if getattr(self, name) != getattr(usual, name):
                raise ValueError(f"{name} does not apply to DynPL {kind} an encoder. Leave it out.")
        super().__post_init__(**kwargs)


__all__ = ["DynPLConfig"]
