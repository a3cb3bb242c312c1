"""A note cut at the edges of its evidence, and evidence with the words around it.

Offsets count Python's characters, and a browser counts otherwise: two for an emoji, one for CRLF. So all cutting is
done here, and no offset reaches a page.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

# A browser lays out only the blocks that are in sight, so a long note opens as fast as a short one.
BLOCK_CHARACTERS = 4000
# Enough for "no evidence of" before a phrase, and for "runs in the family" after it.
CONTEXT = 44
# A short word's stop may be an abbreviation's, as in "no C. diff" and "poss. PE", where cutting would change the sense.
_SENTENCE_END = re.compile(r"(?<=\w{5}[.!?])\s|(?<=[\d%)\]][.!?])\s|(?<![:\s])[ \t\r]*\n\s*\n")
_ENDING = re.compile(rf"{_SENTENCE_END.pattern}|(?<=[.!?])\s+(?=[A-Z])")


class Span(NamedTuple):
    start: int
    end: int
    problem: int
    quote: int


class Piece(NamedTuple):
    text: str
    spans: list[Span]


class Quotation(NamedTuple):
    phrases: list[tuple[int, int]]
    parts: list[str]  # Context and phrases by turns, from context to context.


def marked_blocks(text: str, spans: Iterable[Span]) -> list[list[Piece]]:
    """The whole text, as blocks of whole lines, each in pieces that lie inside the same spans.

    >>> (block,) = marked_blocks("acute renal failure", [Span(0, 11, 0, 0), Span(6, 19, 1, 0)])
    >>> [(piece.text, [span.problem for span in piece.spans]) for piece in block]
    [('acute ', [0]), ('renal', [0, 1]), (' failure', [1])]
    """
    spans, starts = list(spans), [0]
    while start := text.find("\n", starts[-1] + BLOCK_CHARACTERS) + 1:
        starts.append(start)
    blocks: list[list[Piece]] = []
    for start, end in pairwise(sorted({*starts, len(text), *(edge for span in spans for edge in span[:2])})):
        if start in starts:
            blocks.append([])
        blocks[-1].append(Piece(text[start:end], [span for span in spans if span.start <= start < span.end]))
    return blocks


def quotations(text: str, phrases: Iterable[tuple[int, int]]) -> list[Quotation]:
    """Phrases with the words around them in their sentence, since a phrase alone hides a negation.

    Neighbours share one quotation, which stands where the first of them was given.

    >>> [quote.parts for quote in quotations("Stable. No sign of\\npneumonia today. Home.", [(19, 28), (11, 15)])]
    [['No ', 'sign', ' of ', 'pneumonia', ' today.']]
    """
    given, groups = list(phrases), list[list[tuple[int, int]]]()
    for start, end in sorted(set(given)):
        gap = text[groups[-1][-1][1] : start] if groups and 0 <= start - groups[-1][-1][1] <= CONTEXT else None
        if gap is None or _SENTENCE_END.search(gap):
            groups.append([])
        groups[-1].append((start, end))
    groups.sort(key=lambda group: min(map(given.index, group)))
    return [Quotation(group, _parts(text, [edge for phrase in group for edge in phrase])) for group in groups]


def _parts(text: str, edges: list[int]) -> list[str]:
    start, end = edges[0], edges[-1]
    *earlier, before = _SENTENCE_END.split(text[max(start - CONTEXT, 0) : start])
    after, *later = _ENDING.split(text[end : end + CONTEXT])
    if not earlier and start > CONTEXT:
        before = "\N{HORIZONTAL ELLIPSIS}" + re.sub(r"^\S*\s+", "", before)
    if not later and end + CONTEXT < len(text):
        after = re.sub(r"\s+\S*$", "", after) + "\N{HORIZONTAL ELLIPSIS}"
    inner = (text[first:last] for first, last in pairwise(edges))
    return [re.sub(r"\s+", " ", part) for part in (before.lstrip(), *inner, after.rstrip())]
