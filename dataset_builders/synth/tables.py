"""Writes a patient's records as MIMIC rows, with the quirks of the real tables."""

import math
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from random import Random

from dataset_builders.synth.charting import UNDATED_KINDS, UNSTORED_KINDS, Note
from dataset_builders.synth.coding import draw_codes, title_rows
from dataset_builders.synth.records import HOUR, YEAR, Admission, Patient, Stay, timestamp, year
from dataset_builders.synth.schemas import Schema
from dataset_builders.synth.truth import TruthWriter
from dataset_builders.synth.vocabulary import read_data
from dataset_builders.synth.writer import TableWriter

MIDNIGHT_DISCHARGE_CHANCE = 0.08  # of deaths
NO_DEATHTIME_CHANCE = 0.03
MISSING_TIME_CHANCE = 0.008  # of stays
UNLINKED_NOTE_CHANCE = 0.01
UNTIMED_NOTE_CHANCE = 0.01
_ID_STRIDE = 6_180_339  # shares no factor with a power of ten, so ids are unique but out of time order


class Tables:
    def __init__(self, folder: Path, schema: Schema, rng: Random, stack: ExitStack) -> None:
        self.writers = {
            role: TableWriter(folder / f"{path}.csv.gz", header, stack)
            for role, (path, header) in schema.tables.items()
        }
        self._schema, self._rng, self._truth = schema, rng, TruthWriter(folder, stack)
        self._is_mimic3 = schema.name == "mimic3"
        self._values = read_data("values")[schema.name]
        self._admission_numbers, self._stay_numbers = count(1), count(1)
        for kind in ("dx", "pr"):
            for version in schema.icd_versions:
                for row in title_rows(kind, version):
                    self.writers[f"{kind}_titles"].write(row)

    def write(self, number: int, patient: Patient, notes: list[Note]) -> None:
        subject_id = self._schema.first_ids[0] + number
        self._write_patient(subject_id, patient)
        traits = self._pick("patient")
        # The hospital changed to ICD-10 once, so a patient may cross over but never back.
        versions = sorted(10 if self._rng.random() < self._schema.icd10_share else 9 for _ in patient.admissions)
        hadm_ids = []
        for admission, version in zip(patient.admissions, versions, strict=True):
            hadm_ids.append(self._id(1, next(self._admission_numbers)))
            keys: dict[str, object] = {"subject_id": subject_id, "hadm_id": hadm_ids[-1]}
            self._write_admission(keys | traits, admission)
            self._write_codes(keys, admission, version)
            first_stay = patient.admissions[0].stays[0]
            stay_ids = [self._write_stay(keys, stay, is_first=stay is first_stay) for stay in admission.stays]
            self._truth.add_admission(subject_id, hadm_ids[-1], version, admission, stay_ids)
        self._write_notes(subject_id, hadm_ids, notes)

    def _id(self, which: int, number: int) -> int:
        first, (laps, place) = self._schema.first_ids[which], divmod(number, self._schema.id_range)
        return first + place * _ID_STRIDE % self._schema.id_range + laps * 10 * self._schema.id_range

    def _pick(self, group: str) -> dict[str, object]:
        return {column: self._rng.choice(values) for column, values in self._values[group].items()}

    def _write_patient(self, subject_id: int, patient: Patient) -> None:
        first = patient.admissions[0].start
        age = patient.age(first)
        birth = first - 300 * YEAR if age > 89 else patient.birth
        dod = None if patient.death is None else self._date(patient.death)
        in_hospital = patient.admissions[-1].died
        row = self._pick("registry") | {"subject_id": subject_id, "gender": patient.sex, "dob": self._date(birth)}
        row |= {"dod": dod, "dod_hosp": dod if in_hospital else None, "dod_ssn": None if in_hospital else dod}
        row |= {"expire_flag": int(dod is not None), "anchor_age": 91 if age > 89 else age, "anchor_year": year(first)}
        self.writers["patients"].write(row)

    def _date(self, time: float) -> str:
        return timestamp(math.floor(time))[: None if self._is_mimic3 else 10]

    def _write_admission(self, row: dict[str, object], admission: Admission) -> None:
        rng = self._rng
        row |= self._pick("admission")
        row |= {"admittime": timestamp(admission.start), "dischtime": timestamp(admission.end), "deathtime": None}
        row |= {"hospital_expire_flag": int(admission.died), "has_chartevents_data": int(bool(admission.stays))}
        row |= {"diagnosis": admission.conditions[0].phrases["names"][0].upper(), "edregtime": None, "edouttime": None}
        row |= {"admit_provider_id": f"P{rng.randrange(16**5):05X}"}
        if admission.course == "newborn":
            row |= self._pick("newborn")
        elif "EMERGENCY" in str(row["admission_location"]):
            row["edregtime"] = timestamp(admission.start - rng.uniform(1, 8) * HOUR)
            row["edouttime"] = timestamp(admission.start + HOUR / 4)
        if admission.died:
            row |= self._pick("death") | {"deathtime": timestamp(admission.end)}
            midnight, quirk = math.floor(admission.end), rng.random()
            if quirk < MIDNIGHT_DISCHARGE_CHANCE and midnight > admission.start:
                row["dischtime"] = timestamp(midnight + rng.choice((0, 1.5 / 1440)))
            elif quirk > 1 - NO_DEATHTIME_CHANCE:
                row["deathtime"] = None
        self.writers["admissions"].write(row)

    def _write_codes(self, keys: dict[str, object], admission: Admission, version: int) -> None:
        for kind, codes in draw_codes(self._rng, admission.conditions, version).items():
            for place, code in enumerate(codes, 1):
                day = self._date(self._rng.uniform(admission.start, admission.end))
                row = {"seq_num": place, "icd_code": code, "icd_version": version, "chartdate": day}
                self.writers[kind].write(keys | row)

    def _write_stay(self, keys: dict[str, object], stay: Stay, is_first: bool) -> int:
        """Write the stay's rows, and return the first one's id."""
        rng = self._rng
        parts: list[tuple[float | None, float | None]] = [(stay.start, stay.end)]
        if rng.random() < MISSING_TIME_CHANCE:
            # A return to the ICU keeps its INTIME: without it the tables could not show the earlier stay's outcome.
            parts = [(None, stay.end) if is_first and rng.random() < 0.5 else (stay.start, None)]
        elif stay.end - stay.start > 1 and rng.random() < self._schema.split_stay_share:
            to_theatre = rng.uniform(stay.start + 0.1, stay.end - 0.5)
            parts = [(stay.start, to_theatre), (to_theatre + rng.uniform(2, 9) * HOUR, stay.end)]
        stay_ids = [self._id(2, next(self._stay_numbers)) for _ in parts]
        for stay_id, (start, end) in zip(stay_ids, parts, strict=True):
            row = keys | self._pick("stay") | {"stay_id": stay_id}
            row |= {"last_careunit": row["first_careunit"], "last_wardid": row.get("first_wardid")}
            row["intime"], row["outtime"] = (None if time is None else timestamp(time) for time in (start, end))
            row["los"] = None if start is None or end is None else round(end - start, 4)
            self.writers["stays"].write(row)
        return stay_ids[0]

    def _write_notes(self, subject_id: int, hadm_ids: list[int], notes: list[Note]) -> None:
        random, labels = self._rng.random, self._values["notes"]
        sequence: Counter[str] = Counter()
        for note in notes:
            unlinked = note.kind != "discharge" and random() < UNLINKED_NOTE_CHANCE
            hadm_id = None if unlinked or note.admission is None else hadm_ids[note.admission]
            charted, stored = timestamp(note.charted), timestamp(note.stored)
            untimed = random() < UNTIMED_NOTE_CHANCE
            row: dict[str, object] = {"subject_id": subject_id, "hadm_id": hadm_id, "text": note.text}
            writer = self.writers.get(note.kind) or self.writers["notes"]
            if self._is_mimic3:
                note_id = str(writer.rows + 1)
                category, description = labels[note.kind]
                unstored = untimed or note.kind in UNSTORED_KINDS
                row["category"], row["description"] = category, "Addendum" if note.addendum else description
                row["chartdate"], row["charttime"] = charted[:10], None if note.kind in UNDATED_KINDS else charted
                row["storetime"], row["cgid"] = (None, None) if unstored else (stored, 14_000 + int(random() * 7_000))
                row["iserror"] = 1 if note.error else None
            else:
                sequence[note.kind] += 1
                note_type = labels[note.kind][note.addendum]
                note_id = f"{subject_id}-{note_type}-{sequence[note.kind]}"
                row |= {"note_id": note_id, "note_type": note_type, "note_seq": sequence[note.kind]}
                row |= {"charttime": charted, "storetime": None if untimed else stored}
            writer.write(row)
            self._truth.add_note(note_id, hadm_id, note.spans)
