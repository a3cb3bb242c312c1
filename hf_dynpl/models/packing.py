"""Notes as one stream of tokens with no padding, cut into chunks that bound the memory of a pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

CPU_CHUNK_TOKENS = 16384
GPU_CHUNK_TOKENS = 262144
# What a token's n-gram features take up. An encoder's states are kept within the same memory.
KEPT_TOKEN_BYTES = 768


@dataclass
class Chunk:
    """A stretch of the stream. A piece is the part of one note that lies in it."""

    token_ids: torch.Tensor  # (tokens + reach,): the last n-grams reach into the following tokens
    remaining: np.ndarray  # (tokens,): tokens left in the note, this one included
    notes: np.ndarray  # (pieces,): the note of each piece
    sizes: np.ndarray  # (pieces,): tokens in each piece
    distinct: Any = None  # what the extractor's `distinct_ngrams` found in it

    def ngram_counts(self, widths: list[int]) -> np.ndarray:
        """(tokens, widths): how often an n-gram occurs in its piece, at its first occurrence; zero at the others."""
        tokens = len(self.remaining)
        ids, positions = self.token_ids.cpu().numpy(), np.arange(tokens)
        position_bits, id_bits = tokens.bit_length(), int(ids.max() + 1).bit_length()
        counts = np.zeros((tokens, len(widths)), dtype=np.float32)
        # An n-gram is named by the rank of its first n - 1 tokens, and its last token. With the position in the low
        # bits, one plain sort groups equal n-grams and puts the earliest first.
        rank = np.repeat(np.arange(len(self.sizes)), self.sizes)
        for step in range(max(widths)):
            last = np.where(self.remaining > step, ids[step : step + tokens] + 1, 0)
            keys = np.sort((rank << id_bits | last) << position_bits | positions)
            order = keys & ((1 << position_bits) - 1)
            is_first = np.diff(keys >> position_bits, prepend=-1) != 0
            rank[order] = np.cumsum(is_first) - 1
            if step + 1 in widths:
                firsts = np.flatnonzero(is_first)
                counts[order[firsts], widths.index(step + 1)] = np.diff(firsts, append=tokens)
        return counts


@dataclass
class PackedNotes:
    """The tokens of several notes, end to end."""

    token_ids: torch.Tensor  # (tokens,)
    lengths: np.ndarray  # (notes,)
    # The first chunks, by their starts, for a second pass that can use what the first found in them.
    kept: dict[int, Chunk] = field(default_factory=dict)
    keep_tokens: int = 0
    kept_windows: dict[int, Any] = field(default_factory=dict)  # Likewise, the first of an encoder's calls.
    marked: "PackedNotes | None" = None  # Likewise, these notes with their words' scopes in the ids.
    context: torch.Tensor | None = None  # Likewise, what the context heads add to the scores: (notes, problems).
    sharpness: np.ndarray | None = None  # Likewise, the factor on each note's attention logits.

    @classmethod
    def from_padded(cls, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> "PackedNotes":
        mask = attention_mask.bool()
        return cls(input_ids[mask].long(), mask.sum(1).cpu().numpy())

    def keep_last(self, limit: int | None) -> "PackedNotes":
        """Each note's last `limit` tokens."""
        if limit is None or self.lengths.max(initial=0) <= limit:
            return self
        tails = [note[-limit:] for note in self.token_ids.split(self.lengths.tolist())]
        return PackedNotes(torch.cat(tails), np.minimum(self.lengths, limit))

    def chunks(self, reach: int) -> Iterator[Chunk]:
        size = CPU_CHUNK_TOKENS if self.token_ids.device.type == "cpu" else GPU_CHUNK_TOKENS
        total, ends = len(self.token_ids), np.cumsum(self.lengths)
        token_ids = torch.cat([self.token_ids, self.token_ids.new_zeros(reach)])
        for start in range(0, total, size):
            if start in self.kept:
                yield self.kept[start]
                continue
            stop = min(start + size, total)
            sizes = np.diff(ends.clip(start, stop), prepend=start)
            notes = np.flatnonzero(sizes)
            remaining = np.repeat(ends[notes], sizes[notes]) - np.arange(start, stop)
            chunk = Chunk(token_ids[start : stop + reach], remaining, notes, sizes[notes])
            if stop <= self.keep_tokens:
                self.kept[start] = chunk
            yield chunk
