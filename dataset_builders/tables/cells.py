"""Read one cell as text, an id, an outcome or a split."""

import math
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from typing import Any

from dataset_builders.limits import CELL_CHARACTERS, LONG_NOTE, NOTE_CHARACTERS
from dataset_builders.tables.records import CellError, shown

# What R, pandas, SQL and Excel write for a missing value. "None" is not here: it can be a label.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff\x00")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_OUTCOMES = {
    **dict.fromkeys(("yes", "y", "true", "t"), 1),
    **dict.fromkeys(("no", "n", "false", "f"), 0),
    **dict.fromkeys(("unknown", "none", "na", "n/a", "?", "-", "\u2013", "\u2014", "."), None),
}
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def as_text(value: Any) -> str:
    """A cell as it was written. Spreadsheets hand every number over as a float.

    >>> [as_text(value) for value in (" a ", 12.0, None, float("nan"))]
    [' a ', '12', '', '']
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict | bytes):
        raise CellError(f"expected one piece of text, but got {type(value).__name__}.")
    if isinstance(value, str) and not value.isascii() and _HALF_CHARACTER.search(value):
        raise CellError("it holds half of a character, as when an emoji is cut in two. Remove the lone \\ud... escape.")
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        return str(int(value))
    return str(value)


def as_note(value: Any) -> str:
    if isinstance(value, str) and len(value) > NOTE_CHARACTERS:
        raise CellError(LONG_NOTE)
    return as_text(value)


def as_name(value: Any) -> str:
    """A cell without its padding, and empty if it is missing. Names that look the same come out the same."""
    if len(text := as_text(value)) > CELL_CHARACTERS:
        raise CellError(f"it has over {CELL_CHARACTERS:,} characters, as only a note may. Check the columns' names.")
    name = unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
    return "" if name in _MISSING else name


def as_word(value: Any) -> str:
    return unicodedata.normalize("NFKC", as_name(value)).casefold()


def as_id(value: Any) -> str:
    # Rounded ids would merge different patients into one.
    if (isinstance(value, float) and abs(value) >= 1e15) or re.fullmatch(r"\d[.,]\d+E\+\d+", as_name(value), re.I):
        raise CellError(f"the id {shown(value)} was rounded as a number. Format the column as text, and export again.")
    return as_name(value)


def as_code_text(value: Any) -> str:
    """An ICD code as it was written."""
    if not isinstance(value, str) and as_name(value):
        raise CellError(
            f"the code {shown(as_name(value))} is stored as a number or a date, so it may have lost zeros "
            "(0389 is not 389). Format the column as text, and enter or import the codes again."
        )
    return as_name(value)


def as_outcome(value: Any) -> int | None:
    """
    >>> [as_outcome(value) for value in ("Yes", "0,0", True, " ", "NA")]
    [1, 0, 1, None, None]
    """
    word = as_word(value)
    with suppress(ValueError):
        if (number := float(word.replace(",", "."))) in (0, 1):
            return int(number)
    if word and word not in _OUTCOMES:
        raise CellError(f"{shown(value)} is no outcome. Write 0/1, yes/no or true/false, or nothing where unknown.")
    return _OUTCOMES.get(word)


def as_split(value: Any) -> str:
    if (word := as_word(value)) not in SPLIT_WORDS:
        raise CellError(f"{shown(as_text(value))} is no split. Write train, validation or test.")
    return SPLIT_WORDS[word]
