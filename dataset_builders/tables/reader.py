"""Open a table of any format."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_builders.limits import PARQUET_ROWS, WHOLE_FILE_BYTES, check_expansion, check_whole_file
from dataset_builders.tables.decoding import bounded_lines, check_gzip, find_encoding, open_text
from dataset_builders.tables.grids import Rows, open_delimited, open_spreadsheet
from dataset_builders.tables.header import Wanted, fold_name
from dataset_builders.tables.records import Table

_PARQUET_ERRORS = (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError, UnicodeError)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


def open_table(
    path: str | os.PathLike[str],
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Open a CSV, TSV, JSON Lines, Parquet or spreadsheet file, for the named columns.

    Names match whatever their case, spaces and punctuation. Spreadsheets and JSON arrays are read whole; the other
    formats are streamed.
    """
    wanted = Wanted(Path(path).expanduser(), required, optional)
    if not wanted.path.is_file():
        cause = "is not a file" if wanted.path.exists() else "does not exist"
        raise FileNotFoundError(f"{path} {cause}. Name a CSV, TSV, JSON Lines, Parquet or xlsx file.")
    with wanted.path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        return _open_parquet(wanted)
    if magic in _WORKBOOKS:
        return open_spreadsheet(wanted, sheet)
    check_gzip(wanted.path)
    encoding = find_encoding(wanted.path, encoding)
    with open_text(wanted.path, encoding) as text:
        start = text.read(4096).lstrip()
    if start.startswith('{"') or _JSON_SUFFIXES.intersection(map(str.lower, wanted.path.suffixes[-2:])):
        return replace(_open_json(wanted, encoding, is_array=start.startswith("[")), encoding=encoding)
    return replace(open_delimited(wanted, encoding), encoding=encoding)


def _open_parquet(wanted: Wanted) -> Table:
    damaged = ValueError(f"{wanted.path} is a cut-off or damaged Parquet file. Copy it again.")
    try:
        with pq.ParquetFile(wanted.path) as parquet:
            names, layout = parquet.schema_arrow.names, parquet.metadata
    except _PARQUET_ERRORS:
        raise damaged from None
    unpacked = sum(layout.row_group(group).total_byte_size for group in range(layout.num_row_groups))
    check_expansion(wanted.path, wanted.path.stat().st_size, unpacked)
    header = wanted.check(wanted.match(names))
    stored = {name: names[position] for name, position in header.positions.items()}

    def rows() -> Rows:
        try:
            with pq.ParquetFile(wanted.path, pre_buffer=False, buffer_size=1 << 20) as parquet:
                batches = parquet.iter_batches(PARQUET_ROWS, columns=list(set(stored.values())), use_threads=False)
                for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                    yield f"row {number}", {name: row[column] for name, column in stored.items()}
        except _PARQUET_ERRORS:
            raise damaged from None

    return Table(wanted.path, list(stored), header.others, rows)


def _open_json(wanted: Wanted, encoding: str, *, is_array: bool) -> Table:
    def parse(text: str, first_line: int) -> Any:
        try:
            return json.loads(text.lstrip("\ufeff"), strict=False)
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise ValueError(f"{wanted.path}, line {line}: not JSON ({error.msg}). Write one object a line.") from None
        except RecursionError:
            raise ValueError(f"{wanted.path}, line {first_line}: nested too deep. Write one object a line.") from None

    def objects() -> Iterator[tuple[str, dict[str, Any] | None]]:
        with open_text(wanted.path, encoding) as stream:
            if is_array:
                check_whole_file(wanted.path, wanted.path.stat().st_size)
                text = stream.read(WHOLE_FILE_BYTES + 1) if wanted.path.suffix.lower() == ".gz" else stream.read()
                check_whole_file(wanted.path, len(text))
                values = ((f"item {number}", item) for number, item in enumerate(parse(text, 1), 1))
            else:
                lines = enumerate(map(str.strip, bounded_lines(wanted.path, stream)), 1)
                values = ((f"line {number}", parse(line, number) if line else None) for number, line in lines)
            for place, value in values:
                if value is not None and not isinstance(value, dict):
                    raise ValueError(f'{wanted.path}, {place}: expected an object, such as {{"text": ...}}.')
                yield place, value

    @lru_cache(maxsize=256)
    def keys_for(keys: tuple[str, ...]) -> dict[str, str]:
        wanted_here = Wanted(wanted.path, (), wanted.all)
        return {name: keys[at] for name, at in wanted_here.check(wanted_here.match(keys)).positions.items()}

    def rows() -> Rows:
        for place, row in objects():
            yield place, None if row is None else {name: row[key] for name, key in keys_for(tuple(row)).items()}

    # An object may leave keys out, so the header is every key in the file. This pass also finds a broken line early.
    names = {fold_name(key): key for key in {key: None for _, row in objects() for key in row or ()}}
    header = wanted.check(wanted.match(names.values()))
    return Table(wanted.path, list(header.positions), header.others, rows)
