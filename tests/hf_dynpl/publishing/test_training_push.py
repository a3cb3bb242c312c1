"""`--push-to-hub`, and what the docs say of the stock Trainer's own push."""

import json
import shutil
import zipfile

import pytest
from transformers import AutoModel, Trainer, TrainingArguments

import hf_dynpl
from hf_dynpl.training import run
from tests import toy
from tests.stand_in_hub import READ_TOKEN, TOKEN, Repo


@pytest.fixture
def output(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def train(cli, toy_dataset, output):
    quick = toy.flags(toy.QUICK | {"num_train_epochs": 2})
    return lambda *flags, dataset=toy_dataset: cli(
        "train", *quick, "--dataset", dataset, "--output-dir", output, *flags
    )


@pytest.fixture
def open_dataset(toy_dataset, tmp_path, edit_json):
    dataset = shutil.copytree(toy_dataset, tmp_path / "open")
    edit_json(dataset / "manifest.json", access="open")
    return dataset


def test_only_the_finished_model_goes_up_and_the_token_is_kept_nowhere(train, hub, output, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    output.mkdir()
    (output / "predictions.csv").write_text("Zebulon Quartermaine")
    result = train("--push-to-hub", "--hub-token", TOKEN, "--keep-checkpoints")
    assert result.status == 0
    assert hub.commits == ["ann/run"]
    assert hub.repos["ann/run"].private
    assert hub.repos["ann/run"].files["model.safetensors"] == (output / "model.safetensors").read_bytes()
    assert not hub.saw("Zebulon")
    assert not hub.saw(TOKEN)
    assert zipfile.is_zipfile(next(output.glob("checkpoint-*/training_args.bin")))
    assert not any(TOKEN.encode() in file.read_bytes() for file in output.rglob("*") if file.is_file())
    assert TOKEN not in result.out + result.err
    assert hf_dynpl.pipeline("ann/run", token=TOKEN)(toy.NOTE) == hf_dynpl.pipeline(output)(toy.NOTE)


def test_open_data_can_go_public_from_a_yaml_file(cli, hub, open_dataset, output, tmp_path):
    options = {"dataset": str(open_dataset), "output_dir": str(output), **toy.QUICK, "num_train_epochs": 1}
    options |= {"push_to_hub": True, "public": True, "hub_model_id": "lab/model", "hub_revision": "v1"}
    (tmp_path / "run.yaml").write_text(json.dumps(options))
    assert cli("train", tmp_path / "run.yaml").status == 0
    assert not hub.repos["lab/model"].private
    assert "model.safetensors" in hub.repos["lab/model"].at("v1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--public"], "--data-owner-approved"),
        (["--hub-private-repo", "false"], "--data-owner-approved"),
        (["--public", "--hub-private-repo", "true"], "contradict"),
        (["--hub-model-id", "ann/open"], "is public"),
        (["--hub-model-id", "ann/closed", "--hub-token", READ_TOKEN], "hf auth login"),
        (["--hub-token", "expired"], "hf auth login"),
        (["--hub-model-id", "no spaces"], "Repo id"),
        (["--hub-strategy", "checkpoint"], "Only the finished model"),
        (["--outcomes", "dead"], "Choose from: died"),
        (["--save-strategy", "best"], "not supported"),
    ],
)
def test_a_push_that_would_fail_is_refused_before_training(train, hub, output, flags, message):
    hub.repos |= {"ann/open": Repo(private=False), "ann/closed": Repo(private=True)}
    result = train("--push-to-hub", *flags)
    assert result.status == 1
    assert message in result.err
    assert not output.exists()
    assert len(hub.repos) == 2


def test_a_private_parent_is_noticed_before_training(train, hub, open_dataset, toy_model, output):
    assert "private data" in train("--push-to-hub", "--public", "--init-from", toy_model, dataset=open_dataset).err
    assert not output.exists()


@pytest.mark.parametrize(("rank", "flags"), [("1", ["--push-to-hub"]), ("0", [])])
def test_no_other_process_or_run_pushes_or_passes_the_token_on(train, hub, monkeypatch, rank, flags):
    given = {}
    monkeypatch.setenv("RANK", rank)
    monkeypatch.setattr(run, "train", given.update)
    assert train(*flags, "--hub-token", TOKEN, "--hub-model-id", "ann/model").status == 0
    assert "dataset" in given
    assert not [name for name in given if "hub" in name]
    assert not hub.received


def test_a_repo_made_public_during_training_gets_nothing(train, hub, toy_model, monkeypatch):
    def finish(_, when_checked, **options):
        when_checked()
        hub.repos["ann/run"].private = False
        return toy_model

    monkeypatch.setattr(run, "train", finish)
    result = train("--push-to-hub")
    assert result.status == 1
    assert f"hf-dynpl push {toy_model} ann/run" in result.err
    assert not hub.commits


def test_the_stock_trainer_does_what_the_docs_warn_of(hub, toy_model, output):
    output.mkdir()
    (output / "predictions.csv").write_text("Zebulon Quartermaine")
    args = TrainingArguments(str(output), push_to_hub=True, hub_token=TOKEN, use_cpu=True, report_to="none")
    Trainer(AutoModel.from_pretrained(toy_model), args).push_to_hub()
    repo = hub.repos["ann/run"]
    assert not repo.private
    assert "predictions.csv" in repo.files
    assert TOKEN.encode() in repo.files["training_args.bin"]
