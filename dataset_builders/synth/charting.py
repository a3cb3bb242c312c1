"""Which notes are written about a patient, and when."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from dataset_builders.synth.composer import Case, Composer, Span
from dataset_builders.synth.records import HOUR, Admission, Patient
from dataset_builders.synth.schemas import Schema

NEWBORN_NOTES = {"neonatal": 5.0}
UNDATED_KINDS = ("ecg", "echo", "discharge")  # MIMIC-III has only their day
UNSTORED_KINDS = (*UNDATED_KINDS, "radiology")
STUDIES = {"neuro": "head_ct", "gut": "abdomen_ct", "renal": "abdomen_ct"}  # any other system gets a chest film

LATE_ENTRY_CHANCE = 0.03
ERROR_CHANCE = 0.004
EMPTY_CHANCE = 0.001
NO_SUMMARY_CHANCE = 0.03
BRIEF_SUMMARY_CHANCE = 0.03
ADDENDUM_CHANCE = {"discharge": 0.08, "radiology": 0.02}
REPEAT_CHANCE = 0.02


@dataclass(slots=True)
class Note:
    kind: str
    admission: int | None  # its place among the patient's admissions
    charted: float
    stored: float
    text: str
    spans: list[Span]
    addendum: bool = False
    error: bool = False


class Charting:
    def __init__(self, rng: Random, schema: Schema) -> None:
        self._rng, self._schema = rng, schema
        self._composer = Composer(rng, schema.blank)

    def notes(self, patient: Patient) -> list[Note]:
        notes: list[Note] = []
        home_since = -math.inf
        for number, admission in enumerate(patient.admissions):
            case = self._composer.case(patient, admission)
            for start, end, counts in self._periods(admission):
                notes += self._period(counts, start, end, number, case)
            notes += self._summaries(admission, number, case)
            if admission.course == "acute":
                clinic = self._composer.case(patient, admission, on_ward=False)
                start = max(home_since, admission.start - 400)
                notes += self._period(self._schema.clinic_notes, start, admission.start - 1, None, clinic)
            home_since = admission.end
        self._rng.shuffle(notes)  # row ids say nothing about time
        return notes

    def _periods(self, admission: Admission) -> Iterator[tuple[float, float, dict[str, float]]]:
        """Each stretch of the admission, in an ICU or on a ward, with the number of notes expected of each kind."""
        schema, newborn = self._schema, admission.course == "newborn"
        on_ward_since = admission.start
        for stay in [*admission.stays, None]:
            until = stay.start if stay else admission.end
            if not newborn:
                yield on_ward_since, until, _scaled(schema.ward_notes, until - on_ward_since)
            if stay:
                days = (stay.end - stay.start + schema.least_icu_days) * self._rng.lognormvariate(0, 0.4)
                yield stay.start, stay.end, _scaled(NEWBORN_NOTES if newborn else schema.icu_notes, days)
                on_ward_since = stay.end

    def _period(
        self, counts: dict[str, float], start: float, end: float, admission: int | None, case: Case
    ) -> Iterator[Note]:
        rng, random = self._rng, self._rng.random
        for kind, expected in counts.items():
            for _ in range(int(expected + random())):
                layout = kind
                if kind == "radiology":
                    problems = case.groups["acute"] or case.groups["chronic"]
                    layout = STUDIES.get(rng.choice(problems).system, "chest_film") if problems else "chest_film"
                charted = start + (end - start) * random()
                stored = charted + random() * (48 if random() < LATE_ENTRY_CHANCE else 3) * HOUR
                text, spans = ("", []) if random() < EMPTY_CHANCE else self._composer.compose(layout, case)
                yield from self._with_addendum(Note(kind, admission, charted, stored, text, spans), case)

    def _summaries(self, admission: Admission, number: int, case: Case) -> Iterator[Note]:
        rng = self._rng
        if rng.random() < NO_SUMMARY_CHANCE:
            return
        brief = admission.course != "acute" or rng.random() < BRIEF_SUMMARY_CHANCE
        text, spans = self._composer.compose("brief_discharge" if brief else "discharge", case)
        note = Note("discharge", number, math.floor(admission.end), admission.end + rng.uniform(0, 3), text, spans)
        yield from self._with_addendum(note, case)
        if rng.random() < REPEAT_CHANCE:
            yield replace(note, error=False)

    def _with_addendum(self, note: Note, case: Case) -> Iterator[Note]:
        note.error = self._rng.random() < ERROR_CHANCE
        yield note
        if note.kind in ADDENDUM_CHANCE and self._rng.random() < ADDENDUM_CHANCE[note.kind]:
            text, spans = self._composer.compose(f"{note.kind}_addendum", case)
            yield Note(note.kind, note.admission, note.charted, note.stored + HOUR, text, spans, addendum=True)


def _scaled(rates: dict[str, float], days: float) -> dict[str, float]:
    return {kind: rate * days for kind, rate in rates.items()}
