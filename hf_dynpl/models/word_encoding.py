"""Tokenising notes of any length with a word-level tokenizer, with a way back to their characters."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# The tokenizer's working memory is many times its input, so a long note goes through it in parts.
PART_CHARACTERS = 20_000
# White space that is not inside a de-identification tag: cutting there changes no token.
_CUT = re.compile(r"[ \n\t\r](?![^\[\]]{0,200}\*\*\])")
_SURROGATE = re.compile("[\ud800-\udfff]")


def split_note(text: str) -> Iterator[tuple[int, str]]:
    """The parts of a note, each with the position of its first character."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)  # Half an emoji, as cut-off JSON leaves it, is not valid UTF-8.
    start = 0
    while cut := _CUT.search(text, start + PART_CHARACTERS):
        yield start, text[start : cut.start()]
        start = cut.start()
    yield start, text[start:]


@dataclass
class EncodedNote:
    token_ids: np.ndarray
    # For each part: its first token, its first character, and its `tokenizers.Encoding`.
    parts: list[tuple[int, int, Any]] = field(default_factory=list)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The characters from token `first` through token `last`."""
        return self._characters(first)[0], self._characters(last)[1]

    def _characters(self, token: int) -> tuple[int, int]:
        first, offset, encoding = self.parts[bisect_right(self.parts, token, key=lambda part: part[0]) - 1]
        start, end = encoding.token_to_chars(token - first)
        return offset + start, offset + end


def encode_notes(tokenizer: Any, texts: Sequence[str], *, offsets: bool = False) -> list[EncodedNote]:
    """Every token of each text, whatever the tokenizer's length limit. `offsets` makes `span` usable."""
    backend = tokenizer.backend_tokenizer
    # An earlier call of the tokenizer may have left these on.
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    notes = [list(split_note(text)) for text in texts]
    encode = backend.encode_batch if offsets else backend.encode_batch_fast
    encodings = iter(encode([part for parts in notes for _, part in parts], add_special_tokens=False))
    encoded = []
    for parts in notes:
        ids: list[int] = []
        located = []
        for (offset, _), encoding in zip(parts, encodings, strict=False):
            located.append((len(ids), offset, encoding))
            ids += encoding.ids
        encoded.append(EncodedNote(np.array(ids, dtype=np.int32), located if offsets else []))
    return encoded
