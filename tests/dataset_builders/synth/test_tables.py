import csv
import gzip
import itertools
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from dataset_builders.synth.schemas import SCHEMAS

DEMOS = {"mimic3": "mimic-iii-demo", "mimic4": "mimic-iv-demo"}
WINDOW = timedelta(days=30)


def time(cell):
    return datetime.fromisoformat(cell) if cell else None


def by(rows, column):
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def code(row):
    return row.get("icd_version", "9"), row.get("icd_code") or row["icd9_code"]


def demo_table(real_data, schema, role):
    """The demo's header and rows, or None for a table that the demo lacks."""
    for path in (real_data / DEMOS[schema]).glob(f"{SCHEMAS[schema].tables[role][0]}.csv*"):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
            reader = csv.DictReader(file)
            return reader.fieldnames, list(reader)
    return None


def test_columns_and_titles_are_the_real_ones(real_data, database):
    compared = 0
    for role in SCHEMAS[database.schema].tables:
        if demo := demo_table(real_data, database.schema, role):
            compared += 1
            assert list(database.table(role)[0]) == demo[0]
            if role.endswith("titles"):
                real = {code(row): row for row in demo[1]}
                for row in database.table(role):
                    title = real[code(row)]["long_title"]
                    assert row["long_title"] == title or code(row) == ("10", "F0390")  # retitled since the demo
                    assert row.get("short_title") == real[code(row)].get("short_title")
    assert compared >= 6


def test_the_times_show_exactly_the_outcomes_drawn(database):
    """Outcomes are worked out from the tables alone, by the cohort's rules."""
    admissions = by(database.table("admissions"), "subject_id")
    dod = {row["subject_id"]: time(row["dod"]) for row in database.table("patients")}
    shown = {}
    for subject, rows in by(database.table("stays"), "subject_id").items():
        deaths = []
        for row in (row for row in admissions[subject] if row["hospital_expire_flag"] == "1"):
            midnight = row["dischtime"][:10] == row["deathtime"][:10] and row["dischtime"][11:16] <= "00:01"
            deaths += [time(row["deathtime"]), None if midnight else time(row["dischtime"])]
        death = min(filter(None, deaths), default=None)
        stays = []
        for row in sorted(rows, key=lambda row: row["intime"]):
            start, end, last = time(row["intime"]), time(row["outtime"]), stays[-1] if stays else None
            if last and last["hadm_id"] == row["hadm_id"] and last["end"] and start - last["end"] < timedelta(days=1):
                last["end"] = end
            elif not (death and start and start > death):
                stays.append({**row, "start": start, "end": end})
        for place, stay in enumerate(stays):
            end, later = stay["end"], stays[place + 1 :]
            admission = next(row for row in admissions[subject] if row["hadm_id"] == stay["hadm_id"])
            if end and admission["admission_type"] != "NEWBORN" and not (death and death <= end):
                died_at_home = bool(dod[subject]) and dod[subject].date() - end.date() <= WINDOW
                shown[int(stay.get("stay_id") or stay["icustay_id"])] = {
                    "bounceback": any(other["hadm_id"] == stay["hadm_id"] for other in later),
                    "readmission_30d": any(other["start"] - end <= WINDOW for other in later),
                    "mortality_in_hospital": admission["hospital_expire_flag"] == "1",
                    "mortality_30d": death - end <= WINDOW if death else died_at_home,
                }
    drawn = database.truth.stays()
    assert len(shown) > 0.98 * len(drawn) > 400
    assert shown == {stay_id: drawn[stay_id]["outcomes"] for stay_id in shown}


def test_ids_are_unique_and_out_of_time_order(database):
    admissions, stays = database.table("admissions"), database.table("stays")
    assert len(by(admissions, "hadm_id")) == len(admissions)
    assert len({row.get("stay_id") or row["icustay_id"] for row in stays}) == len(stays)
    assert len({note.note_id for note in database.notes()}) == len(database.notes())
    ids = [
        [int(row["hadm_id"]) for row in sorted(rows, key=lambda row: row["admittime"])]
        for rows in by(admissions, "subject_id").values()
    ]
    assert any(row != sorted(row) for row in ids)


def test_the_oddities_of_both_schemas(database):
    admissions, stays, notes = (database.table(role) for role in ("admissions", "stays", "notes"))
    deaths = {row["hadm_id"]: row for row in admissions if row["deathtime"]}
    left_icu = {row["hadm_id"]: row["outtime"] for row in stays}
    titled, codes = ({code(row) for row in database.table(role)} for role in ("dx_titles", "dx"))
    assert 0.05 < sum(not row["hadm_id"] for row in notes) / len(notes) < 0.3
    assert any(not row["storetime"] for row in notes)
    assert any(not row["text"] for row in notes)
    assert any(row["charttime"] < left_icu.get(row["hadm_id"], "") < row["storetime"] for row in notes)
    assert any(not row["outtime"] or not row["intime"] for row in stays)
    assert any(row["deathtime"] <= left_icu[hadm_id] for hadm_id, row in deaths.items())
    assert any(row["dischtime"][11:16] <= "00:01" < row["deathtime"][11:16] for row in deaths.values())
    assert ["organ_donation"] in database.truth.admissions().values()
    assert ("9", "0389") in codes
    assert {("9", "5185"), ("9", "2765"), ("9", "7070")} >= codes - titled != set()
    assert ("9", "311") in codes & {code(row) for row in database.table("pr")}


def test_the_oddities_of_mimic3(mimic3):
    born = {row["subject_id"]: time(row["dob"]) for row in mimic3.table("patients")}
    ages = {time(row["admittime"]).year - born[row["subject_id"]].year for row in mimic3.table("admissions")}
    assert {0, 300} <= ages
    assert ages & set(range(1, 18))
    notes = mimic3.table("notes")
    assert {"Physician ", "Nursing/other", "Radiology", "Discharge summary", "ECG"} <= set(by(notes, "category"))
    assert any(row["iserror"] == "1" for row in notes)
    assert all(not row["charttime"] for row in notes if row["category"] == "ECG")
    summaries = by(notes, "category")["Discharge summary"]
    assert set(by(summaries, "description")) == {"Report", "Addendum"}
    assert len(by(summaries, "text")) < len(summaries)


def test_the_oddities_of_mimic4(mimic4):
    assert set(by(mimic4.table("dx"), "icd_version")) == set(by(mimic4.table("pr"), "icd_version")) == {"9", "10"}
    assert set(by(mimic4.table("discharge"), "note_type")) == {"DS", "AD"}
    assert set(by(mimic4.table("notes"), "note_type")) == {"RR", "AR"}
    assert max(int(row["anchor_age"]) for row in mimic4.table("patients")) == 91
    rows = [row for row in mimic4.table("stays") if row["intime"] and row["outtime"]]
    gaps = [time(b["intime"]) - time(a["outtime"]) for a, b in itertools.pairwise(rows) if a["hadm_id"] == b["hadm_id"]]
    assert timedelta(0) < min(gaps) < timedelta(days=1) < max(gaps)


def test_mimic3_scales_to_the_real_size(mimic3):
    scale = 46_520 / len(mimic3.table("patients"))
    assert len(mimic3.notes()) * scale == pytest.approx(2.08e6, rel=0.15)
    assert sum(len(note.text) for note in mimic3.notes()) * scale == pytest.approx(4e9, rel=0.15)
