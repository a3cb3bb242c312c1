"""Bad values and rows in a raw table: how SQL notices them, and how they are reported without quoting a note."""

import re
from pathlib import Path

from dataset_builders.mimic.schemas import Kind
from dataset_builders.tables.records import shown

_BAD_VALUE = re.compile(r"bad value\|(\w+)\|(\w+)\|(.*)", re.DOTALL)
_CSV_FAULTS = {
    "Expected Number of Columns": "it has another number of cells than the header",
    "unterminated quote": "a quote is not closed",
    "Invalid unicode": "it is not UTF-8",
    "invalid state": "its line ends are of mixed kinds, or a quote is out of place",
    "Maximum line size": "it is longer than 16 MB, or a quote is not closed",
}


def checked_cast(column: str, kind: Kind) -> str:
    """SQL for a column in its proper type, which fails in a way that `content_error` can read."""
    text = f'"{column}"::VARCHAR'
    if kind in ("text", "code"):
        return text
    # Left to itself, DuckDB would read a spreadsheet's 10/11/12 as a day in the year 10.
    shape, sql_type = (r"\d{4}-\d\d-\d\d([ T].*)?", "TIMESTAMP") if kind == "time" else (r"-?\d+(\.0*)?", "BIGINT")
    value = f"if(regexp_full_match(trim({text}), '{shape}'), TRY_CAST({text} AS {sql_type}), NULL)"
    fail = f"error(concat('bad value|{column}|{kind}|', {text}))"
    if kind != "key":
        fail = f"if(trim({text}) <> '', {fail}, NULL)"
    return f"coalesce({value}, {fail})"


def content_error(file: Path, message: str) -> ValueError:
    """Our error for one of DuckDB's."""
    if bad := _BAD_VALUE.search(message):
        column, kind, value = bad.groups()
        expected = "a date, such as 2150-12-31 23:59:00" if kind == "time" else "a whole number"
        found = f"{shown(value)} is not {expected}" if value else "a value is missing"
        return ValueError(f"{file}, column {column} ({column.upper()}): {found}. Use the table as published.")
    row = re.search(r"Error on Line: (\d+)", message)
    fault = next((fault for sign, fault in _CSV_FAULTS.items() if sign in message), "it cannot be read")
    return ValueError(f"{file}{f', row {row[1]}' if row else ''}: {fault}. Is it cut off? Download it again.")
