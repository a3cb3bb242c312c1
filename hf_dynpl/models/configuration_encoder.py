"""The config of a model that reads notes through a Hugging Face encoder."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .configuration_base import ClinicalConfig


@strict
class ClinicalEncoderConfig(ClinicalConfig):
    """
    Args:
        encoder_config: The encoder's own config, or `None` for a model without one.
        window_size: The most tokens that the encoder reads at once, special tokens included. By default 512, or the
            encoder's limit if that is lower.
        window_prefix: The special tokens that open each window, such as the id of `[CLS]`.
        window_suffix: Those that close it.
        max_windows: Read only this many windows, the first ones. `None` reads the whole note.
        encoder_dropout: Replaces every dropout rate of the encoder. `None` keeps its own.
    """

    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True)
    }

    encoder_config: dict | PreTrainedConfig | None = None
    window_size: int | None = None
    window_prefix: list[int] = field(default_factory=list)
    window_suffix: list[int] = field(default_factory=list)
    max_windows: int | None = None
    encoder_dropout: float | int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check_rates("encoder_dropout")
        if self.max_windows is not None and self.max_windows < 1:
            raise ValueError(f"max_windows must be positive, or None for whole notes, not {self.max_windows}.")
        if self.encoder_config is None:
            return
        limit = position_limit(self.encoder_config)
        self.window_size = min(512, limit) if self.window_size is None else self.window_size
        if not 0 < self.window_words <= self.window_size <= limit:
            raise ValueError(
                f"window_size must leave room for a word, and this encoder reads at most {limit} tokens, "
                f"but it is {self.window_size}."
            )
        if self.encoder_dropout is not None:
            for name, value in self.encoder_config.to_dict().items():  # type: ignore[union-attr]
                if "drop" in name and isinstance(value, float):
                    setattr(self.encoder_config, name, float(self.encoder_dropout))

    @property
    def window_words(self) -> int:
        """How many of a note's own tokens a window holds."""
        return (self.window_size or 0) - len(self.window_prefix) - len(self.window_suffix)

    def check_rates(self, *names: str) -> None:
        for name in names:
            if not 0 <= (getattr(self, name) or 0) < 1:
                raise ValueError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}.")


def position_limit(encoder_config: Any) -> int:
    """The longest input of an encoder. RoBERTa and its kin spend two of their positions on padding."""
    positions = getattr(encoder_config, "max_position_embeddings", None) or 0
    return 2**31 if positions < 1 else positions - 2 * (positions % 8 == 2)
