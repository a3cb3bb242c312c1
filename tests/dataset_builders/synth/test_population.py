"""The patients behind the tables, drawn without notes so that there can be thousands."""

import itertools
from random import Random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from dataset_builders.synth.coding import draw_codes
from dataset_builders.synth.schemas import MIMIC3
from dataset_builders.synth.timeline import draw_patient
from dataset_builders.synth.vocabulary import conditions, risk_models

PAPER_EVENTS = {"bounceback": 3413, "readmission_30d": 5674, "mortality_in_hospital": 1898, "mortality_30d": 3761}
PAPER_STAYS = 45_260


@pytest.fixture(scope="module")
def patients():
    rng = Random(0)
    return [draw_patient(rng, MIMIC3) for _ in range(5000)]


@pytest.fixture(scope="module")
def stays(patients):
    return [(a, stay) for patient in patients for a in patient.admissions for stay in a.stays if stay.outcomes]


def keys(admission, course=None):
    return {condition.key for condition in admission.conditions if course in (None, condition.course)}


def test_causes_come_before_their_effects_and_codes_are_not_shared():
    seen = set()
    for condition in conditions():
        assert set(condition.given) <= seen, condition.key
        seen.add(condition.key)
    assert len(seen) == len({c.label(9) for c in conditions()}) == len({c.label(10) for c in conditions()}) >= 60


@pytest.mark.parametrize(
    ("narrow", "wide"), [("bounceback", "readmission_30d"), ("mortality_in_hospital", "mortality_30d")]
)
def test_the_wider_outcome_is_never_the_less_likely(narrow, wide):
    narrow, wide = risk_models()[narrow], risk_models()[wide]
    assert wide.intercept > narrow.intercept
    assert all(wide.weights.get(c.key, 0) >= narrow.weights.get(c.key, 0) for c in conditions())


@pytest.mark.parametrize("outcome", PAPER_EVENTS)
def test_outcomes_follow_their_risks_at_about_the_papers_rates(stays, outcome):
    drawn = np.array([stay.outcomes[outcome] for _, stay in stays])
    risks = np.array([admission.risks[outcome] for admission, _ in stays])
    assert risks.mean() == pytest.approx(PAPER_EVENTS[outcome] / PAPER_STAYS, rel=0.2)
    for band in (risks < 0.1, risks >= 0.1):
        assert drawn[band].mean() == pytest.approx(risks[band].mean(), rel=0.25)


@pytest.mark.parametrize("outcome", PAPER_EVENTS)
def test_the_strongest_factors_are_recovered_from_imperfect_codes(stays, outcome):
    rng, sample = Random(0), stays[:4000]
    coded = [draw_codes(rng, admission.conditions, 9) for admission, _ in sample]
    features = [[c.codes[9] in codes[c.code_kind] for c in conditions()] for codes in coded]
    fit = LogisticRegression(C=0.3).fit(features, [stay.outcomes[outcome] for _, stay in sample])
    found = {c.key: weight for c, weight in zip(conditions(), fit.coef_[0], strict=True)}
    planted = risk_models()[outcome].weights
    strongest = sorted(planted, key=lambda key: -abs(planted[key]))[:10]
    assert len(set(strongest) & set(sorted(found, key=lambda key: -abs(found[key]))[:15])) >= 8
    assert all(found[key] * planted[key] > 0 for key in strongest)


@pytest.mark.parametrize(
    ("cause", "effect"),
    [("cirrhosis", "ascites"), ("sepsis", "septic_shock"), ("end_stage_renal_disease", "hemodialysis")],
)
def test_conditions_go_together(stays, cause, effect):
    present = [keys(admission) for admission, _ in stays]
    exposed, spared = (np.mean([effect in p for p in present if (cause in p) == side]) for side in (True, False))
    assert exposed > 5 * spared


def test_chronic_conditions_persist_and_respect_sex(patients):
    returns = 0
    for patient in patients:
        ordinary = [admission for admission in patient.admissions if admission.course == "acute"]
        for earlier, later in itertools.pairwise(ordinary):
            returns += 1
            assert earlier.end < later.start
            assert keys(earlier, "chronic") <= keys(later)
        assert patient.sex == "M" or "prostatic_hyperplasia" not in keys(patient.admissions[-1])
    assert returns > 1000


def test_codes_are_specific_but_not_sensitive(stays):
    rng, true, coded, both = Random(0), 0, 0, 0
    for admission, _ in stays:
        truth = {c.codes[9] for c in admission.conditions if c.code_kind == "dx"}
        codes = set(draw_codes(rng, admission.conditions, 9)["dx"])
        true, coded, both = true + len(truth), coded + len(codes), both + len(truth & codes)
    assert 0.85 < both / true < both / coded < 0.98
