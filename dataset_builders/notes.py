"""Read notes to score, from wherever a user keeps them."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from dataset_builders.limits import LONG_NOTE, NOTE_CHARACTERS
from dataset_builders.loader import iter_rows
from dataset_builders.manifest import MANIFEST
from dataset_builders.tables import Record, Table, open_table
from dataset_builders.tables.cells import as_id, as_name, as_note
from dataset_builders.tables.decoding import codec_name, find_encoding, open_text
from dataset_builders.tables.header import fold_name
from dataset_builders.tables.lists import explicit_items, list_items
from dataset_builders.tables.records import CellError

logger = logging.getLogger(__name__)


@dataclass
class Note:
    """One note, exactly as it was written; `text` may be empty.

    `lists` has the items of each requested list column that the source has. Where a cell was split at its commas,
    for want of any other separator, `unsplit` keeps it whole: it may be one name, such as "Anemia, unspecified",
    and only a caller who knows the names can tell. `error` says why a note could not be read, and it then has no text.
    """

    id: str
    text: str
    lists: dict[str, list[str]] = field(default_factory=dict)
    unsplit: dict[str, str] = field(default_factory=dict)
    error: str | None = None


def read_notes(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    text_column: str = "text",
    id_column: str = "id",
    list_columns: Sequence[str] = (),
    encoding: str | None = None,
    split: str = "test",
    fold: int = 0,
    sheet: str | None = None,
    keep_going: bool = False,
) -> Iterator[Note]:
    """Stream notes, in order, from .txt files, folders of them, tables and built datasets.

    A .txt file's id is its stem, and a row without an id has its number: `3` or, where other rows have ids, `row 3`.
    `split` and `fold` choose a built dataset's rows. Every path is opened before the first note is returned, so a
    mistyped one does not fail late. A note that is too long or is not text is a `ValueError` or, with `keep_going`,
    comes with its `error`.
    """
    if encoding is not None:
        codec_name(encoding)
    sources: list[Iterator[Note]] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist. Name .txt files, folders of them, or tables.")
        if (path / MANIFEST).exists():
            rows = iter_rows(path, split, fold, ["id", "text", *list_columns])
            sources.append(Note(row.pop("id"), row.pop("text"), row) for row in rows)
        elif path.is_dir() or _is_text_file(path):
            files = _text_files(path) if path.is_dir() else [path]
            sources.append(_file_note(file, encoding) for file in files)
        else:
            required = [text_column] if id_column == "id" else [text_column, id_column]
            table = open_table(path, required, [id_column, *list_columns], encoding=encoding, sheet=sheet)
            _check_list_names(table, list_columns)
            sources.append(_table_notes(table, text_column, id_column, list_columns))
    notes = chain.from_iterable(sources)
    return notes if keep_going else map(_readable, notes)


def _readable(note: Note) -> Note:
    if note.error is not None:
        raise ValueError(note.error)
    return note


def _file_note(file: Path, encoding: str | None) -> Note:
    if file.stat().st_size <= 4 * (NOTE_CHARACTERS + 1):  # No character takes more bytes, nor does a byte-order mark.
        try:
            with open_text(file, find_encoding(file, encoding)) as stream:
                if len(text := stream.read()) <= NOTE_CHARACTERS:
                    return Note(file.stem, text)
        except ValueError as error:
            return Note(file.stem, "", error=str(error))
    return Note(file.stem, "", error=f"{file}: {LONG_NOTE}")


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and not path.is_dir()


def _text_files(folder: Path) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if _is_text_file(entry)]
    if not files:
        raise FileNotFoundError(f"{folder} holds no .txt file, and is not a built dataset. Name the notes' own folder.")
    if len(files) < len(entries):
        logger.warning("%s: skipped %d entries that are not .txt files.", folder, len(entries) - len(files))
    return files


def _check_list_names(table: Table, list_columns: Sequence[str]) -> None:
    """Other columns are passed over, so the codes under a nearly right name would go unread without a word."""
    for column in (column for column in list_columns if column not in table.columns):
        near = re.compile(fold_name(column).replace("ruled", "ruled?") + "(s|set|codes)?")
        for other in table.other_columns:
            if near.fullmatch(fold_name(other)):
                raise ValueError(f"{table.path}: nothing reads the column {other!r}. Name it {column!r}, or remove it.")


def _table_notes(table: Table, text_column: str, id_column: str, list_columns: Sequence[str]) -> Iterator[Note]:
    present = [column for column in list_columns if column in table.columns]
    # A spreadsheet makes a number of whatever looks like one. In JSON or Parquet, a number was never text.
    read_text = as_note if table.cell_names else _as_string
    # Among ids, a bare number could be another patient's.
    unnamed = "row {}" if id_column in table.columns else "{}"
    for record in table:
        name = record.get(id_column, as_id) or unnamed.format(record.number)
        try:
            note = Note(name, record.get(text_column, read_text))
            _add_lists(note, record, present)
        except ValueError as error:
            note = Note(name, "", error=str(error))
        yield note
    if table.skipped:
        logger.info("%s: skipped %d empty rows or repeated headers.", table.path, table.skipped)


def _as_string(value: Any) -> str:
    if (text := as_note(value)) and not isinstance(value, str):
        raise CellError(f"expected text, but got {type(value).__name__}.")
    return text


def _add_lists(note: Note, record: Record, columns: Sequence[str]) -> None:
    for column in columns:
        note.lists[column] = record.get(column, list_items)
        if len(note.lists[column]) > 1 and record.get(column, explicit_items) is None:
            note.unsplit[column] = record.get(column, as_name)
