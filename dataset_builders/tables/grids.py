"""Delimited text and spreadsheets: grids of cells, with a header somewhere near the top."""

import csv
import logging
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from dataset_builders.limits import LONG_ROW, ROW_CHARACTERS, check_expansion, check_whole_file
from dataset_builders.tables.decoding import bounded_lines, open_text
from dataset_builders.tables.header import SEARCHED_ROWS, Header, Wanted, fold_name
from dataset_builders.tables.records import Table

logger = logging.getLogger(__name__)

_SEPARATORS = ",\t;|"
_FULL_CELL = 32_767
_CUT = "%s: cells that are as long as a spreadsheet allows, and so have probably lost their ends: %d. %s"
_HEADER_CHARACTERS = 1 << 20
_QUOTING = 'A cell that holds the separator, a line break or a " must be in double quotes, with its own " doubled.'

Rows = Iterator[tuple[str, dict[str, Any] | None]]


def open_delimited(wanted: Wanted, encoding: str) -> Table:
    """The separator is the one under which the wanted columns appear, so commas in notes cannot mislead."""
    path = wanted.path
    csv.field_size_limit(ROW_CHARACTERS)
    with open_text(path, encoding) as stream:
        top = [line[:_HEADER_CHARACTERS] for line in islice(bounded_lines(path, stream), SEARCHED_ROWS)]

    def head(separator: str) -> Header:
        # Line by line: under a wrong separator, or after a title's stray quote, a field could run on for ever.
        return wanted.best([next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top])

    order = sorted(_SEPARATORS, key=lambda separator: separator != "\t") if ".tsv" in path.suffixes else _SEPARATORS
    headers = {separator: head(separator) for separator in order}
    separator = max(headers, key=lambda separator: (wanted.rank(headers[separator]), len(headers[separator].names)))
    header = wanted.check(headers[separator])

    def lines() -> Iterator[tuple[str, list[str]]]:
        with open_text(path, encoding) as stream:
            padded = f"{separator} " in top[header.index]
            below = islice(bounded_lines(path, stream), header.index + 1, None)
            reader = csv.reader(below, delimiter=separator, strict=True, skipinitialspace=padded)
            row = header.index + 1
            while True:
                row, line = row + 1, header.index + reader.line_num + 2
                place = f"row {row}" if row == line else f"row {row} (line {line})"
                try:
                    yield place, next(reader)
                except StopIteration:
                    return
                except csv.Error as error:
                    if "field limit" in str(error):
                        raise ValueError(f"{path}, {place}: {LONG_ROW}") from None
                    raise ValueError(f"{path}, {place}: a quote is out of place ({error}). {_QUOTING}") from None

    return Table(path, list(header.positions), header.others, lambda: _rows(wanted, header, lines()), delimited=True)


def open_spreadsheet(wanted: Wanted, sheet: str | None) -> Table:
    path = wanted.path
    _check_workbook_size(path)
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"{path} has no sheet {sheet!r}. It has: {', '.join(book.sheet_names)}.")
            names = book.sheet_names if sheet is None else [sheet]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            grids = {name: cells.to_python(skip_empty_area=False) for name, cells in sheets.items()}
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise ValueError(
                f"{path} is too large ({error}). Clear cells far from the table, or save as CSV."
            ) from None
        raise ValueError(f"{path} is not a readable spreadsheet ({error}). Save it again, with no password.") from None
    headers = {name: wanted.best(grid[:SEARCHED_ROWS]) for name, grid in grids.items()}
    if len(fitting := [name for name in names if wanted.rank(headers[name])[0]]) > 1:
        raise ValueError(
            f"{path} has the columns on several sheets ({', '.join(fitting)}). "
            "Choose one with --sheet, or save it as a file of its own."
        )
    chosen = max(names, key=lambda name: wanted.rank(headers[name]))
    header, grid = wanted.check(headers[chosen]), grids[chosen]
    if full := sum(len(str(cells[at])) == _FULL_CELL for cells in grid for at in header.positions.values()):
        logger.warning(_CUT, path.name, full, "Export the notes from their source as CSV.")

    def rows() -> Rows:
        below = enumerate(grid[header.index + 1 :], header.index + 2)
        return _rows(wanted, header, ((f"row {row}", cells) for row, cells in below))

    letters = {name: _column_letters(position) for name, position in header.positions.items()}
    return Table(path, list(header.positions), header.others, rows, cell_names=letters)


def _check_workbook_size(path: Path) -> None:
    packed = unpacked = path.stat().st_size
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:  # An .xls is no archive.
        unpacked = sum(member.file_size for member in archive.infolist())
    check_expansion(path, packed, unpacked)
    check_whole_file(path, unpacked)


def _rows(wanted: Wanted, header: Header, grid: Iterable[tuple[str, list[Any]]]) -> Rows:
    width = len(header.names)
    named = max(at for at, name in enumerate(header.names) if name) + 1
    for place, cells in grid:
        # In a table of one column, `""` is an empty note and not an empty row.
        if not any(str(cell).strip() for cell in cells) and not len(cells) == width == 1:
            yield place, None
            continue
        # A row of another width has shifted cells, or is half of a note: reading it would mislabel a patient.
        if len(cells) < named or any(cell.strip() for cell in cells[width:]):
            raise ValueError(f"{wanted.path}, {place}: {len(cells)} cells, but the header has {width}. {_QUOTING}")
        found = {name: cells[position] for name, position in header.positions.items()}
        repeats_header = width > 1 and all(
            len(str(cell)) < 200 and fold_name(cell) == fold_name(name)
            for cell, name in zip(cells, header.names, strict=False)
        )
        yield place, None if repeats_header else found


def _column_letters(position: int) -> str:
    """
    >>> [_column_letters(position) for position in (0, 25, 26)]
    ['A', 'Z', 'AA']
    """
    higher, letter = divmod(position, 26)
    return (_column_letters(higher - 1) if higher else "") + ascii_uppercase[letter]
