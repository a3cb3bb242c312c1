"""`hf-dynpl build` against one scan of the same text."""

import tempfile

import duckdb

from benchmarks.speed.rows import overhead
from benchmarks.speed.timing import HF_DYNPL, now, peak_bytes


def _scan(file, reader):
    """The number of notes, their bytes, and the seconds that DuckDB takes to read them once."""
    start = now()
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        found = connection.execute(f"SELECT count(*), sum(strlen(text)) FROM {reader}", [str(file)]).fetchone()
    return *found, now() - start


def _row(file, reader, source, *arguments):
    notes, size, scan = _scan(file, reader)
    with tempfile.TemporaryDirectory() as out:
        start = now()
        peak = peak_bytes(*HF_DYNPL, "build", source, *arguments, "--out", out)
        ours = now() - start
    row = overhead(f"build {source}", f"{notes:,} notes, {size / 1e6:,.1f} MB", ours, "one DuckDB scan", scan)
    return row | {"peak memory": f"{peak / 1e9:.2f} GB"}


def build(work):
    """`hf-dynpl build` with its defaults, from the start of its process to the end. The scan has no start-up to pay."""
    for table in map(work.table, ("short", "many-short", "many-long")):
        yield _row(table, "read_json(?)", "table", table, "--outcome-columns", "died")
    for folder in work.mimic or [work.hospital()]:
        [notes] = [file for file in folder.iterdir() if file.name.lower() == "noteevents.csv.gz"]
        yield _row(notes, "read_csv(?, all_varchar = true, header = true)", "mimic3", folder)
