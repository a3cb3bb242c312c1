"""The config of the DynPL paper's baselines."""

from typing import Any, Literal, get_args

from huggingface_hub.dataclasses import strict

from .configuration_outcomes import OutcomeConfig

Architecture = Literal["cnn-max", "conv-attn", "lstm-attn", "oracle"]
BASELINES: tuple[str, ...] = get_args(Architecture)

_CONVOLUTION_FIELDS = ("num_filters", "kernel_sizes", "feature_dropout")
_TEXT_FIELDS = ("embedding_size", "embedding_dropout", "score_dropout", "freeze_embeddings", "max_tokens")
UNUSED_FIELDS = {
    "cnn-max": ("lstm_size", "problem_codes"),
    "conv-attn": ("lstm_size", "problem_codes"),
    "lstm-attn": (*_CONVOLUTION_FIELDS, "problem_codes"),
    "oracle": (*_CONVOLUTION_FIELDS, *_TEXT_FIELDS, "lstm_size"),
}


@strict
class BaselineConfig(OutcomeConfig):
    """`OutcomeConfig` has the other fields. Only the oracle has `problem_codes`, and they are its input.

    Args:
        architecture: `cnn-max`, `conv-attn`, `lstm-attn` or `oracle`.
        lstm_size: The LSTM's units each way, and the width of its attention's tanh layer.
    """

    model_type = "dynpl_baseline"

    architecture: Architecture = "conv-attn"
    lstm_size: int = 128

    def __post_init__(self, **kwargs: Any) -> None:
        if self.lstm_size < 1:
            raise ValueError(f"lstm_size must be positive, not {self.lstm_size}.")
        super().__post_init__(**kwargs)

    @property
    def reads_text(self) -> bool:
        return self.architecture != "oracle"


__all__ = ["BaselineConfig"]
