"""Attention of every problem over the n-grams of packed notes, in blocks that fit the cache.

For one note with features h_i, a problem with query q and readout w scores

    sum_i 2^(q.h_i) (w.h_i) / sum_i 2^(q.h_i)

The caller folds the softmax's scale and the change to base 2, whose power is four times as fast, into q. Only a
block's (rows, problems) weights exist at any time: the backward pass computes them again.
"""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import torch
import torch.nn.functional as F

from .ops import product, round_rows, spare_rows, widen

LN2 = math.log(2)
CPU_BLOCK_ROWS = 4096
GPU_BLOCK_ROWS = 32768
# From this mean number of rows a note, products note by note beat products shared by all notes.
LONG_NOTE_ROWS = 1024
# Weights are taken without subtracting their maximum, which saves two passes, while their sum is within 2^±80.
SAFE_LOG_MASS = 80


class _Notes:
    """Packed notes: `features` (rows, width), of which note n has `sizes[n]`; `counts` (rows) are repeats."""

    def __init__(
        self,
        features: torch.Tensor,
        queries: torch.Tensor,
        readouts: torch.Tensor,
        sizes: list[int],
        counts: torch.Tensor | None,
    ) -> None:
        self.features, self.sizes = features, sizes
        self.counts = None if counts is None else counts.to(queries.dtype)
        self.queries, self.readouts = queries.to(features.dtype), readouts.to(features.dtype)
        self.starts = [0, *accumulate(sizes)]
        self.block_rows = CPU_BLOCK_ROWS if features.device.type == "cpu" else GPU_BLOCK_ROWS
        self.shift: torch.Tensor | None = None

    def blocks(self, start: int, stop: int) -> Iterator[tuple[slice, int, torch.Tensor]]:
        """Each block's rows, their number, and their features followed by spare rows, which must get no weight."""
        for first in range(start, stop, self.block_rows):
            rows = slice(first, min(first + self.block_rows, stop))
            size = rows.stop - first
            end = rows.stop + spare_rows(size, self.features)  # The rows that follow serve, and save a copy.
            yield rows, size, self.features[first:end] if end <= len(self.features) else round_rows(self.features[rows])

    def note_blocks(self, note: int) -> Iterator[tuple[slice, int, torch.Tensor]]:
        return self.blocks(self.starts[note], self.starts[note + 1])

    def zeros(self, *shape: int) -> torch.Tensor:
        return widen(self.features.new_zeros(())).new_zeros(shape)

    def peaks(self) -> torch.Tensor:
        """The largest attention logit, (notes, problems)."""
        peaks = [
            torch.stack([product(block, self.queries.T)[:size].amax(0) for _, size, block in self.note_blocks(note)])
            for note in range(len(self.sizes))
        ]
        return torch.stack([peak.amax(0) for peak in peaks])

    def sums(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The score's numerator and denominator, each (notes, problems)."""
        raise NotImplementedError

    def gradients(self, slope: torch.Tensor, offset: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Gradients of features, queries (less a factor ln 2) and readouts.

        A row's value w.h has the gradient `weight * slope`, and its logit `weight * (slope * value + offset)`.
        """
        raise NotImplementedError


class _LongNotes(_Notes):
    """Note by note: features are pooled first and read out once, and a note's own terms ride in the products."""

    def sums(self) -> tuple[torch.Tensor, torch.Tensor]:
        self.pooled = self.zeros(len(self.sizes), *self.queries.shape)
        mass = self.zeros(len(self.sizes), len(self.queries))
        log_counts = self.zeros(len(self.features)) if self.counts is None else self.counts.log2()
        log_counts = log_counts.to(self.features.dtype)
        for note in range(len(self.sizes)):
            for rows, size, block in self.note_blocks(note):
                bias = F.pad(log_counts[rows], (0, len(block) - size), value=-torch.inf)
                logits = product(self.queries, block.T, bias)
                weights = (logits if self.shift is None else logits.sub_(self.shift[note, :, None])).exp2_()
                self.pooled[note] += product(weights, block)
                mass[note] += weights.sum(1)
        return (self.pooled * self.readouts).sum(2), mass

    def gradients(self, slope: torch.Tensor, offset: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        dtype = self.features.dtype
        d_features, d_queries = torch.empty_like(self.features), self.zeros(*self.queries.shape)
        natural_queries = (widen(self.queries) * LN2).to(dtype)
        for note in range(len(self.sizes)):
            d_pooled, note_offset = (slope[note, :, None] * self.readouts).to(dtype), offset[note].to(dtype)
            for rows, size, block in self.note_blocks(note):
                logits = product(block, self.queries.T)
                weights = (logits if self.shift is None else logits.sub_(self.shift[note])).exp2_()
                weights[size:] = 0
                d_logits = product(block, d_pooled.T, note_offset).mul_(weights)
                d_block = product(weights, d_pooled)[:size], product(d_logits, natural_queries)[:size]
                torch.add(*d_block, out=d_features[rows])
                d_queries += product(d_logits.T, block)
        return d_features, d_queries, (slope[:, :, None] * self.pooled).sum(0)


class _ShortNotes(_Notes):
    """Many notes a block: every row is read out, and the products are summed note by note."""

    def owners(self) -> torch.Tensor:
        sizes = torch.tensor(self.sizes, device=self.features.device)
        return torch.repeat_interleave(sizes, output_size=len(self.features))

    def weigh(self, block: torch.Tensor, owners: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Attention weights and values, each (block rows, problems)."""
        logits = product(block, self.queries.T)
        if self.shift is not None:
            logits[: len(owners)] -= self.shift[owners]
        return logits.exp2_(), product(block, self.readouts.T)

    def sums(self) -> tuple[torch.Tensor, torch.Tensor]:
        total, mass = self.zeros(2, len(self.sizes), len(self.queries)).unbind()
        owners, starts = self.owners(), torch.tensor(self.starts[:-1], device=self.features.device)
        for rows, size, block in self.blocks(0, len(self.features)):
            weights, values = self.weigh(block, owners[rows])
            notes = slice(int(owners[rows.start]), int(owners[rows.stop - 1]) + 1)
            bags = torch.arange(size, device=block.device), (starts[notes] - rows.start).clamp_(min=0)
            counts = None if self.counts is None else self.counts[rows].to(block.dtype)
            for sums, terms in ((mass, weights), (total, values.mul_(weights))):
                sums[notes] += F.embedding_bag(bags[0], terms, bags[1], mode="sum", per_sample_weights=counts)
        return total, mass

    def gradients(self, slope: torch.Tensor, offset: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        dtype = self.features.dtype
        d_features = torch.empty_like(self.features)
        d_queries, d_readouts = self.zeros(2, *self.queries.shape).unbind()
        natural_queries = (widen(self.queries) * LN2).to(dtype)
        owners, slope, offset = self.owners(), slope.to(dtype), offset.to(dtype)
        for rows, size, block in self.blocks(0, len(self.features)):
            weights, values = self.weigh(block, owners[rows])
            weights[size:] = 0
            row_owners = F.pad(owners[rows], (0, len(block) - size))
            row_slope = slope.index_select(0, row_owners)
            d_logits = offset.index_select(0, row_owners).addcmul_(row_slope, values).mul_(weights)
            d_values = row_slope.mul_(weights)
            d_block = product(d_values, self.readouts)[:size], product(d_logits, natural_queries)[:size]
            torch.add(*d_block, out=d_features[rows])
            d_queries += product(d_logits.T, block)
            d_readouts += product(d_values.T, block)
        return d_features, d_queries, d_readouts


class _LabelAttention(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: torch.Tensor,
        queries: torch.Tensor,
        readouts: torch.Tensor,
        sizes: list[int],
        counts: torch.Tensor | None,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        form = _LongNotes if len(features) >= LONG_NOTE_ROWS * len(sizes) else _ShortNotes
        notes = form(features, queries, readouts, sizes, counts)
        total, mass = notes.sums()
        if not bool((mass.log2().abs() < SAFE_LOG_MASS).all()):
            notes.shift = notes.peaks()
            total, mass = notes.sums()
        scores = total / mass
        # Features go through autograd's own store, which activation checkpointing can drop.
        ctx.save_for_backward(features, scores, mass)
        del notes.features
        ctx.notes = notes
        return scores, mass.log2() if notes.shift is None else mass.log2() + notes.shift

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_scores: torch.Tensor, d_log_mass: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        notes = ctx.notes
        notes.features, scores, mass = ctx.saved_tensors
        with torch.autocast(scores.device.type, enabled=False):
            offset = (d_log_mass / LN2 - d_scores * scores) / mass
            d_features, d_queries, d_readouts = notes.gradients(d_scores / mass, offset)
        del notes.features
        return d_features, d_queries * LN2, d_readouts, None, None


def scale_queries(queries: torch.Tensor) -> torch.Tensor:
    """Learned queries (problems, width), scaled so that a product with a feature is its attention logit in base 2."""
    return widen(queries) / (math.sqrt(queries.shape[1]) * LN2)


def attend(
    features: torch.Tensor,
    queries: torch.Tensor,
    readouts: torch.Tensor,
    sizes: list[int],
    counts: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each note's scores, and the base-2 log of its summed weights, both (notes, problems) and at least float32.

    `features` is (rows, width), and `sizes` the number of rows of each note, none zero. `queries` and `readouts`
    are (problems, width). `counts` says how many equal rows each row stands for, and is for inference only.
    """
    return _LabelAttention.apply(features, widen(queries), widen(readouts), sizes, counts)


def merge_pieces(
    scores: torch.Tensor, log_mass: torch.Tensor, owners: torch.Tensor, notes: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Join `attend`'s results for pieces into those of whole notes. A note with no piece scores zero."""
    zeros = scores.new_zeros(notes, scores.shape[1])
    index = owners[:, None].expand_as(log_mass)
    peak = zeros.scatter_reduce(0, index, log_mass.detach(), "amax", include_self=False)
    weights = (log_mass - peak[owners]).exp2()
    mass = zeros.index_add(0, owners, weights)
    mass = mass.masked_fill(mass == 0, 1)
    return zeros.index_add(0, owners, weights * scores) / mass, peak + mass.log2()
