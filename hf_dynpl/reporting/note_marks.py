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
# Characters beside a phrase: enough for "no evidence of" before it, and for a denial at the far end of a list.
CONTEXT, REACH = 44, 140
# Too many of these only lengthen a quotation.
_QUALIFIER = re.compile(
    r"\b(?:no|not|never|neither|nor|without|w/o|r/o|den(?:y|ie)\w*|neg|negative|free|absen\w+|rul(?:e|ed|es|ing)|"
    r"exclud\w+|cannot|unlikely|doubt\w*|possibl\w|if|resolved|famil\w+|fhx?|\w*(?:mother|father|parent)s?|"
    r"(?:sister|brother|sibling|relative)s?|son|daughter|aunt|uncle|sin|ni|niega|descart\w+|madre|padre|herman\w+)\b",
    re.IGNORECASE,
)
# Cutting would change the sense at an abbreviation's stop ("no C. diff", "poss. PE"), at a list's number
# ("Denies: 1. fever") and at a question ("Pneumonia? No").
_SENTENCE_END = re.compile(r"(?<=\w{5}[.!])\s|(?<=[\d%)\]][.!])(?<!\s\d\.)(?<!\n\d\d\.)\s|(?<![:?\s])[ \t\r]*\n\s*\n")
_ENDING = re.compile(rf"{_SENTENCE_END.pattern}|(?<=[.!])\s+(?=[A-Z])")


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
    [['No ', 'sign', ' of ↵ ', 'pneumonia', ' today.']]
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
    # The near context, unless the far one has more that could change the phrase's sense.
    before, after = (
        max(side(text, edge, CONTEXT), side(text, edge, REACH), key=lambda words: len(_QUALIFIER.findall(words)))
        for side, edge in ((_before, edges[0]), (_after, edges[-1]))
    )
    inner = (text[first:last] for first, last in pairwise(edges))
    return [re.sub(r"\s+", _space, part) for part in (before.lstrip(), *inner, after.rstrip())]


def _before(text: str, start: int, width: int) -> str:
    *earlier, words = _SENTENCE_END.split(text[max(start - width, 0) : start])
    return words if earlier or start <= width else "\N{HORIZONTAL ELLIPSIS}" + re.sub(r"^\S*\s+", "", words)


def _after(text: str, end: int, width: int) -> str:
    words, *later = _ENDING.split(text[end : end + width])
    return words if later or end + width >= len(text) else re.sub(r"\s+\S*$", "", words) + "\N{HORIZONTAL ELLIPSIS}"


def _space(run: re.Match[str]) -> str:
    """Line ends stay visible, or a list's "no fever" would seem to deny the item below it."""
    return " ↵ " if "\n" in run[0] or "\r" in run[0] else " "
