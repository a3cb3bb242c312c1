"""The notes: read from their raw files once, then worked on one shard of patients at a time."""

import logging
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from dataset_builders.manifest import part_file
from dataset_builders.mimic.database import Database, literal, path_literal
from dataset_builders.mimic.schemas import NOTE_TABLES, SCHEMAS
from dataset_builders.tally import ContentHash

logger = logging.getLogger(__name__)

_CORPUS_SCHEMA = pa.schema({"patient_id": pa.string(), "text": pa.string()})


class NoteStore:
    """Copies the notes to Parquet, in shards, and offers them as the view `notes`.

    Gzip can only be read from its start, by one thread, and DuckDB's ordered `string_agg` cannot spill to disk.
    After this one pass, a query reads only the columns and the shard that it needs, on all cores, in bounded memory.
    """

    def __init__(self, database: Database, shards: dict[str, list[int]], *, summaries_only: bool = False) -> None:
        self._database, self._shards = database, shards
        folder = database.scratch / "notes"
        folder.mkdir()
        tables = [table for table in NOTE_TABLES if table in SCHEMAS[database.schema]]
        database.execute("SET partitioned_write_flush_threshold = 30000")  # rows; the default holds a gigabyte of notes
        for table in tables:
            if table in database.files:
                logger.info("Reading %s", database.files[table].name)
            # A note is filed under its admission's patient, as that is whose row it joins.
            placed = rf"""
                SELECT n.* REPLACE (coalesce(a.subject_id, n.subject_id) AS subject_id),
                    coalesce(regexp_matches(text, '\S'), false) AS has_text, coalesce(shard, -1) AS shard
                FROM from_{table} n
                LEFT JOIN raw_admissions a ON a.hadm_id = n.hadm_id
                LEFT JOIN placement p ON p.subject_id = coalesce(a.subject_id, n.subject_id)
                WHERE n.is_summary OR NOT {summaries_only}
            """
            options = "FORMAT parquet, COMPRESSION lz4, PARTITION_BY shard, ROW_GROUP_SIZE 4096"
            database.execute(f"COPY ({placed}) TO {literal(folder / table)} ({options})", table)
        # The view needs its columns even if there is no note at all.
        (folder / "none" / "shard=-1").mkdir(parents=True)
        empty = literal(folder / "none" / "shard=-1" / "none.parquet")
        database.execute(f"COPY (SELECT * EXCLUDE (shard) FROM ({placed}) LIMIT 0) TO {empty}", tables[-1])
        pattern = f"{path_literal(folder)} || '/*/*/*.parquet'"
        database.execute(f"CREATE VIEW notes AS FROM read_parquet({pattern}, hive_partitioning = true)")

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

    def by_shard(self, part: str, sql: str, rows: int) -> Iterator[pa.Table]:
        """Run a query with `$shard` for each of a part's shards, and yield its result `rows` at a time."""
        with self._database.explained(), self._database.connection.cursor() as cursor:
            for shard in takewhile(lambda _: not self._database.closing.is_set(), self._shards.get(part, ())):
                for batch in cursor.sql(sql.replace("$shard", str(shard))).to_arrow_reader(rows):
                    yield pa.table(batch)

    def write_corpus(self, folder: Path) -> tuple[dict[str, int], str]:
        """Write every usable note, in an order that the input's does not affect. Returns rows by part, and a hash."""
        sql = """
            SELECT subject_id::VARCHAR AS patient_id, text FROM notes
            WHERE shard = $shard AND has_text AND NOT is_error
            ORDER BY subject_id, charted, tie, is_summary
        """
        sizes, digest = {}, xxhash.xxh3_128()
        for part in self._shards:
            file, content, size = folder / part_file(part, corpus=True), ContentHash(), 0
            file.parent.mkdir(exist_ok=True)
            with pq.ParquetWriter(file, _CORPUS_SCHEMA, use_dictionary=False, write_statistics=False) as writer:
                for notes in self.by_shard(part, sql, 8192):
                    content.add(notes)
                    writer.write_table(notes)
                    size += len(notes)
            if size:
                sizes[part] = size
                digest.update(content.hexdigest().encode())
            else:
                file.unlink()
        return sizes, digest.hexdigest()
