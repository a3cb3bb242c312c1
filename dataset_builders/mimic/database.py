"""DuckDB over MIMIC's raw files, with errors that name the file and never quote a note."""

import csv
import errno
import glob
import os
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
from dataset_builders.mimic.faults import checked_cast, content_error
from dataset_builders.mimic.files import verify
from dataset_builders.mimic.pipes import Pipe, can_pipe
from dataset_builders.mimic.schemas import NOTE_TABLES, SCHEMAS, UNIQUE
from dataset_builders.tables.decoding import open_text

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
        self._pipes = {table: Pipe() for table in NOTE_TABLES if table in tables and can_pipe(tables[table])}
        self._checks = {
            table: self.background.submit(verify, file, self.closing)
            for table, file in tables.items()
            if table not in self._pipes  # those are checked as they are read
        }

    def close(self) -> None:
        self.closing.set()
        for table in self._pipes.keys() & self._checks.keys():
            self._pipes[table].drain()
        self.background.shutdown(cancel_futures=True)
        self.connection.close()
        for pipe in self._pipes.values():
            pipe.close()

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
        if table in self._pipes:
            self._checks[table] = self.background.submit(
                verify, self.files[table], self.closing, self._pipes[table].sink
            )
        with self._explained(table), self.connection.cursor() as cursor:
            # With room for results, DuckDB reads on while the caller works on the last batch.
            cursor.execute("SET enable_progress_bar = false; SET max_streaming_buffer_size = '128MB'")
            with cursor.sql(sql).to_arrow_reader(rows) as batches:
                yield batches.schema.empty_table()
                yield from map(pa.table, batches)

    def load(self) -> None:
        for table, columns in SCHEMAS[self.schema].items():
            source = self._source(table)
            typed = ", ".join(f"{checked_cast(column, kind)} AS {column}" for column, kind in columns.items())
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
            path = self._pipes[table].path if table in self._pipes else file
            packing = literal("gzip" if path.suffix.lower() == ".gz" else "none")
            source = f"read_csv({_path_literal(path)}, columns = {{{listed}}}, compression = {packing}, {_CSV})"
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
        if table not in self._checks:
            return error
        if table in self._pipes:
            self._pipes[table].drain()
        # A damaged file is the cause of whatever DuckDB then saw in it.
        return self._checks[table].exception() or content_error(self.files[table], message)
