"""The n-gram features of packed notes, a chunk at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

from .configuration_outcomes import OutcomeConfig
from .convolution import convolve
from .ops import compute_dtype, dropout, zero_of
from .packing import Chunk, PackedNotes

# Training keeps about 3 kB a token for the backward pass. Past this many tokens it computes them again instead.
STORED_TOKENS = 262144


class NgramEncoder(nn.Module):
    """Word vectors, and one convolution an n-gram length."""

    def __init__(self, config: OutcomeConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.embedding_size, config.num_filters, width) for width in config.kernel_sizes
        )
        self.reach = max(config.kernel_sizes) - 1

    def chunks(self, notes: PackedNotes) -> Iterator[Chunk]:
        return notes.chunks(self.reach)

    def word_vectors(self, token_ids: torch.Tensor) -> torch.Tensor:
        return self.embeddings(token_ids)

    def activate(self, outputs: torch.Tensor) -> torch.Tensor:
        return F.leaky_relu(outputs)

    def ngram_features(self, chunk: Chunk, dtype: torch.dtype, chosen: np.ndarray | None = None) -> torch.Tensor:
        """(tokens * lengths, filters): the n-grams that start at each token, or each `chosen` one, in turn."""
        config = self.config
        vectors = self.word_vectors(chunk.token_ids).to(dtype)
        vectors = dropout(vectors, config.embedding_dropout if self.training else 0)
        layers: Any = self.convolutions
        weights = [F.pad(layer.weight, (0, self.reach + 1 - layer.kernel_size[0])) for layer in layers]
        bias = torch.cat([layer.bias for layer in layers]).to(dtype)
        outputs = convolve(vectors, torch.cat(weights).to(dtype), bias, chunk.remaining, chosen)
        features = self.activate(outputs.view(-1, config.num_filters))
        return dropout(features, config.feature_dropout if self.training else 0)

    def distinct_ngrams(
        self, chunk: Chunk, dtype: torch.dtype
    ) -> tuple[torch.Tensor, np.ndarray, np.ndarray, list[int]]:
        """Each piece's distinct n-grams: features, rows in `ngram_features`, counts, and how many a piece has."""
        if chunk.distinct is None:
            counts = chunk.ngram_counts(self.config.kernel_sizes)
            chosen, rows = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts)
            features = self.ngram_features(chunk, dtype, chosen)
            if len(rows) < len(features):  # A token may start a new trigram, and a word that has been seen.
                features = features.index_select(
                    0, torch.from_numpy(np.flatnonzero(counts[chosen])).to(features.device)
                )
            ends = np.searchsorted(rows, np.cumsum(chunk.sizes) * len(self.convolutions))
            chunk.distinct = features, rows, counts.ravel()[rows], np.diff(ends, prepend=0).tolist()
        return chunk.distinct

    def map_pieces(
        self,
        notes: PackedNotes,
        work: Callable[[Chunk, torch.dtype], tuple[torch.Tensor, ...]],
        nothing: tuple[torch.Tensor, ...],
    ) -> tuple[torch.Tensor, ...]:
        """Each of `work`'s results for all chunks' pieces, and then the note of each piece.

        `nothing` is its results for no pieces at all.
        """
        weight = self.embeddings.weight
        dtype = compute_dtype(weight)
        if not len(notes.token_ids):
            nothing = tuple(part + zero_of(self) for part in nothing)
        pieces, owners, stored = [nothing], [np.empty(0, dtype=np.int64)], 0
        for chunk in self.chunks(notes):
            stored += len(chunk.remaining)
            if stored > STORED_TOKENS and torch.is_grad_enabled():
                # To draw the same dropout again, it keeps the random state of its tensor arguments' devices only.
                pieces.append(checkpoint(lambda part, _: work(part, dtype), chunk, weight, use_reentrant=False))
            else:
                pieces.append(work(chunk, dtype))
            owners.append(chunk.notes)
        results = (torch.cat(parts) for parts in zip(*pieces, strict=True))
        return *results, torch.from_numpy(np.concatenate(owners)).to(weight.device)
