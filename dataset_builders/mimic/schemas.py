"""The raw tables and columns that are read. `sql/mimic3.sql` and `sql/mimic4.sql` give them common names."""

from typing import Literal

# A key is a number that may not be missing. A code is text that must never have been a number.
Kind = Literal["key", "number", "time", "text", "code"]
Columns = dict[str, Kind]

_ADMISSIONS: Columns = {
    "subject_id": "key",
    "hadm_id": "key",
    "admittime": "time",
    "dischtime": "time",
    "deathtime": "time",
    "admission_type": "text",
    "hospital_expire_flag": "number",
}
_STAYS: Columns = {"subject_id": "key", "hadm_id": "key", "intime": "time", "outtime": "time"}
_CODES_3: Columns = {"hadm_id": "key", "seq_num": "number", "icd9_code": "code"}
_CODES_4: Columns = {"hadm_id": "key", "seq_num": "number", "icd_code": "code", "icd_version": "key"}
_TITLES_3: Columns = {"icd9_code": "code", "long_title": "text"}
_TITLES_4: Columns = {"icd_code": "code", "icd_version": "key", "long_title": "text"}
_NOTES: Columns = {"subject_id": "key", "hadm_id": "number", "charttime": "time", "storetime": "time", "text": "text"}
_NOTES_4: Columns = {**_NOTES, "note_id": "text", "note_type": "text", "note_seq": "number"}

SCHEMAS: dict[str, dict[str, Columns]] = {
    "mimic3": {
        "patients": {"subject_id": "key", "gender": "text", "dob": "time", "dod": "time"},
        "admissions": _ADMISSIONS,
        "icustays": {**_STAYS, "icustay_id": "key"},
        "diagnoses_icd": _CODES_3,
        "procedures_icd": _CODES_3,
        "d_icd_diagnoses": _TITLES_3,
        "d_icd_procedures": _TITLES_3,
        "noteevents": {
            **_NOTES,
            "row_id": "key",
            "chartdate": "time",
            "category": "text",
            "description": "text",
            "iserror": "number",
        },
    },
    "mimic4": {
        "patients": {"subject_id": "key", "gender": "text", "anchor_age": "key", "anchor_year": "key", "dod": "time"},
        "admissions": _ADMISSIONS,
        "icustays": {**_STAYS, "stay_id": "key"},
        "diagnoses_icd": _CODES_4,
        "procedures_icd": _CODES_4,
        "d_icd_diagnoses": _TITLES_4,
        "d_icd_procedures": _TITLES_4,
        "discharge": _NOTES_4,
        "radiology": _NOTES_4,
    },
}
UNIQUE = {"patients": ("subject_id",), "admissions": ("hadm_id",), "icustays": ("icustay_id", "stay_id")}
NOTE_TABLES = ("noteevents", "discharge", "radiology")


def tables_for(schema: str, task: str, protocol: str, min_notes: int, corpus: bool) -> tuple[list[str], list[str]]:
    """The tables that a build needs, and those that it reads if they are there."""
    required, optional = ["patients", "admissions", "diagnoses_icd"], ["d_icd_diagnoses"]
    if task == "icu":
        required += ["icustays", "procedures_icd"]
        optional += ["d_icd_procedures"]
        notes = ["noteevents", "radiology", *(["discharge"] if protocol == "paper" else [])]
        (required if min_notes else optional).extend(notes)
    else:
        required += ["noteevents", "discharge"]
    if corpus:
        optional += NOTE_TABLES
    known = SCHEMAS[schema]
    return [name for name in known if name in required], [name for name in known if name in {*optional} - {*required}]
