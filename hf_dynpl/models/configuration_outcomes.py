"""What the configs of DynPL and its baselines share."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict

from .configuration_base import ClinicalConfig


@strict
class OutcomeConfig(ClinicalConfig):
    """The defaults are the DynPL paper's, reading whole notes. `ClinicalConfig` has the problems' fields.

    Args:
        vocab_size: The number of token ids.
        outcomes: The outcomes to predict.
        outcome_thresholds: For each outcome, the risk with the best F1 on validation data. By default 0.5.
        embedding_size: The width of a word vector.
        num_filters: The width of an n-gram's feature.
        kernel_sizes: The n-gram lengths, one convolution each.
        embedding_dropout: Dropout on word vectors.
        feature_dropout: Dropout on the convolutions' output.
        score_dropout: Dropout on what the outcome layer reads.
        freeze_embeddings: Whether training leaves the word vectors alone.
        max_tokens: Read only this many tokens, the last ones. `None` reads the whole note.
        pad_token_id: The id that is skipped where no attention mask is given.
    """

    vocab_size: int = 60_000
    outcomes: list[str] = field(default_factory=list)
    outcome_thresholds: dict[str, float] = field(default_factory=dict)
    embedding_size: int = 100
    num_filters: int = 64
    kernel_sizes: list[int] = field(default_factory=lambda: [1, 2, 3])
    embedding_dropout: float | int = 0.2
    feature_dropout: float | int = 0.3
    score_dropout: float | int = 0.3
    freeze_embeddings: bool = True
    max_tokens: int | None = None
    pad_token_id: int | None = 0

    def __post_init__(self, **kwargs: Any) -> None:
        for name in ("embedding_dropout", "feature_dropout", "score_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}.")
        for name in ("vocab_size", "embedding_size", "num_filters"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be positive, not {getattr(self, name)}.")
        if min(self.kernel_sizes, default=0) < 1 or len(set(self.kernel_sizes)) != len(self.kernel_sizes):
            raise ValueError(f"kernel_sizes must be distinct positive lengths, not {self.kernel_sizes}.")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise ValueError(f"max_tokens must be positive, or None for whole notes, not {self.max_tokens}.")
        if len(set(self.outcomes)) != len(self.outcomes):
            raise ValueError(f"outcomes lists a name twice: {self.outcomes}.")
        super().__post_init__(**kwargs)

    @property
    def classes(self) -> list[str]:
        return self.outcomes or self.problem_codes
