"""What a release has stored opens, and means the same, in every later one. Add to `stored/`; never regenerate it."""

import json
from pathlib import Path

import pytest

import hf_dynpl
from tests import toy

FOLDER = Path(__file__).parent / "stored/format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))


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
