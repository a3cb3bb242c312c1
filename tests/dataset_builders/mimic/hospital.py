"""A made-up hospital that writes itself in either schema. Times are hours from the start of 2150."""

import csv
import gzip
import random
from collections import defaultdict
from datetime import datetime, timedelta

from dataset_builders import MimicBuilder
from dataset_builders.mimic.schemas import SCHEMAS
from tests.dataset_builders.helpers import rows_by_id

DAY = 24
MINUTE = 1 / 60


def at(hours):
    return None if hours is None else datetime(2150, 1, 1) + timedelta(minutes=round(hours * 60))


class Hospital:
    """Rows hold the columns of both schemas; `write` picks those of one."""

    def __init__(self, schema="mimic3"):
        self.schema, self.tables, self.subject_of = schema, defaultdict(list), {}

    def patient(self, subject, age=60, dod=None):
        born = datetime(2150 - age, 1, 1)
        row = {"subject_id": subject, "gender": "F", "dob": born, "anchor_age": age, "anchor_year": 2150}
        self.tables["patients"].append({**row, "dod": dod if dod is None else at(dod).date()})

    def admission(self, subject, hadm, start=0, end=500, died=None, expired=None, kind="EMERGENCY", codes=()):
        self.subject_of[hadm] = subject
        times = {"admittime": at(start), "dischtime": at(end), "deathtime": at(died)}
        flag = int(died is not None if expired is None else expired)
        row = {"subject_id": subject, "hadm_id": hadm, "admission_type": kind, "hospital_expire_flag": flag}
        self.tables["admissions"].append({**row, **times})
        for code in codes:
            self.code(hadm, code)

    def code(self, hadm, code, table="diagnoses_icd", version=9):
        row = {"hadm_id": hadm, "seq_num": len(self.tables[table]), "icd9_code": code, "icd_code": code}
        self.tables[table].append({**row, "icd_version": version})

    def stay(self, hadm, stay, start=0, end=60):
        ids = {"subject_id": self.subject_of[hadm], "hadm_id": hadm, "icustay_id": stay, "stay_id": stay}
        self.tables["icustays"].append({**ids, "intime": at(start), "outtime": at(end)})

    def case(self, number, age=60, dod=None, **admission):
        """A patient with one admission and one stay, from hour 0 to hour 60, all with this id."""
        self.patient(number, age, dod)
        self.admission(number, number, **admission)
        self.stay(number, number)

    def note(self, hadm, text, charted=1, stored=2, *, summary=False, addendum=False, **columns):
        number = sum(len(self.tables[table]) for table in ("noteevents", "discharge", "radiology")) + 1
        table = "noteevents" if self.schema == "mimic3" else "discharge" if summary else "radiology"
        row = {
            **{"subject_id": self.subject_of.get(hadm), "hadm_id": hadm, "text": text},
            **{"chartdate": at(charted).date(), "charttime": at(charted), "storetime": at(stored)},
            **{"row_id": number, "note_seq": number, "note_id": f"n-{number}"},
            "category": "Discharge summary " if summary else "Nursing ",
            "description": "Addendum" if addendum else "Report",
            "note_type": (("RR", "AR"), ("DS", "AD"))[summary][addendum],
        }
        self.tables[table].append({**row, **columns})

    def write(self, folder, shuffle=None):
        folder.mkdir(exist_ok=True)
        for table, columns in SCHEMAS[self.schema].items():
            rows = [[row.get(column) for column in columns] for row in self.tables[table]]
            if shuffle is not None:
                random.Random(shuffle).shuffle(rows)
            spell = str.upper if self.schema == "mimic3" else str.lower
            with gzip.open(folder / f"{spell(table)}.csv.gz", "wt", encoding="utf-8", newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows([list(map(spell, columns)), *rows])
        return folder

    def build(self, folder, shuffle=None, **options):
        """The manifest, and the rows by id."""
        raw = self.write(folder / "raw", shuffle)
        manifest = MimicBuilder.build(folder / "out", paths=[raw], schema=self.schema, **options)
        return manifest, rows_by_id(folder / "out")


def random_hospital(schema, seed, patients=60):
    """Times fall on a coarse grid, so that ties and exact boundaries are common."""
    rng, hospital = random.Random(seed), Hospital(schema)
    for subject in range(1, patients + 1):
        hospital.patient(subject, rng.choice([10, 40, 70, 91]))
        for visit in range(rng.randint(1, 3)):
            hadm, start = subject * 10 + visit, visit * 30 * DAY
            hospital.admission(subject, hadm, start, start + 300, codes=rng.sample(["4019", "0389", "4280"], 2))
            for stay in range(rng.randint(1, 2)):
                hospital.stay(hadm, hadm * 10 + stay, start + stay * 96, start + stay * 96 + rng.choice([48, 60, 84]))
            hospital.note(hadm, f"HPI: cough {hadm}\nHospital course: better", start + 300, None, summary=True)
            for number in range(rng.randint(2, 10)):
                charted = start + 12 * rng.randrange(14)
                stored = rng.choice([None, charted, charted + 12, charted + 48])
                hospital.note(hadm, f'note {hadm}-{number}, "quoted"\nnext line', charted, stored)
    return hospital
