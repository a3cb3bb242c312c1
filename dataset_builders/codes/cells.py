"""Reading a table's cell that holds one ICD code."""

from typing import Any

from dataset_builders.tables.cells import as_code_text
from dataset_builders.tables.records import CellError, shown

from .systems import normalize_code

_LOST_ZEROS = "A spreadsheet drops the zeros of codes (038.9 becomes 38.9) unless their column is formatted as text."


def as_icd_code(value: Any, system: str) -> str:
    written = as_code_text(value)
    try:
        return normalize_code(written, system)
    except ValueError:
        raise CellError(f"{shown(written)} is not an {system} code. {_LOST_ZEROS}") from None
