"""DuckDB over MIMIC's raw files, with errors that name the file and never quote a note."""

import csv
import errno
import glob
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from threading import Event
from typing import Any

import duckdb
import pyarrow as pa

from dataset_builders.manifest import Input
from dataset_builders.mimic.files import verify
from dataset_builders.mimic.schemas import NOTE_TABLES, SCHEMAS, UNIQUE, Kind
from dataset_builders.tables.decoding import open_text
from dataset_builders.tables.records import shown

_SETTINGS: dict[str, Any] = {
    "memory_limit": "2GB",
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "enable_external_file_cache": False,
    # DuckDB cannot tell a CSV's size, and would swap a join's sides and hold all the notes in its hash table.
    "disabled_optimizers": "build_side_probe_side,join_order",
}
_CSV = (
    "header = true, auto_detect = false, delim = ',', quote = '\"', escape = '\"', "
    "max_line_size = 16000000, buffer_size = 32000000"
)
_BAD_VALUE = re.compile(r"bad value\|(\w+)\|(\w+)\|(.*)", re.DOTALL)
_CSV_FAULTS = {
    "Expected Number of Columns": "it has another number of cells than the header",
    "unterminated quote": "a quote is not closed",
    "Invalid unicode": "it is not UTF-8",
    "Maximum line size": "it is longer than 16 MB, or a quote is not closed",
}


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def _path_literal(path: Path) -> str:
    """A path that DuckDB will not take for a pattern."""
    return literal(glob.escape(str(path)))


class Database:
    """Offers each raw table as `raw_NAME`, typed, and empty where the build does not read it."""

    def __init__(self, schema: str, tables: dict[str, Path], scratch: Path) -> None:
        self.schema, self.files, self.scratch = schema, tables, scratch
        self.connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch / "spill")})
        self.connection.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
        # Much of a build keeps only one core busy, so a second thread takes the work that can go on beside it.
        self.background, self.closing = ThreadPoolExecutor(1), Event()
        self._checks = {table: self.background.submit(verify, file, self.closing) for table, file in tables.items()}

    def close(self) -> None:
        self.closing.set()
        self.background.shutdown(cancel_futures=True)
        self.connection.close()

    def inputs(self) -> list[Input]:
        return [check.result() for check in self._checks.values()]

    def run(self, script: str) -> None:
        self.execute(files(__package__).joinpath(f"sql/{script}.sql").read_text(encoding="utf-8"))

    def execute(self, sql: str, table: str | None = None) -> list[tuple[Any, ...]]:
        """Run SQL. `table` names the raw file that it reads, if it reads one."""
        with self._explained(table):
            return self.connection.execute(sql).fetchall()

    def stream(self, sql: str, table: str | None, rows: int) -> Iterator[pa.Table]:
        """Yield a query's result `rows` at a time, after one table without rows. Any thread may call this."""
        with self._explained(table), self.connection.cursor() as cursor:
            # With room for results, DuckDB reads on while the caller works on the last batch.
            cursor.execute("SET enable_progress_bar = false; SET max_streaming_buffer_size = '128MB'")
            with cursor.sql(sql).to_arrow_reader(rows) as batches:
                yield batches.schema.empty_table()
                yield from map(pa.table, batches)

    def load(self) -> None:
        for table, columns in SCHEMAS[self.schema].items():
            source = self._source(table)
            typed = ", ".join(f"{_cast(column, kind)} AS {column}" for column, kind in columns.items())
            # Notes are too large to hold, and are read once, by `NoteStore`.
            form = "VIEW" if table in NOTE_TABLES else "TABLE"
            self.execute(f"CREATE {form} raw_{table} AS SELECT {typed} FROM {source}", table)
            for key in set(UNIQUE.get(table, ())).intersection(columns):
                if twice := self.execute(f"SELECT {key} FROM raw_{table} GROUP BY {key} HAVING count(*) > 1 LIMIT 1"):
                    raise ValueError(f"{self.files[table]} has several rows for {key} {twice[0][0]}. Keep one.")
        self.run(self.schema)

    def _source(self, table: str) -> str:
        columns = SCHEMAS[self.schema][table]
        if table not in self.files:
            return f"(SELECT {', '.join(f'NULL AS {column}' for column in columns)} WHERE false)"
        file = self.files[table]
        if file.suffix.lower() == ".parquet":
            source = f"read_parquet({_path_literal(file)}, hive_partitioning = false)"
            types = {name.lower(): kind for name, kind, *_ in self.execute(f"DESCRIBE FROM {source}", table)}
        else:
            # All is read as text and then cast: sniffing would turn the code 0117 into 117.
            with open_text(file, "latin-1") as stream:  # cannot fail, so DuckDB gets to name a row that is not UTF-8
                header = next(csv.reader([stream.readline(1 << 16).removeprefix("\xef\xbb\xbf")]), [])
            types = {name.strip().lower() or f"_{at}": "VARCHAR" for at, name in enumerate(header)}
            listed = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in types)
            packing = literal("gzip" if file.suffix.lower() == ".gz" else "none")
            source = f"read_csv({_path_literal(file)}, columns = {{{listed}}}, compression = {packing}, {_CSV})"
        if missing := [column for column in columns if column not in types]:
            names = ", ".join(f"{column} ({column.upper()})" for column in missing)
            raise ValueError(f"{file} lacks the column {names}. Use {self.schema}'s table as it was published.")
        for column, kind in columns.items():
            if kind == "code" and types[column] != "VARCHAR":
                raise ValueError(f"{file} stores {column} as numbers, so 0389 has become 389. Export it as text.")
        return source

    @contextmanager
    def _explained(self, table: str | None = None) -> Iterator[None]:
        """Replace DuckDB's errors, which quote the lines that they stumble on."""
        try:
            yield
        except (duckdb.Error, OSError) as error:  # Arrow's reader passes them on as OSError
            raise self._explain(error, table) from None

    def _explain(self, error: Exception, table: str | None) -> BaseException:
        message = str(error)
        if isinstance(error, duckdb.OutOfMemoryException):
            return OSError(f"The build ran out of memory or of room to spill to in {self.scratch}. Free some of each.")
        if "Invalid Input Error" not in message:  # which may quote a note that speaks of a full disk
            for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                if os.strerror(number) in message:
                    return OSError(number, os.strerror(number))
        if table not in self.files:
            return error
        file = self.files[table]
        if damage := self._checks[table].exception():  # the cause of whatever DuckDB then saw
            return damage
        if bad := _BAD_VALUE.search(message):
            column, kind, value = bad.groups()
            expected = "a date, such as 2150-12-31 23:59:00" if kind == "time" else "a whole number"
            found = f"{shown(value)} is not {expected}" if value else "a value is missing"
            return ValueError(f"{file}, column {column} ({column.upper()}): {found}. Use the table as published.")
        row = re.search(r"Error on Line: (\d+)", message)
        fault = next((fault for sign, fault in _CSV_FAULTS.items() if sign in message), "it cannot be read")
        return ValueError(f"{file}{f', row {row[1]}' if row else ''}: {fault}. Is it cut off? Download it again.")


def _cast(column: str, kind: Kind) -> str:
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
