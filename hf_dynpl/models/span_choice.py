"""Choosing a few phrases to quote from a problem's strongest n-grams or words."""

from collections.abc import Hashable, Iterable
from typing import Any

# Candidates kept for each span asked for: the strongest n-grams mostly overlap each other.
CANDIDATES_PER_SPAN = 6
# An n-gram with less than this share of the strongest one's score is not shown as evidence.
WEAKEST_SHARE = 0.05
PHRASE_WORDS = 3

Span = tuple[int, int, float]  # first token, last token, score


def choose_ngrams(candidates: list[tuple[float, int, int]], ids: tuple[int, ...], limit: int, join: bool) -> list[Span]:
    """From scores, first tokens and lengths: the strongest that neither overlap nor repeat each other."""
    floor = max(candidates)[0] * WEAKEST_SHARE
    # A phrase is a candidate once for each piece of the note that holds it. Pieces are in order, so the first stays.
    worded = [
        (ids[first : first + length], (first, first + length - 1, score))
        for score, first, length in candidates
        if score >= floor and score > 0
    ]
    if not join or len(worded) < 2:
        return choose_spans(worded, limit)
    return _join_neighbours(_strongest(worded, limit), ids, limit)


def _join_neighbours(phrases: dict[Any, Span], ids: tuple[int, ...], limit: int) -> list[Span]:
    """As `choose_spans`, but a span takes in the words beside it that are candidates too, and their contributions.

    Otherwise the two phrases quoted for septic shock are "shock" and "septic".
    """
    spans: list[Span] = []
    for wording in list(phrases):
        if wording not in phrases or _overlaps(phrases[wording], spans):
            continue
        first, last, score = phrases.pop(wording)
        while last - first + 1 < PHRASE_WORDS:
            beside = [
                (phrases[word][2], place)
                for place in (first - 1, last + 1)
                if (word := ids[place : place + 1]) in phrases and not _overlaps((place, place, 0), spans)
            ]
            if not beside:
                break
            place = max(beside)[1]
            first, last, score = min(first, place), max(last, place), score + phrases.pop((ids[place],))[2]
        phrases.pop(ids[first : last + 1], None)
        spans.append((first, last, min(score, 1.0)))
        if len(spans) == limit:
            break
    return sorted(spans, key=lambda span: -span[2])


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(span[0] <= last and span[1] >= first for first, last, _ in others)


def _strongest(candidates: Iterable[tuple[Hashable, Span]], limit: int) -> dict[Hashable, Span]:
    """By wording, strongest first. The first of a wording stays, unless it is weaker beyond rounding, as if negated."""
    phrases: dict[Hashable, Span] = {}
    for wording, span in candidates:
        if wording not in phrases or span[2] > 1.02 * phrases[wording][2]:
            phrases[wording] = span
    return dict(sorted(phrases.items(), key=lambda item: -item[1][2])[: CANDIDATES_PER_SPAN * limit])


def choose_spans(candidates: Iterable[tuple[Hashable, Span]], limit: int) -> list[Span]:
    """The strongest spans that do not overlap. Each comes with its wording, which is given once."""
    spans: list[Span] = []
    for span in _strongest(candidates, limit).values():
        if not _overlaps(span, spans):
            spans.append(span)
            if len(spans) == limit:
                break
    return spans
