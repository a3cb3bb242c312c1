"""DynPL's problem extraction (section 4.3 of the paper), on packed notes."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

from .configuration_dynpl import DynPLConfig
from .convolution import convolve
from .label_attention import LN2, attend, merge_pieces
from .ops import compute_dtype, dropout
from .packing import Chunk, PackedNotes

# Training keeps about 3 kB a token for the backward pass. Past this many tokens it computes them again instead.
STORED_TOKENS = 262144


class ProblemExtractor(nn.Module):
    """Word vectors, one convolution an n-gram length, and one attention head a problem."""

    def __init__(self, config: DynPLConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.embedding_size, config.num_filters, width) for width in config.kernel_sizes
        )
        self.queries = nn.Linear(config.num_filters, len(config.problem_codes), bias=False)
        self.readouts = nn.Linear(config.num_filters, len(config.problem_codes))
        self.reach = max(config.kernel_sizes) - 1

    def scaled_queries(self) -> torch.Tensor:
        """Queries whose product with a feature is the attention logit in base 2."""
        weight = self.queries.weight
        return weight.to(torch.promote_types(weight.dtype, torch.float32)) / (math.sqrt(self.config.num_filters) * LN2)

    def ngram_features(self, chunk: Chunk, dtype: torch.dtype, chosen: np.ndarray | None = None) -> torch.Tensor:
        """(tokens * lengths, filters): the n-grams that start at each token, or each `chosen` one, in turn."""
        config = self.config
        vectors = dropout(self.embeddings(chunk.token_ids).to(dtype), config.embedding_dropout if self.training else 0)
        layers: Any = self.convolutions
        weights = [F.pad(layer.weight, (0, self.reach + 1 - layer.kernel_size[0])) for layer in layers]
        bias = torch.cat([layer.bias for layer in layers]).to(dtype)
        features = F.leaky_relu(convolve(vectors, torch.cat(weights).to(dtype), bias, chunk.remaining, chosen))
        return dropout(features, config.feature_dropout if self.training else 0).view(-1, config.num_filters)

    def distinct_ngrams(
        self, chunk: Chunk, dtype: torch.dtype
    ) -> tuple[torch.Tensor, np.ndarray, np.ndarray, list[int]]:
        """Each piece's distinct n-grams: features, rows in `ngram_features`, counts, and how many a piece has."""
        if chunk.distinct is None:
            counts = chunk.ngram_counts(self.config.kernel_sizes)
            chosen, rows = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts)
            places = torch.from_numpy(np.flatnonzero(counts[chosen])).to(chunk.token_ids.device)
            features = self.ngram_features(chunk, dtype, chosen).index_select(0, places)
            ends = np.searchsorted(rows, np.cumsum(chunk.sizes) * len(self.convolutions))
            chunk.distinct = features, rows, counts.ravel()[rows], np.diff(ends, prepend=0).tolist()
        return chunk.distinct

    def _score_pieces(self, chunk: Chunk, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
        heads = self.scaled_queries(), self.readouts.weight
        with torch.autocast(chunk.token_ids.device.type, enabled=False):
            # Without dropout a repeated n-gram has the same feature, so it is scored once and counted. A GPU scores
            # repeats sooner than the host can find them.
            if not self.training and not torch.is_grad_enabled() and chunk.token_ids.device.type == "cpu":
                features, _, counts, sizes = self.distinct_ngrams(chunk, dtype)
                return attend(features, *heads, sizes, torch.from_numpy(counts))
            return attend(self.ngram_features(chunk, dtype), *heads, (chunk.sizes * len(self.convolutions)).tolist())

    def forward(self, notes: PackedNotes) -> tuple[torch.Tensor, torch.Tensor]:
        """The problem scores, and the base-2 log of the attention's normaliser, both (notes, problems)."""
        dtype, bias = compute_dtype(self.queries.weight), self.readouts.bias
        # Starting from no pieces at all keeps every parameter in the graph when all notes are empty, which
        # distributed training needs.
        nothing = self.scaled_queries().T[:0]
        if not len(notes.token_ids):
            nothing = nothing + sum(parameter.flatten()[:0].sum() for parameter in self.parameters())
        pieces, owners, stored = [(nothing, nothing)], [np.empty(0, dtype=np.int64)], 0
        for chunk in notes.chunks(self.reach):
            stored += len(chunk.remaining)
            if stored > STORED_TOKENS and torch.is_grad_enabled():
                # To draw the same dropout again, it keeps the random state of its tensor arguments' devices only.
                again = checkpoint(lambda part, _: self._score_pieces(part, dtype), chunk, bias, use_reentrant=False)
                pieces.append(again)
            else:
                pieces.append(self._score_pieces(chunk, dtype))
            owners.append(chunk.notes)
        scores, log_mass = (torch.cat(parts) for parts in zip(*pieces, strict=True))
        piece_owners = torch.from_numpy(np.concatenate(owners)).to(bias.device)
        scores, log_mass = merge_pieces(scores, log_mass, piece_owners, len(notes.lengths))
        return scores + bias, log_mass
