"""Reading a table's cell that holds one ICD code."""

from typing import Any

from dataset_builders.tables.cells import as_name
from dataset_builders.tables.records import CellError, shown

from .systems import normalize_code

_LOST_ZEROS = "A spreadsheet drops the zeros of codes (038.9 becomes 38.9) unless their column is formatted as text."


def as_written(value: Any) -> str:
    """A code's text. One that is stored as a number is refused: it may have lost its zeros."""
    if not isinstance(value, str) and as_name(value):
        raise CellError(f"the code {shown(as_name(value))} is stored as a number or a date. {_LOST_ZEROS}")
    return as_name(value)


def as_icd_code(value: Any, system: str) -> str:
    written = as_written(value)
    try:
        return normalize_code(written, system)
    except ValueError:
        raise CellError(f"{shown(written)} is not an {system} code. {_LOST_ZEROS}") from None
