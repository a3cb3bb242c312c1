"""Section 4 of Grundmann et al. 2022: the ways to join a note and a set of codes into one vector."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from .configuration_support_set import SupportSetConfig
from .linear import Linear
from .support_layers import Transformer
from .windowed_encoder import Windows, in_order, length_buckets, run_means, run_positions, run_starts


@dataclass(frozen=True)
class EncodedNotes:
    """All that a model needs of some notes to answer any question about them. It is never changed.

    It is derived from the notes, and as confidential as they are.
    """

    features: tuple[torch.Tensor, ...]  # The architecture's own.
    logits: torch.Tensor  # (notes, labels): the part of the answer that no code changes
    windows: Windows | None

    def __len__(self) -> int:
        return len(self.logits)

    @property
    def truncated(self) -> list[bool]:
        """For each note, whether its end went unread."""
        return [False] * len(self) if self.windows is None else self.windows.truncated.tolist()


class Fusion(nn.Module):
    """`prepare` does all that the codes have no part in. `forward` takes

    - `notes` (sets,): the note that each set asks about,
    - `codes` (sets, codes, width) and `mask` (sets, codes), with [NULL] first,

    and gives (sets, `size`).
    """

    size: int

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        self.pooling = config.pooling

    def prepare(self, states: torch.Tensor, windows: Windows) -> tuple[torch.Tensor, ...]:
        """By default, equation 1: one vector a note."""
        if self.pooling == "mean":
            pooled = run_means(states, windows.note_lengths)
        else:
            pooled = run_means(states[windows.starts], windows.counts, windows.lengths)
        return (pooled.to(states.dtype),)


class TextOnly(Fusion):
    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.size = config.hidden_size

    def forward(self, encoded: EncodedNotes, notes: np.ndarray) -> torch.Tensor:
        return encoded.features[0][notes]


class SetOnly(Fusion):
    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.size, self.transformer = config.hidden_size, Transformer(config)

    def forward(
        self, encoded: EncodedNotes, notes: np.ndarray, codes: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        return self.transformer(codes, mask, first_only=True)[:, 0]


class DualStack(SetOnly):
    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.size = 2 * config.hidden_size

    def forward(
        self, encoded: EncodedNotes, notes: np.ndarray, codes: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        return torch.cat([encoded.features[0][notes], super().forward(encoded, notes, codes, mask)], dim=1)


class _CrossAttention(Fusion):
    """Equation 2, with queries from the note, and keys and values from the codes."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.query, self.key, self.value = (Linear(config.hidden_size, config.hidden_size, bias=False) for _ in "qkv")
        self.transformer = Transformer(config)


class PooledAttention(_CrossAttention):
    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.size = 2 * config.hidden_size

    def prepare(self, states: torch.Tensor, windows: Windows) -> tuple[torch.Tensor, ...]:
        (pooled,) = super().prepare(states, windows)
        return pooled, self.query(pooled)

    def forward(
        self, encoded: EncodedNotes, notes: np.ndarray, codes: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        pooled, queries = (feature[notes] for feature in encoded.features)
        codes = self.transformer(codes, mask)
        weights = (queries[:, None] @ self.key(codes).mT * codes.shape[2] ** -0.5).sigmoid() * mask[:, None]
        return torch.cat([pooled, self.value((weights @ codes)[:, 0])], dim=1)


class FullTextAttention(_CrossAttention):
    """Each token attends to the codes, and a transformer reads the result. A long note's windows are averaged."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        self.size = config.stack_width
        # The two halves of one projection of a token joined to what it attended to.
        self.from_text = Linear(config.hidden_size, self.size)
        self.from_codes = Linear(config.hidden_size, self.size, bias=False)

    def prepare(self, states: torch.Tensor, windows: Windows) -> tuple[torch.Tensor, ...]:
        return self.from_text(states), self.query(states)

    def forward(
        self, encoded: EncodedNotes, notes: np.ndarray, codes: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        (text, queries), windows = encoded.features, encoded.windows
        assert windows is not None
        keys, values = self.key(codes) * codes.shape[2] ** -0.5, self.from_codes(self.value(codes))
        hidden = torch.cat([mask[:, 1:2], ~mask[:, 1:]], dim=1)  # Here, [NULL] stands only for an empty set.

        counts = windows.counts[notes]
        read = run_positions(run_starts(windows.counts)[notes], counts)
        owners = torch.from_numpy(np.repeat(np.arange(len(notes)), counts)).to(codes.device)
        parts, places = [], []
        for runs, positions, is_token in length_buckets(windows.starts[read], windows.lengths[read], codes.device):
            sets = owners[runs]
            scores = (F.embedding(positions, queries) @ keys[sets].mT).masked_fill(hidden[sets, None], -torch.inf)
            joined = F.embedding(positions, text) + scores.softmax(dim=2) @ values[sets]
            parts.append(self.transformer(joined, is_token, first_only=True)[:, 0])
            places.append(runs)
        return run_means(in_order(parts, places), counts, windows.lengths[read]).to(codes.dtype)


FUSIONS: dict[str, type[Fusion]] = {
    "pooled-attention": PooledAttention,
    "full-text-attention": FullTextAttention,
    "dual-stack": DualStack,
    "text-only": TextOnly,
    "set-only": SetOnly,
}
