"""What a release has stored opens, and means the same, in every later one. Add to `stored/`; never regenerate it."""

import json
from pathlib import Path

import pytest

import hf_dynpl
from tests import toy

FOLDER, SECOND = (Path(__file__).parent / f"stored/format-{version}" for version in (1, 2))


def expected(folder):
    return json.loads((folder / "expected.json").read_text(), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))


EXPECTED = expected(FOLDER)


def test_a_stored_dataset_opens():
    splits = hf_dynpl.load_dataset(FOLDER / "dataset")
    assert {"sizes": {name: len(rows) for name, rows in splits.items()}, "row": splits["test"][0]} == EXPECTED[
        "dataset"
    ]


@pytest.mark.parametrize(
    ("model", "given"), [("dynpl", {}), ("conv-attn", {}), ("pooled-attention", {"support": ["heart"]})]
)
def test_a_stored_model_gives_the_same_result(model, given):
    assert hf_dynpl.pipeline(FOLDER / model)({"text": toy.NOTE, **given}) == EXPECTED[model]


@pytest.mark.parametrize(("model", "given"), [("dynpl", {}), ("pooled-attention", {"support": ["heart"]})])
def test_a_model_with_context_scopes_or_calibration_gives_the_same_result(model, given):
    result = hf_dynpl.pipeline(SECOND / model)({"text": toy.NOTE + " No diabetes mellitus.", **given})
    assert result == expected(SECOND)[model]


def test_a_model_with_standardized_features_gives_the_same_result_on_a_long_list():
    note = "No diabetes mellitus\nRenal failure\nNot eating, septic shock" + " plan continue monitor" * 100
    assert hf_dynpl.pipeline(SECOND / "dynpl-standardized")(note) == expected(SECOND)["dynpl-standardized"]
