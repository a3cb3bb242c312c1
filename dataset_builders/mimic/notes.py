"""The notes: read from their raw files once, then worked on one shard of patients at a time."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from dataset_builders.manifest import part_file
from dataset_builders.mimic.database import Database
from dataset_builders.mimic.schemas import NOTE_TABLES, SCHEMAS
from dataset_builders.tally import ContentHash

logger = logging.getLogger(__name__)

_TEXT_SCHEMA = pa.schema({"text": pa.string()})
_CORPUS_SCHEMA = pa.schema({"patient_id": pa.string(), "text": pa.string()})
# This level is as quick as snappy, and its files are a third smaller.
_CORPUS_FORMAT = {"compression": "zstd", "compression_level": -7, "use_dictionary": False, "write_statistics": False}
_BATCH_NOTES = 8192


class NoteStore:
    """Keeps the notes' text in one file for each shard, and the rest in the table `notes`.

    SQL chooses and orders notes by their `position` in the shard, and Arrow then fetches the text. Passing gigabytes
    of it through DuckDB's joins and sorts copies it at every step, and an ordered `string_agg` cannot spill to disk.
    """

    def __init__(self, database: Database, shards: dict[str, list[int]], *, summaries_only: bool = False) -> None:
        self._database, self._shards = database, shards
        self._sizes: Counter[int] = Counter()
        self._writers: dict[int, pa.ipc.RecordBatchStreamWriter] = {}
        described: list[pa.Table] = []
        with ExitStack() as self._open_files:
            for table in (table for table in NOTE_TABLES if table in SCHEMAS[database.schema]):
                if table in database.files:
                    logger.info("Reading %s", database.files[table].name)
                # A note is filed under its admission's patient, as that is whose row it joins.
                sql = rf"""
                    SELECT n.* REPLACE (coalesce(a.subject_id, n.subject_id) AS subject_id),
                        coalesce(regexp_matches(text, '\S'), false) AS has_text, coalesce(shard, -1) AS shard
                    FROM from_{table} n
                    LEFT JOIN raw_admissions a ON a.hadm_id = n.hadm_id
                    LEFT JOIN placement p ON p.subject_id = coalesce(a.subject_id, n.subject_id)
                    WHERE n.is_summary OR NOT {summaries_only}
                """
                described += map(self._store, database.stream(sql, table, _BATCH_NOTES))
        database.connection.from_arrow(pa.concat_tables(described)).create("notes")

    def _file(self, shard: int) -> str:
        return str(self._database.scratch / f"shard{shard}.arrows")

    def _store(self, notes: pa.Table) -> pa.Table:
        """Append a batch's text to its shards. Returns the other columns, with each text's position."""
        notes = notes.sort_by("shard")
        positions = np.empty(len(notes), np.int32)
        groups = np.unique(notes["shard"].to_numpy(), return_index=True, return_counts=True)
        for shard, start, count in zip(*(array.tolist() for array in groups), strict=True):
            if shard not in self._writers:
                options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
                writer = pa.ipc.new_stream(self._file(shard), _TEXT_SCHEMA, options=options)
                self._writers[shard] = self._open_files.enter_context(writer)
            self._writers[shard].write_table(notes.select(["text"]).slice(start, count))
            positions[start : start + count] = np.arange(count) + self._sizes[shard]
            self._sizes[shard] += count
        return notes.drop_columns("text").append_column("position", pa.array(positions))

    def remarks(self) -> list[str]:
        [(total, errors, empty, strangers)] = self._database.execute(
            "SELECT count(*), count_if(is_error), count_if(NOT has_text), count_if(shard < 0) FROM notes"
        )
        if not total:
            return []
        return [
            f"Notes read: {total:,}. Never used: {errors:,} marked as errors, {empty:,} without text, "
            f"{strangers:,} of patients who are not in the patients table."
        ]

    def by_shard(self, part: str, sql: str, rows: int) -> Iterator[tuple[pa.Table, pa.Array]]:
        """Run a query with `$shard` on each of a part's shards. Yields `rows` at a time, with the shard's texts."""
        for shard in takewhile(lambda _: not self._database.closing.is_set(), self._shards.get(part, ())):
            texts = pa.array([], pa.string())
            if self._sizes[shard]:
                with pa.OSFile(self._file(shard)) as stream:
                    texts = pa.ipc.open_stream(stream).read_all()["text"].combine_chunks()
            for batch in self._database.stream(sql.replace("$shard", str(shard)), None, rows):
                if len(batch):
                    yield batch, texts

    def write_corpus(self, folder: Path) -> tuple[dict[str, int], str]:
        """Write every usable note, in an order that the input's does not affect. Returns rows by part, and a hash."""
        sql = """
            SELECT subject_id::VARCHAR AS patient_id, position FROM notes
            WHERE shard = $shard AND has_text AND NOT is_error
            ORDER BY subject_id, charted, tie, is_summary
        """
        sizes, digest = {}, xxhash.xxh3_128()
        for part in self._shards:
            file, content, size = folder / part_file(part, corpus=True), ContentHash(), 0
            file.parent.mkdir(exist_ok=True)
            with pq.ParquetWriter(file, _CORPUS_SCHEMA, **_CORPUS_FORMAT) as writer:
                for chosen, texts in self.by_shard(part, sql, _BATCH_NOTES):
                    notes = pa.table([chosen["patient_id"], texts.take(chosen["position"])], schema=_CORPUS_SCHEMA)
                    content.add(notes)
                    writer.write_table(notes)
                    size += len(notes)
            if size:
                sizes[part] = size
                digest.update(content.hexdigest().encode())
            else:
                file.unlink()
        return sizes, digest.hexdigest()


def texts_at(positions: pa.ChunkedArray, texts: pa.Array) -> pa.ListArray:
    """Each row's list of positions, as a list of texts."""
    lists = positions.combine_chunks()
    return pa.ListArray.from_arrays(lists.offsets, texts.take(lists.values))
