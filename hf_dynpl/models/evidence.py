"""The n-grams that a problem's attention rests on."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import torch

from .ops import compute_dtype
from .packing import PackedNotes

# Candidates kept for each span asked for: the strongest n-grams mostly overlap each other.
CANDIDATES_PER_SPAN = 6
# An n-gram with less than this share of the strongest one's attention is not shown as evidence.
WEAKEST_SHARE = 0.05

Span = tuple[int, int, float]  # first token, last token, attention weight


def find_evidence(
    extractor: Any, notes: PackedNotes, log_mass: torch.Tensor, problems: list[list[int]], limit: int
) -> list[list[list[Span]]]:
    """For each note and each of its `problems`, up to `limit` spans, strongest first.

    Spans do not overlap, and a phrase that the note repeats is given once, where it first stands.
    """
    widths, queries = np.array(extractor.config.kernel_sizes), extractor.scaled_queries()
    found: list[list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = [[] for _ in problems]
    for chunk in extractor.chunks(notes) if limit else ():
        features, rows, _, sizes = extractor.distinct_ngrams(chunk, compute_dtype(extractor.queries.weight))
        tokens, kinds = np.divmod(rows, len(widths))
        remaining = chunk.remaining[tokens]
        lengths = np.minimum(widths[kinds], remaining)
        start = 0
        for note, piece in zip(chunk.notes.tolist(), features.to(queries.dtype).split(sizes), strict=True):
            with torch.autocast(piece.device.type, enabled=False):
                best = (queries[problems[note]] @ piece.T).topk(min(len(piece), CANDIDATES_PER_SPAN * limit))
            chosen = best.indices.cpu().numpy() + start
            found[note].append((best.values.cpu().numpy(), notes.lengths[note] - remaining[chosen], lengths[chosen]))
            start += len(piece)

    normalisers = log_mass.cpu().numpy()
    token_ids = np.split(notes.token_ids.cpu().numpy(), np.cumsum(notes.lengths)[:-1])
    evidence: list[list[list[Span]]] = []
    for note, pieces in enumerate(found):
        if not pieces:
            evidence.append([[] for _ in problems[note]])
            continue
        logits, firsts, lengths = (np.concatenate(column, axis=1) for column in zip(*pieces, strict=True))
        weights = np.exp2(logits - normalisers[note, problems[note], None]).clip(max=1)
        candidates = zip(weights.tolist(), firsts.tolist(), lengths.tolist(), strict=True)
        evidence.append([_choose(*columns, token_ids[note], limit) for columns in candidates])
    return evidence


def _choose(weights: list[float], firsts: list[int], lengths: list[int], ids: np.ndarray, limit: int) -> list[Span]:
    """The strongest candidates that neither overlap nor repeat each other."""
    floor = max(weights) * WEAKEST_SHARE
    # A phrase is a candidate once for each piece of the note that holds it. Pieces are in order, so the first stays.
    candidates = (
        (ids[first : first + length].tobytes(), (first, first + length - 1, weight))
        for weight, first, length in zip(weights, firsts, lengths, strict=True)
        if weight >= floor
    )
    return choose_spans(candidates, limit)


def choose_spans(candidates: Iterable[tuple[Hashable, Span]], limit: int) -> list[Span]:
    """The strongest spans that do not overlap. Each comes with its wording, and the first of one wording stays.

    A later one replaces it if it is stronger beyond rounding, as where the first is negated.
    """
    phrases: dict[Hashable, Span] = {}
    for wording, span in candidates:
        if wording not in phrases or span[2] > 1.02 * phrases[wording][2]:
            phrases[wording] = span
    spans: list[Span] = []
    for span in sorted(phrases.values(), key=lambda span: -span[2])[: CANDIDATES_PER_SPAN * limit]:
        if all(span[0] > last or span[1] < first for first, last, _ in spans):
            spans.append(span)
            if len(spans) == limit:
                break
    return spans
