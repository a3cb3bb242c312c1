"""The config of DynPL (Lovelace et al. 2020)."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict

from .configuration_encoder import ClinicalEncoderConfig
from .configuration_outcomes import OutcomeConfig
from .scopes import ROLES

_OF_CONVOLUTIONS = ("embedding_size", "num_filters", "kernel_sizes", "embedding_dropout")
_OF_ENCODERS = ("window_size", "window_prefix", "window_suffix", "encoder_dropout")
EVIDENCE_METHODS = ("attention", "contribution")


def check_evidence_method(name: str) -> None:
    if name not in EVIDENCE_METHODS:
        raise ValueError(f"Unknown evidence_method {name!r}. Choose from: {', '.join(EVIDENCE_METHODS)}.")


@strict
class DynPLConfig(OutcomeConfig, ClinicalEncoderConfig):
    """`OutcomeConfig` has the architecture's fields. With no `outcomes`, the model only extracts.

    With an `encoder_config`, that encoder replaces the word vectors and convolutions: see `ClinicalEncoderConfig`.
    `feature_dropout` is then on its states, and `freeze_embeddings` about its token embeddings.

    Args:
        problem_loss_weight: The weight of the mean problem loss beside the mean outcome loss.
        outcome_loss_weights: Each outcome's weight within that mean. By default 1.
        context_heads: How many attention heads of no one problem there are. Each problem adds its own mix of them.
        standardize_features: Whether an n-gram's feature is centred, and divided by sqrt((its variance + 1) / 2).
        mark_scopes: Whether a word's vector depends on its being negated or about a relative.
        scope_cues: The phrases that tell so: for each role in `scopes.ROLES`, token ids joined by spaces.
        usual_tokens: The length that few training notes pass. Outside training, a longer note's attention logits are
            multiplied by log(its length) / log(this). By default, none are.
        evidence_method: What the pipeline ranks phrases by, unless a call says: `attention` or `contribution`.
    """

    model_type = "dynpl"

    problem_loss_weight: float | int = 1.0
    outcome_loss_weights: dict[str, float | int] = field(default_factory=dict)
    context_heads: int = 0
    standardize_features: bool = False
    mark_scopes: bool = False
    scope_cues: dict[str, list[str]] = field(default_factory=dict)
    usual_tokens: int | None = None
    evidence_method: str = "attention"

    def __post_init__(self, **kwargs: Any) -> None:
        if self.max_windows is not None:
            raise ValueError("max_windows does not apply to DynPL, which keeps a note's end. Set max_tokens instead.")
        if self.context_heads < 0:
            raise ValueError(f"context_heads must be 0 or more, not {self.context_heads}.")
        if self.usual_tokens is not None and self.usual_tokens < 2:
            raise ValueError(f"usual_tokens must be 2 or more, or null, not {self.usual_tokens}.")
        for name in ("context_heads", "standardize_features", "mark_scopes", "usual_tokens"):
            if getattr(self, name) and self.encoder_config is not None:
                raise ValueError(f"{name} does not apply to DynPL with an encoder. Leave it out.")
        if unknown := sorted(self.scope_cues.keys() - ROLES):
            raise ValueError(f"scope_cues has no role {unknown[0]!r}. Choose from: {', '.join(ROLES)}.")
        check_evidence_method(self.evidence_method)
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
