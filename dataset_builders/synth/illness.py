"""Which conditions a patient has: a noisy-OR network, in which each cause may bring on its effects."""

from collections.abc import Collection
from random import Random

from dataset_builders.synth.records import Admission, Patient
from dataset_builders.synth.vocabulary import Condition, conditions

NEW_CHRONIC_SHARE = 0.08  # of a chronic condition's usual chance, at each admission after the first
RELAPSE_CHANCE = 0.25


def draw_conditions(rng: Random, patient: Patient, time: float) -> list[Condition]:
    """The conditions of the patient's next admission, the reason for it first."""
    previous = {c.key for c in patient.admissions[-1].conditions} if patient.admissions else set()
    aging = min(patient.age(time) / 66, 1.4) ** 2.5
    other_sex = "male" if patient.sex == "F" else "female"

    def add(course: str, present: dict[str, Condition], share: float, persistence: float) -> dict[str, Condition]:
        present = dict(present)
        for condition in conditions(course):
            chance = 0.0 if other_sex in condition.traits else share * _chance(condition, present, aging)
            if condition.key in previous:
                chance += (1 - chance) * persistence
            if rng.random() < chance:
                present[condition.key] = condition
        return present

    chronic = add("chronic", {}, NEW_CHRONIC_SHARE if previous else 1.0, persistence=1.0)
    reasons: list[Condition] = []
    while not reasons:  # nobody is admitted without a complaint
        present = add("acute", chronic, 1.0, RELAPSE_CHANCE)
        reasons = [condition for condition in present.values() if "symptoms" in condition.phrases]
    reason = rng.choice(reasons)
    return [reason, *(c for c in add("procedure", present, 1.0, persistence=0.0).values() if c is not reason)]


def draw_course(rng: Random, course: str) -> list[Condition]:
    """The conditions of a newborn's or an organ donor's admission."""
    present: dict[str, Condition] = {}
    for condition in conditions(course):
        if rng.random() < _chance(condition, present):
            present[condition.key] = condition
    return list(present.values())


def draw_family_history(rng: Random) -> list[Condition]:
    """Relatives' conditions. They say nothing of the patient's own, so a model that reads them as evidence errs."""
    return rng.sample([c for c in conditions() if "familial" in c.traits], rng.choice((0, 1, 1, 2, 2, 3)))


def draw_ruled_out(rng: Random, admission: Admission) -> list[Condition]:
    """Diagnoses that the patient does not have and the notes deny, the plausible ones more often."""
    present = {condition.key for condition in admission.conditions}
    absent = [c for c in conditions("acute") + conditions("chronic") if c.key not in present]
    return list(dict.fromkeys(rng.choices(absent, [0.02 + _chance(c, present) for c in absent], k=7)))


def _chance(condition: Condition, present: Collection[str], aging: float = 1.0) -> float:
    spared = 1 - condition.rate * (aging if "aging" in condition.traits else 1.0)
    for cause, chance in condition.given.items():
        if cause in present:
            spared *= 1 - chance
    return 1 - spared
