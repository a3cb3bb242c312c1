"""Each task's flow and rows. Which stays and admissions are kept is decided in `sql/`."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from dataset_builders.base import Row
from dataset_builders.groups import demographic_groups
from dataset_builders.manifest import Step, make_flow
from dataset_builders.mimic.database import Database
from dataset_builders.mimic.notes import NoteStore, texts_at
from dataset_builders.mimic.sections import admission_note

ICU_OUTCOMES = ["bounceback", "readmission_30d", "mortality_in_hospital", "mortality_30d"]
_UNLISTED = "patient is in none of the given lists"
_JOINED = "joined to a stay under 24 hours earlier"
_FEW_NOTES = "fewer than {min_notes} usable notes (--min-notes)"
_ONLY_ADMISSION = "patient's only admission, or its time unknown"
ICU_DROPS = (
    "no record of the admission or the patient",
    "time in or time out unknown",
    "under 18 at admission, or age unknown",
    "died before leaving the ICU",
    _FEW_NOTES,
    _UNLISTED,
)
ADMISSION_DROPS = (
    "no record of the patient",
    "newborn",
    _ONLY_ADMISSION,
    _UNLISTED,
    "no usable discharge summary",
)
_NO_HISTORY = "no chief complaint, present illness or medical history"


def _drops(database: Database, reasons: tuple[str, ...]) -> list[tuple[str, int]]:
    counts = dict(database.execute("SELECT dropped, count(*) FROM cohort GROUP BY dropped"))
    return [(reason, counts.get(position, 0)) for position, reason in enumerate(reasons)]


def _flow(first: str, total: int, drops: list[tuple[str, int]], applies: dict[str, bool]) -> list[Step]:
    """The flow, without the steps that this build's options turn off."""
    return make_flow(first, total, [(reason, count) for reason, count in drops if applies.get(reason, True)])


def icu_flow(database: Database, min_notes: int, protocol: str, *, has_lists: bool) -> list[Step]:
    [(stays, joined)] = database.execute("SELECT (SELECT count(*) FROM stays), (SELECT count(*) FROM cohort)")
    drops = _drops(database, tuple(reason.format(min_notes=min_notes) for reason in ICU_DROPS))
    applies = {_JOINED: protocol == "strict", _FEW_NOTES.format(min_notes=0): False, _UNLISTED: has_lists}
    return _flow("ICU stays", stays, [(_JOINED, stays - joined), *drops], applies)


def icu_rows(notes: NoteStore, part: str, schema: pa.Schema) -> Iterator[pa.Table]:
    sql = """
        WITH kept AS (FROM cohort WHERE shard = $shard AND dropped IS NULL),
        narratives AS (
            SELECT stay_id, list(position ORDER BY charted, tie, is_summary) AS positions
            FROM kept JOIN notes n ON n.hadm_id = kept.hadm_id AND is_usable(n, outtime)
            WHERE n.shard = $shard
            GROUP BY stay_id
        )
        SELECT stay_id::VARCHAR AS id, subject_id::VARCHAR AS patient_id, coalesce(positions, []) AS positions,
            codes, outcomes, gender, age
        FROM kept LEFT JOIN narratives USING (stay_id)
        ORDER BY subject_id, intime, stay_id
    """
    for rows, texts in notes.by_shard(part, sql, 256):
        rows = rows.append_column("text", pc.binary_join(texts_at(rows["positions"], texts), "\n\n"))
        groups = map(demographic_groups, rows["gender"].to_pylist(), rows["age"].to_pylist())
        yield rows.append_column("groups", pa.array(groups)).select(schema.names).cast(schema)


def admission_flow(database: Database, counts: Counter[str], task: str, *, has_lists: bool) -> list[Step]:
    [(admissions,)] = database.execute("SELECT count(*) FROM cohort")
    drops = [*_drops(database, ADMISSION_DROPS), (_NO_HISTORY, counts[_NO_HISTORY])]
    return _flow("admissions", admissions, drops, {_ONLY_ADMISSION: task == "readmission", _UNLISTED: has_lists})


def admission_rows(notes: NoteStore, part: str, counts: Counter[str]) -> Iterator[Row]:
    sql = """
        WITH summaries AS (
            SELECT hadm_id, list(position ORDER BY is_addendum, charted, tie) AS positions,
                list(is_addendum ORDER BY is_addendum) AS addenda
            FROM notes n WHERE shard = $shard AND is_usable(n)
            GROUP BY hadm_id
        )
        SELECT hadm_id::VARCHAR AS id, subject_id::VARCHAR AS patient_id, codes, prior_codes, gender, age,
            positions, addenda
        FROM cohort JOIN summaries USING (hadm_id)
        WHERE dropped IS NULL
        ORDER BY subject_id, admittime, hadm_id
    """
    for rows, texts in notes.by_shard(part, sql, 256):
        for row in rows.append_column("summaries", texts_at(rows["positions"], texts)).to_pylist():
            if text := admission_note(zip(row.pop("summaries"), row["addenda"], strict=True)):
                yield {**row, "text": text, "groups": demographic_groups(row["gender"], row["age"])}
            else:
                counts[_NO_HISTORY] += 1
