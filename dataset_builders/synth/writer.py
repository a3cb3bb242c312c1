"""Streams rows into gzipped CSV files."""

import gzip
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

_BATCH_CHARACTERS = 1 << 20


class TableWriter:
    """One `.csv.gz` file. A row may have more fields than the table has columns, so one row serves both schemas."""

    def __init__(self, path: Path, header: str, stack: ExitStack) -> None:
        path.parent.mkdir(exist_ok=True)
        # No time in the header, so that one seed gives the same bytes.
        self._file = stack.enter_context(gzip.GzipFile(path, "wb", compresslevel=1, mtime=0))
        stack.callback(self._flush)
        aliases = {"icd9_code": "icd_code", "icustay_id": "stay_id", "ethnicity": "race"}
        self._fields = [aliases.get(column, column) for column in header.lower().split(",")]
        self._lines, self._size = [header], 0
        self.rows = 0

    def write(self, row: dict[str, object]) -> None:
        self.rows += 1
        row["row_id"] = self.rows
        line = self._format(row)
        self._lines.append(line)
        self._size += len(line)
        if self._size > _BATCH_CHARACTERS:
            self._flush()

    def _format(self, row: Mapping[str, object]) -> str:
        # The csv module looks at one character at a time, which takes longer than writing the note did.
        cells = []
        for field in self._fields:
            value = row[field]
            cell = "" if value is None else str(value)
            if "\n" in cell or "," in cell or '"' in cell:
                cell = '"' + cell.replace('"', '""') + '"'
            cells.append(cell)
        return ",".join(cells)

    def _flush(self) -> None:
        lines, self._lines, self._size = self._lines, [], 0
        self._file.write("\n".join([*lines, ""]).encode())
