"""Tokenising notes of any length, with a way back to their characters."""

import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from operator import methodcaller
from typing import Any

import numpy as np

# A tokenizer's working memory is many times its input, so a long note goes through it in parts.
PART_CHARACTERS = 20_000
# It takes three times as long over words one by one as over lines of this many.
LINE_WORDS = 256
_SPACE = re.compile(r"(?<=\S) (?=\S)")
_WHITE_SPACE = re.compile(r"\s")
# Blank lines before a note's first word do not count as a line's start.
BLANK_START, LINE_START = r"\A[ \t\r\n]+", r"[\r\n][ \t]*(?=[A-ZÀ-ÖØ-Þ])"
_BLANK_START, _LINE_END = re.compile(BLANK_START), re.compile(rf"({LINE_START})|[\r\n]")
_WITHIN_TAG = str.maketrans(" \r\n", "\0\0\0")
# Ends a piece that the next one follows at once. No piece ends in a line end of its own, and the tokenizer skips it.
_NO_SPACE = "\n"
_TAG = re.compile(r"\[\*\*[^\[\]]{0,200}\*\*\]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# A tokenizer's settings cannot be written while another thread encodes with it.
_TOKENIZING = threading.Lock()


def split_words(text: str) -> list[str]:
    """The text between spaces and line ends, empty pieces too, with each de-identification tag kept in one piece.

    The word-level tokenizer reads each piece as it would in its note. A NUL, which it also skips, stands for a space.
    Some tokenizers mark a `LINE_START`, so the piece after one starts with a line end, in place of the space before it.
    """
    spaced = _TAG.sub(lambda tag: tag[0].translate(_WITHIN_TAG), _encodable(text))
    if blank := _BLANK_START.match(spaced):
        spaced = " " * blank.end() + spaced[blank.end() :]
    spaced = _LINE_END.sub(lambda end: " " * len(end[1]) + "\n" if end[1] else " ", spaced)
    starts = range(0, len(spaced) - PART_CHARACTERS, PART_CHARACTERS)
    if all(spaced.find(" ", start, start + PART_CHARACTERS) >= 0 for start in starts):
        return spaced.split(" ")
    words = []
    for *parts, last in map(_split_parts, spaced.split(" ")):
        words += [*(part + _NO_SPACE for part in parts), last]
    return words


def _split_parts(text: str) -> list[str]:
    """Long stretches, each cut before a space, which a subword tokenizer may join to the next word.

    Where there is none, the cut comes before any white space or, failing that too, within a word.
    """
    text, cuts = _encodable(text), [0]
    while (start := cuts[-1] + PART_CHARACTERS) < len(text):
        stop = start + PART_CHARACTERS
        cut = _SPACE.search(text, start, stop) or _WHITE_SPACE.search(text, start, stop)
        if cut is None and stop >= len(text):
            break
        cuts.append(stop if cut is None else cut.start())
    return [text[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _encodable(text: str) -> str:
    """Half an emoji, as cut-off JSON leaves it, is not valid UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@dataclass
class _Pieces:
    """The distinct pieces of a batch of notes."""

    tokens: np.ndarray  # how many each has
    starts: np.ndarray  # where each one's tokens start in `spans`
    spans: np.ndarray  # (all their tokens, 2): where each starts and ends in its piece
    characters: np.ndarray  # how many each takes up in a note


@dataclass
class EncodedNote:
    token_ids: np.ndarray
    order: np.ndarray  # the note's pieces, as positions in `pieces`
    pieces: _Pieces

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.pieces.tokens[self.order].cumsum(), self.pieces.characters[self.order].cumsum()

    def offsets(self, tokens: Sequence[int]) -> list[tuple[int, int]]:
        """Where each of these tokens starts and ends in the note."""
        token_ends, character_ends = self._ends
        places = token_ends.searchsorted(tokens, "right")
        pieces = self.order[places]
        within = tokens - token_ends[places] + self.pieces.tokens[pieces]
        starts = character_ends[places] - self.pieces.characters[pieces]
        spans = self.pieces.spans[self.pieces.starts[pieces] + within.astype(int)] + starts[:, None]
        return list(zip(*spans.T.tolist(), strict=True))


def _encode_pieces(backend: Any, pieces: list[str], join: bool, offsets: bool) -> tuple[np.ndarray, ...]:
    """The ids of all pieces' tokens, how many each piece has, and their spans if `offsets` or `join` is asked for."""
    # A line ends after a long word, and after one that may open a tag, which a later word must not close.
    stops = [
        stop
        for stop, piece in enumerate(pieces, 1)
        if not join or stop % LINE_WORDS == 0 or "[" in piece or len(piece) > LINE_WORDS or not piece.isascii()
    ]
    edges = [0, *stops, len(pieces)]
    encode = backend.encode_batch if offsets or join else backend.encode_batch_fast
    lead = "\0" * join  # Or a line's first piece would pass for a note's.
    lines = encode([lead + " ".join(pieces[start:stop]) for start, stop in pairwise(edges)], add_special_tokens=False)
    ids, tokens = np.fromiter(chain.from_iterable(line.ids for line in lines), np.int32), [len(line) for line in lines]
    read = (line.offsets for line in lines if offsets or join)
    spans = np.fromiter(chain.from_iterable(chain.from_iterable(read)), np.int64).reshape(-1, 2)
    if not join:
        return ids, np.array(tokens[:-1], dtype=np.int64), spans
    starts = np.cumsum([0, *(len(piece) + 1 for piece in pieces)])
    spans += np.repeat(starts[edges[:-1]] - len(lead), tokens)[:, None]
    owners = starts.searchsorted(spans[:, 0], "right") - 1
    return ids, np.bincount(owners, minlength=len(pieces)), spans - starts[owners, None]


def encode_notes(tokenizer: Any, texts: Sequence[str], *, offsets: bool = False) -> list[EncodedNote]:
    """Every token of each text, whatever the tokenizer's length limit. `offsets` makes the notes' `offsets` usable.

    Notes repeat their words so much that a word-level tokenizer is given each distinct one only once.
    """
    backend = tokenizer.backend_tokenizer
    by_word = type(backend.model).__name__ == "WordLevel"
    numbers: dict[str, int] = defaultdict(count().__next__)
    split = split_words if by_word else _split_parts
    orders = [np.fromiter(map(numbers.__getitem__, split(text)), np.int64) for text in texts]

    with _TOKENIZING:
        # An earlier call of the tokenizer may have left these on.
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        table, tokens, spans = _encode_pieces(backend, list(numbers), by_word, offsets)
    characters = np.fromiter(map(len, numbers), np.int64) + by_word
    if by_word and characters.max(initial=0) > PART_CHARACTERS:
        characters -= [2 * piece.endswith(_NO_SPACE) for piece in numbers]
    if by_word:
        starts_line = np.fromiter(map(methodcaller("startswith", "\n"), numbers), bool)
        characters -= starts_line
        spans -= starts_line.repeat(tokens)[:, None]
    ends = tokens.cumsum()
    pieces = _Pieces(tokens, ends - tokens, spans, characters)
    notes = []
    for order in orders:
        sizes = tokens[order]
        shifts = np.repeat(ends[order] - sizes.cumsum(), sizes)
        notes.append(EncodedNote(table[shifts + np.arange(len(shifts))], order, pieces))
    return notes
