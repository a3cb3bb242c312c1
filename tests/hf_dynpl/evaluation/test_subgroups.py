import numpy as np
import pytest

from hf_dynpl.evaluation.subgroups import Subgroups


def measure(sizes, unknown=slice(0)):
    """Of wards with these numbers of patients, who have twelve rows each."""
    wards = np.repeat(list(sizes), [12 * size for size in sizes.values()])
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(0, 2, len(wards)).astype(float), rng.normal(size=len(wards))
    labels[unknown] = np.nan
    subgroups = Subgroups({"ward": wards}, [f"p{row // 12}" for row in range(len(wards))], np.ones((len(wards), 3)))
    figures = subgroups.of_outcome("died", labels, logits)
    assert subgroups.draws.keys() == {f"subgroups.{key}" for key in figures}
    return {key.removeprefix("died.ward="): row for key, row in figures.items()}, subgroups.left_out


def test_a_group_needs_ten_patients_whose_outcome_is_known():
    assert measure({"a": 10, "b": 10})[1] == {}
    figures, left_out = measure({"a": 10, "b": 10, "c": 9, "d": 1}, unknown=slice(12))
    assert (list(figures), left_out) == (["b"], {"outcomes.died": 3})
    assert measure({"a": 10}, unknown=slice(None)) == ({}, {})


@pytest.mark.parametrize(("small", "withheld"), [({}, False), ({"c": 1}, True), ({"c": 5, "d": 5}, False)])
def test_a_few_patients_sums_do_not_follow_by_subtraction(small, withheld):
    figures, _ = measure({"a": 20, "b": 15} | small)
    assert None not in figures["a"].values()
    missing = {name for name, value in figures["b"].items() if value is None}
    assert missing == ({"positives", "rate", "mean_risk"} if withheld else set())
