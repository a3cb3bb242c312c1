import csv
import json
import logging
import stat

import pytest
import torch
from safetensors.torch import load_file

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.training.run import train
from tests import toy


@pytest.fixture
def fit(toy_dataset, tmp_path):
    def run(name="model", **options):
        return train(**{"dataset": str(toy_dataset), "output_dir": str(tmp_path / name)} | toy.QUICK | options)

    return run


def weights(folder):
    return load_file(folder / "model.safetensors")


def figures(folder, dataset):
    pipe = hf_dynpl.pipeline(folder)
    return evaluate_model(pipe.model, pipe.tokenizer, dataset)


def test_the_default_recipe_learns_and_leaves_only_the_model(toy_model, toy_dataset):
    metrics = figures(toy_model, toy_dataset)
    assert metrics["problems"]["macro_auprc"] > 0.98
    assert all(outcome["auroc"] > 0.75 for outcome in metrics["outcomes"].values())
    assert metrics["outcomes"]["returned"]["known"] < metrics["outcomes"]["died"]["known"] == metrics["rows"]
    assert {file.suffix for file in toy_model.iterdir()} <= {".json", ".py", ".safetensors", ".md"}
    assert str(toy_dataset) not in (toy_model / "config.json").read_text()


def test_the_paper_recipe_opens_the_gate_stops_early_and_cuts_notes(fit, toy_dataset, caplog):
    with caplog.at_level(logging.INFO, "hf_dynpl"):
        folder = fit(recipe="paper", outcomes="died", num_train_epochs=60, patience=2)
    epochs = [line for line in caplog.messages if line.startswith("Epoch")]
    assert "best so far" not in epochs[0]
    assert "best so far" in epochs[-3]
    assert len(epochs) < 60
    config = json.loads((folder / "config.json").read_text())
    assert (config["max_tokens"], config["freeze_embeddings"], config["outcomes"]) == (8000, True, ["died"])
    assert f"died_auroc {config['provenance']['validation']['died_auroc']:.3f}" in epochs[-3]
    assert figures(folder, toy_dataset)["outcomes"]["died"]["auroc"] > 0.75
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_gate_that_never_opens_is_an_error_and_trains_no_outcome(fit, tmp_path):
    with pytest.raises(ValueError, match="never reached the gate"):
        fit("cleared", recipe="paper", gate_threshold=1.1, max_steps=1)
    assert not list((tmp_path / "cleared").iterdir())
    with pytest.raises(ValueError, match="never reached the gate"):
        fit(recipe="paper", gate_threshold=1.1, num_train_epochs=2, keep_checkpoints=True)
    folder = tmp_path / "model"
    assert not (folder / "config.json").exists()
    first, last = weights(folder / ".unfinished/initial"), weights(next(folder.glob("checkpoint-*")))
    assert torch.equal(first["outcome_layer.weight"], last["outcome_layer.weight"])
    assert not torch.equal(first["extractor.queries.weight"], last["extractor.queries.weight"])


def test_a_frozen_extractor_is_the_one_trained_without_outcomes(fit, toy_dataset):
    still = {"model_config": '{"score_dropout": 0}', "num_train_epochs": 4}
    alone, frozen = fit("alone", outcomes="none", **still), fit("frozen", freeze_extractor=True, **still)
    for name, tensor in weights(alone).items():
        if name.startswith("extractor"):
            torch.testing.assert_close(weights(frozen)[name], tensor)
    assert figures(frozen, toy_dataset)["outcomes"]["died"]["auroc"] > 0.75
    assert hf_dynpl.pipeline(alone)(toy.NOTE)["risks"] == {}


def test_nothing_of_a_test_patient_reaches_the_model(fit, toy_dataset, tmp_path):
    test_patients = set(hf_dynpl.load_dataset(toy_dataset, fold=2)["test"]["patient_id"])
    with toy.write_table(tmp_path / "toy.csv").open(newline="") as stream:
        rows = [
            [*row[:2], "zebra stable shock", "zebra", 1, 1] if row[1] in test_patients else row
            for row in csv.reader(stream)
        ]
    with (tmp_path / "toy.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    TableBuilder.build(tmp_path / "changed", path=tmp_path / "toy.csv", outcome_columns=["died", "returned"])
    first = fit("first", fold=2, num_train_epochs=1)
    second = fit("second", fold=2, num_train_epochs=1, dataset=str(tmp_path / "changed"))
    for file in ("model.safetensors", "tokenizer.json"):
        assert (first / file).read_bytes() == (second / file).read_bytes()
    assert figures(first, toy_dataset)["fold"] == 2


def test_a_loss_that_is_not_finite_stops_training(fit):
    with pytest.raises(ValueError, match="not a finite number"):
        fit(learning_rate=1e30)


def test_a_finished_model_and_a_users_files_are_never_replaced_unasked(fit, tmp_path):
    before = weights(fit(max_steps=1))["extractor.queries.weight"].clone()
    with pytest.raises(FileExistsError, match="--overwrite"):
        fit(max_steps=3)
    assert not torch.equal(weights(fit(max_steps=3, overwrite=True))["extractor.queries.weight"], before)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("mine")
    with pytest.raises(FileExistsError, match=r"README\.md"):
        fit("mine", overwrite=True)
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["mine"]
