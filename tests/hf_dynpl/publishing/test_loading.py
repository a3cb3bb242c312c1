"""Every model, by every stock route, gives the probabilities of our own pipeline."""

import json
import subprocess
import sys

import pytest
from transformers import AutoModel, AutoModelForSequenceClassification

import hf_dynpl
from tests import toy
from tests.hf_dynpl.publishing import colleague

# The paper's recipes read one end of a long note. Its two ends differ, so that reading the wrong one shows.
NOTES = [toy.NOTE, "Diabetes [PAD] [SEP] mellitus.", "pressure ulcer. " * 1500 + "septic shock. " * 1500]
PAPER = {"recipe": "paper", "gate_threshold": 0.0}
MODELS = {
    "dynpl": ("dynpl", {}),
    "dynpl-paper": ("dynpl", PAPER | {"max_steps": 30}),
    "extractor": ("dynpl", {"outcomes": "none"}),
    "extractor-paper": ("dynpl", {"outcomes": "none", "recipe": "paper"}),
    "one-outcome": ("dynpl", {"outcomes": "died"}),
    "dynpl-encoder": ("dynpl", {"encoder": "tiny"}),
    **{name: (name, {}) for name in ("pooled-attention", "full-text-attention", "dual-stack", "text-only", "set-only")},
    "pooled-paper": ("pooled-attention", {"recipe": "paper", "warmup_steps": 0}),
}


def assert_same(routes, expected):
    assert len(routes) > 0
    for route, rows in routes.items():
        assert rows == [pytest.approx(row, abs=1e-5) for row in expected], route


@pytest.mark.parametrize("name", MODELS)
def test_with_the_package(name, trained, hub, tmp_path):
    folder = trained(MODELS[name][0], **MODELS[name][1])
    expected = colleague.probabilities(hf_dynpl.pipeline(folder), NOTES)
    assert (expected[0] != expected[2]) == (name != "set-only")
    AutoModel.from_pretrained(folder).push_to_hub("ann/model")
    auto_class = AutoModel if name == "set-only" else AutoModelForSequenceClassification
    auto_class.from_pretrained("ann/model").save_pretrained(tmp_path / "saved")
    for source in (str(folder), "ann/model", str(tmp_path / "saved")):
        assert_same(colleague.stock_routes(source, NOTES), expected)
    assert colleague.probabilities(hf_dynpl.pipeline("ann/model"), NOTES) == expected


@pytest.mark.parametrize(
    "names",
    [["dynpl", "pooled-attention"], pytest.param(list(MODELS), marks=pytest.mark.slow)],
    ids=["families", "all"],
)
def test_without_the_package(names, trained, hub, tmp_path):
    pipes = {name: hf_dynpl.pipeline(trained(MODELS[name][0], **MODELS[name][1])) for name in names}
    for name, pipe in pipes.items():
        pipe.push_to_hub(f"ann/{name}")
    folders = {name: pipe.model.name_or_path for name, pipe in pipes.items()}
    (tmp_path / "job.json").write_text(json.dumps({"hub": hub.url, "folders": folders, "notes": NOTES}))
    command = [sys.executable, "-P", colleague.__file__, "job.json"]
    process = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]

    found = json.loads((tmp_path / "found.json").read_bytes())
    for name, pipe in pipes.items():
        assert "--data-owner-approved" in found[name]["refusal"]
        assert hub.repos[f"ann/again-{name}"].private
        assert len(found[name]["visits"]) == 4
        for visit in found[name]["visits"].values():
            assert_same(visit["routes"], colleague.probabilities(pipe, NOTES))
            assert "Probability" in visit["example"]
    assert len(hub.repos) == 2 * len(names)
