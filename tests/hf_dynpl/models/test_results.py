"""Results are plain data that a notebook and a terminal show as tables."""

import copy
import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

import hf_dynpl
from hf_dynpl.models import wording
from tests import toy

STORED = Path(__file__).parents[2] / "stored/format-1"


@pytest.mark.parametrize("model", ["dynpl", "conv-attn", "pooled-attention"])
def test_a_result_is_plain_data_with_a_display(model):
    pipe = hf_dynpl.pipeline(STORED / model)
    one = pipe(toy.NOTE)
    figure = wording.percent(one["risks"]["died"] if isinstance(one, dict) else one[0]["probability"])
    for result in (one, pipe([toy.NOTE, toy.NOTE])):
        plain = json.loads(json.dumps(result))
        assert result == plain == pickle.loads(pickle.dumps(result)) == copy.deepcopy(result)
        assert repr(result) == repr(plain)
        assert plain == yaml.safe_load(yaml.safe_dump(result)) == yaml.safe_load(yaml.dump(result))
        assert model == "pooled-attention" or b"hf_dynpl" not in pickle.dumps(result)
        for display in (str(result), result._repr_html_()):
            assert figure in display
            assert "research software" in display


def test_a_notes_text_drives_neither_a_notebook_nor_a_terminal(toy_model, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    result = hf_dynpl.pipeline(toy_model)(toy.NOTE)
    result["problems"][0] |= {"name": "<img src=x> " * 12, "evidence": [{"text": "\x1b[2J<script>\r\n\u202e"}]}
    assert "<img" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()
    assert all(line.isprintable() and len(line) <= 80 for line in str(result).split("\n"))
    assert "the usual" in str(result)
    del result["risks"]
    assert (str(result), result._repr_html_()) == (repr(result), None)


@pytest.mark.parametrize(
    ("provenance", "extra"),
    [
        ({}, []),
        ({"access": "open", "data_access": "open"}, []),
        ({"access": "private", "data_access": "synthetic", "parent": {}}, [wording.SYNTHETIC_NOTICE]),
        ({"access": "open", "parent": {"parent": {"access": "synthetic"}}}, [wording.SYNTHETIC_PARENT_NOTICE]),
    ],
)
def test_notices_tell_of_synthetic_data_in_any_ancestor(provenance, extra):
    assert wording.notices(SimpleNamespace(provenance=provenance)) == [wording.RESEARCH_NOTICE, *extra]


def test_a_users_own_outcome_does_not_borrow_the_icus_meaning():
    own = SimpleNamespace(provenance={"source": "table"})
    assert wording.outcome_title("readmission_30d", own) == "Readmission 30d"
