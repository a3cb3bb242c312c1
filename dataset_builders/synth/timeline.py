"""Lays a patient's admissions, stays and death out in time, so that the tables show exactly the outcomes drawn."""

import math
from random import Random

from dataset_builders.synth.illness import draw_conditions, draw_course, draw_family_history
from dataset_builders.synth.outcomes import Fate, dies_in_icu, draw_fate
from dataset_builders.synth.records import HOUR, YEAR, Admission, Patient, Stay
from dataset_builders.synth.schemas import Schema

# Events keep clear of the 30-day line, so that counting in hours or in calendar days gives the same outcome.
WITHIN_WINDOW = 29.5
BEYOND_WINDOW = 31.5

MINOR_SHARE = 0.01
DONOR_SHARE = 0.1  # of deaths in hospital
LATE_RETURN_CHANCE = 0.24
LATE_DEATH_CHANCE = 0.25


def draw_patient(rng: Random, schema: Schema) -> Patient:
    start = rng.uniform(0, 95 * YEAR)
    sex = "M" if rng.random() < 0.56 else "F"
    if rng.random() < schema.newborn_share:
        stay = Stay(start + HOUR, start + _days(rng, 9, 1.1, 0.2, 120))
        birth = Admission(start, stay.end + rng.uniform(0.1, 2), draw_course(rng, "newborn"), [stay])
        return Patient(sex, math.floor(start), [], [birth])
    minor = rng.random() < MINOR_SHARE
    age = rng.uniform(14, 16) if minor else rng.triangular(18.1, 101, 76)
    patient = Patient(sex, math.floor(start - age * YEAR), draw_family_history(rng))
    _live(rng, patient, start, 0.0 if minor else LATE_RETURN_CHANCE, schema.ward_only_share)
    last = patient.admissions[-1]
    if last.died and rng.random() < DONOR_SHARE:
        start = last.end + rng.uniform(0.1, 0.8) * HOUR
        stay = Stay(start + 0.1 * HOUR, start + rng.uniform(0.3, 1))
        patient.admissions.append(Admission(start, stay.end, draw_course(rng, "donor"), [stay], died=True))
    return patient


def _live(rng: Random, patient: Patient, start: float, return_chance: float, ward_only_share: float) -> None:
    """Add admissions from `start` until the patient dies or stops coming back."""
    alive_until = start  # a stay that was drawn to be survived rules out any death before this
    needs_icu, doomed = True, False
    while True:
        admission = Admission(start, start, draw_conditions(rng, patient, start))
        patient.admissions.append(admission)
        if not needs_icu:
            admission.end = start + _days(rng, 4, 0.6, 1, 30)
        elif doomed or dies_in_icu(rng, admission.conditions):
            end = max(start + _days(rng, 3, 1.0, 0.3, 2.5 if doomed else 60), alive_until)
            # The bed is given up some hours after the death.
            admission.stays.append(Stay(start + HOUR, end + rng.choice((0, 1, 3)) * HOUR))
            admission.end, admission.died, patient.death = end, True, end
            return
        else:
            fate = draw_fate(rng, admission.conditions)
            _add_stays(rng, admission, fate)
            first_out, last_out = admission.stays[0].end, admission.stays[-1].end
            if fate.dies_in_hospital:
                admission.end = patient.death = max(admission.end, alive_until)
                admission.died = True
                return
            doomed = fate.dies_in_30_days
            if not doomed:
                alive_until = last_out + BEYOND_WINDOW
            if fate.readmitted:
                latest = admission.end + 3 if doomed else last_out + WITHIN_WINDOW - 1
                start = rng.uniform(admission.end + 1.5, latest)
                continue
            if doomed:
                patient.death = max(rng.uniform(admission.end + 1, first_out + WITHIN_WINDOW), alive_until)
                return
        start = admission.end + BEYOND_WINDOW + _days(rng, 200, 1.1, 1, 6 * YEAR)
        if rng.random() >= return_chance:
            patient.death = start if rng.random() < LATE_DEATH_CHANCE else None
            return
        needs_icu = rng.random() >= ward_only_share


def _add_stays(rng: Random, admission: Admission, fate: Fate) -> None:
    # Before a death all must fit in the first stay's window: three returns of 6 days, 4 on the ward, and a last
    # admission that ends within 5.5 more.
    longest_gap, longest_stay, longest_ward = (2.5, 3.5, 4) if fate.dies_in_30_days else (12, 40, 20)
    time = admission.start + _days(rng, 0.1, 1.2, 0.01, 0.9)
    for number in range(fate.stays):
        if number:
            time += _days(rng, 2.5, 0.6, 1.1, longest_gap)  # over 24 hours, or the two would count as one stay
        stay = Stay(time, time + _days(rng, 2.3, 1.0, 0.4, longest_stay if number else 60), fate.outcomes(number))
        admission.stays.append(stay)
        time = stay.end
    admission.end = time + _days(rng, 3.5, 0.7, 0.3, longest_ward)
    admission.risks = fate.risks


def _days(rng: Random, median: float, spread: float, least: float, most: float) -> float:
    return min(max(median * rng.lognormvariate(0, spread), least), most)
