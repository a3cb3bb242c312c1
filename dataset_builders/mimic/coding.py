"""Each admission's codes, and their titles."""

from contextlib import suppress

import pyarrow as pa

from dataset_builders.codes import normalize_code
from dataset_builders.mimic.database import Database


def _normalized(system: str, written: str | None) -> str | None:
    with suppress(ValueError):
        return normalize_code(written or "", system)
    return None


def gather_codes(database: Database) -> list[str]:
    """Make the table `admission_codes`, diagnoses first and in the coders' order. Returns remarks for the manifest."""
    rows = [
        {"system": system, "written": written, "code": _normalized(system, written)}
        for system, written in database.execute("SELECT DISTINCT system, written FROM coded")
    ]
    schema = pa.schema(dict.fromkeys(("system", "written", "code"), pa.string()))
    database.connection.from_arrow(pa.Table.from_pylist(rows, schema)).create("spellings")
    database.execute("""
        CREATE TABLE admission_codes AS
        SELECT hadm_id, list(code ORDER BY kind, seq_num, code) AS codes
        FROM (
            SELECT hadm_id, kind, code, min(seq_num) AS seq_num
            FROM coded JOIN spellings USING (system, written) WHERE code IS NOT NULL GROUP BY ALL
        )
        GROUP BY hadm_id
    """)
    [(unread,)] = database.execute(
        "SELECT count(*) FROM coded LEFT JOIN spellings USING (system, written) WHERE code IS NULL"
    )
    return [f"Rows of the code tables left out, their code being empty or malformed: {unread:,}."] if unread else []


def read_titles(database: Database) -> dict[str, str]:
    rows = database.execute("SELECT system, written, trim(long_title) FROM titles ORDER BY ALL")
    return {code: title for system, written, title in rows if title and (code := _normalized(system, written))}
