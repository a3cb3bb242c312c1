"""Cutting quoted n-grams down to the words that drew the attention."""

from itertools import islice
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from .ops import product, round_rows, widen
from .packing import PackedNotes
from .span_choice import Span

# A word at an n-gram's edge goes if it draws less than this share of the attention that the strongest word does.
WEAKEST_WORD = 0.3


def _word_pulls(extractor: Any, token_ids: torch.Tensor, inside: np.ndarray, problems: np.ndarray) -> np.ndarray:
    """Each word's input times gradient of its n-gram's attention logit. `token_ids` and `inside` are (spans, width)."""
    (convolution,) = extractor.convolutions
    vectors = widen(extractor.word_vectors(token_ids.flatten()))
    windows = vectors.view(*inside.shape, -1) * torch.from_numpy(inside).to(vectors)[:, :, None]
    weight = widen(convolution.weight).transpose(1, 2).flatten(1)
    with torch.autocast(vectors.device.type, enabled=False):
        features = product(round_rows(windows.flatten(1)), weight.T, widen(convolution.bias))[: len(windows)]
        queries = widen(extractor.queries.weight)[problems]
        if extractor.config.standardize_features:  # The deviation counts as a constant, or the pulls would cancel.
            queries = queries - queries.mean(dim=1, keepdim=True)
        gradient = product(round_rows(queries * F.leaky_relu(features.sign()).abs()), weight)[: len(windows)]
    return (gradient.view_as(windows) * windows).sum(2).cpu().numpy()


def trim_spans(
    extractor: Any, notes: PackedNotes, problems: list[list[int]], evidence: list[list[list[Span]]]
) -> list[list[list[Span]]]:
    """For an extractor with one n-gram length, which would quote "had fever and" for "fever".

    `evidence` has the spans of each note's `problems`. Those that come to the same words are given once.
    """
    rows = [
        (note, problem, first, last)
        for note, lists in enumerate(evidence)
        for problem, spans in zip(problems[note], lists, strict=True)
        for first, last, _ in spans
    ]
    if not rows or not extractor.reach:  # A phrase of unigrams was joined from words that each count.
        return evidence
    owners, labels, firsts, lasts = np.array(rows).T
    steps, starts = np.arange(extractor.reach + 1), np.cumsum(notes.lengths) - notes.lengths
    inside = firsts[:, None] + steps <= lasts[:, None]
    places = (starts[owners] + firsts)[:, None] + steps * inside
    pulls = _word_pulls(extractor, (notes.marked or notes).token_ids[places], inside, labels)
    pulls[~inside] = -np.inf
    strongest = pulls.max(axis=1, keepdims=True)
    kept = pulls >= np.minimum(WEAKEST_WORD * strongest, strongest)
    lefts, rights = kept.argmax(axis=1), len(steps) - 1 - kept[:, ::-1].argmax(axis=1)
    trimmed = zip(lefts.tolist(), rights.tolist(), notes.token_ids[places].tolist(), strict=True)

    def distinct(spans: list[Span]) -> list[Span]:
        phrases: dict[tuple[int, ...], Span] = {}
        for (first, _, score), (left, right, ids) in zip(spans, islice(trimmed, len(spans)), strict=True):
            phrases.setdefault(tuple(ids[left : right + 1]), (first + left, first + right, score))
        return list(phrases.values())

    return [[distinct(spans) for spans in lists] for lists in evidence]
