"""Two processes, and gradient accumulation, against one process with the same global batch."""

import json

import pytest
import torch
from safetensors.torch import load_file

from hf_dynpl.training.run import train
from tests import toy
from tests.launching import launch_pair

NO_DYNPL_DROPOUT = '{"embedding_dropout": 0, "feature_dropout": 0, "score_dropout": 0}'
SUPPORT = {"encoder": "tiny", "model_config": '{"dropout": 0, "encoder_dropout": 0}'}
# Adam's first steps have one size whatever the gradient's, which hides a wrong scale and inflates rounding noise.
# So it runs with a larger epsilon, and one run uses plain SGD.
COMMON = {"num_train_epochs": 2, "bf16": False, "disable_tqdm": True, "adam_epsilon": 1e-5}
RUNS = {
    "dynpl": {"model_config": NO_DYNPL_DROPOUT},
    "sgd": {"model_config": NO_DYNPL_DROPOUT, "optim": "sgd", "learning_rate": 0.02},
    "frozen": {"model_config": NO_DYNPL_DROPOUT, "freeze_extractor": True},
    "gated": {
        "model_config": NO_DYNPL_DROPOUT,
        **{"recipe": "paper", "gate_threshold": 0.7, "patience": 1, "num_train_epochs": 8},
    },
    "pooled": {"model": "pooled-attention", **SUPPORT},
    "full-text": {"model": "full-text-attention", "set_embeddings": "semantic", **SUPPORT},
}
BATCH = 48  # The last step of an epoch is then so short that one of two processes gets no row.
SEVERAL_RUNS = """
import json, sys
from hf_dynpl_cli.train import run_training
for flags in json.loads(sys.argv[1]):
    run_training(flags, "train")
"""


def options(name, dataset, folder, parts):
    return (
        COMMON | RUNS[name] | {"dataset": dataset, "output_dir": folder, "per_device_train_batch_size": BATCH // parts}
    )


def provenance(folder):
    return json.loads((folder / "config.json").read_text())["provenance"]


def assert_same_model(folder, expected):
    torch.testing.assert_close(
        load_file(folder / "model.safetensors"), load_file(expected / "model.safetensors"), atol=1e-4, rtol=0
    )
    assert provenance(folder)["validation"] == pytest.approx(provenance(expected)["validation"], abs=2e-3)


@pytest.fixture(scope="module")
def alone(toy_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    for name in RUNS:
        train(**options(name, str(toy_dataset), str(folder / name), 1))
    assert 0 < provenance(folder / "dynpl")["rows"]["train"] % BATCH <= BATCH // 2
    return folder


@pytest.fixture(scope="module")
def paired(toy_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paired")
    (folder / "runs.py").write_text(SEVERAL_RUNS)
    runs = [toy.flags(options(name, toy_dataset, folder / name, 2)) for name in RUNS]
    done = launch_pair(folder / "runs.py", json.dumps(runs))
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_two_processes_give_the_weights_of_one(name, alone, paired):
    assert provenance(paired / name)["training"]["processes"] == 2
    assert provenance(paired / name)["training"]["batch_size"] == BATCH
    assert_same_model(paired / name, alone / name)


@pytest.mark.parametrize("name", ["dynpl", "sgd", "pooled"])
def test_gradient_accumulation_gives_the_weights_of_one_batch(name, alone, toy_dataset, tmp_path):
    train(**options(name, str(toy_dataset), str(tmp_path), 4), gradient_accumulation_steps=4)
    assert_same_model(tmp_path, alone / name)


def test_two_processes_predict_in_input_order(cli, toy_model, tmp_path):
    table = toy.write_table(tmp_path / "notes.csv", rows=2101)
    done = launch_pair("-m", "hf_dynpl_cli", "predict", toy_model, table, "--top-k=1")
    assert done.returncode == 0, done.stderr
    found, expected = (
        [*map(json.loads, out.splitlines())] for out in (done.stdout, cli("predict", toy_model, table).out)
    )
    assert [line["id"] for line in found] == [f"n{row}" for row in range(2101)]
    assert [line["risks"]["died"] for line in found] == pytest.approx([e["risks"]["died"] for e in expected], abs=1e-5)


def test_processes_that_cannot_join_each_other_are_refused(cli, toy_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_dynpl.processes.PartialState", lambda **_: type("Alone", (), {"num_processes": 1}))
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "did not join each other" in cli("train", "--dataset", toy_dataset, "--output-dir", tmp_path).err
    assert not list(tmp_path.iterdir())
