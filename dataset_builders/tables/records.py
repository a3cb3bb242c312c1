"""What the reader returns, whatever the file's format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class CellError(ValueError):
    """What is wrong with a value. `Record.get` adds where it is."""


def shown(value: object) -> str:
    """A value for a message. One that could be a note, as when columns are mixed up, is described and not quoted."""
    text = str(value)
    return repr(text) if len(text) <= 30 and len(text.split()) <= 3 else f"a value of {len(text):,} characters"


@dataclass
class Table:
    """A table that can be streamed any number of times.

    `columns` are the requested names that it has, and `other_columns` the rest of its header. `rows` yields each
    row's place in the file, with its cells by requested name or with None for a row that holds no data.
    """

    path: Path
    columns: list[str]
    other_columns: list[str]
    rows: Callable[[], Iterator[tuple[str, dict[str, Any] | None]]]
    delimited: bool = False
    cell_names: dict[str, str] | None = None
    skipped: int = 0
    encoding: str | None = None

    def __iter__(self) -> Iterator["Record"]:
        number = self.skipped = 0
        for place, cells in self.rows():
            if cells is None:
                self.skipped += 1
            else:
                number += 1
                yield Record(self, number, place, cells)


@dataclass
class Record:
    """A row of data. `number` counts those from 1, so titles and empty rows do not move it; `place` is the file's."""

    table: Table
    number: int
    place: str
    cells: dict[str, Any]

    def get(self, column: str, parse: Callable[[Any], T]) -> T:
        try:
            return parse(self.cells.get(column))
        except CellError as error:
            raise self.error(column, str(error)) from None

    def error(self, column: str, problem: str) -> ValueError:
        letters = self.table.cell_names
        cell = f" (cell {letters[column]}{self.place.split()[-1]})" if letters and column in letters else ""
        return ValueError(f"{self.table.path}, {self.place}, column {column!r}{cell}: {problem}")
