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
# More before than after: a negation mostly comes first.
CONTEXT_BEFORE, CONTEXT_AFTER = 44, 28
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n\s*\n")


class Span(NamedTuple):
    start: int
    end: int
    problem: int
    quote: int


class Piece(NamedTuple):
    text: str
    spans: list[Span]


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


def in_context(text: str, start: int, end: int) -> tuple[str, str, str]:
    """What stands before a phrase in its sentence, the phrase, and what follows. A phrase alone hides a negation.

    >>> in_context("Stable. No sign of\\npneumonia today. Home soon.", 19, 28)
    ('No sign of ', 'pneumonia', ' today.')
    """
    *earlier, before = _SENTENCE_END.split(text[max(start - CONTEXT_BEFORE, 0) : start])
    after, *later = _SENTENCE_END.split(text[end : end + CONTEXT_AFTER])
    if not earlier and start > CONTEXT_BEFORE:
        before = "\N{HORIZONTAL ELLIPSIS}" + re.sub(r"^\S*\s+", "", before)
    if not later and end + CONTEXT_AFTER < len(text):
        after = re.sub(r"\s+\S*$", "", after) + "\N{HORIZONTAL ELLIPSIS}"
    before, phrase, after = (re.sub(r"\s+", " ", part) for part in (before, text[start:end], after))
    return before.lstrip(), phrase, after.rstrip()
