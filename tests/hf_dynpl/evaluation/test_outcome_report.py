import json

import numpy as np
import pytest
from sklearn import metrics

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.training.run import train
from tests import toy


@pytest.fixture
def build(tmp_path):
    def run(name, seed=0, rows=500):
        table = toy.write_table(tmp_path / "toy.csv", rows=rows)
        TableBuilder.build(tmp_path / name, path=table, outcome_columns=["died"], group_columns=["returned"], seed=seed)
        return tmp_path / name

    return run


def test_the_report_agrees_with_the_pipelines_risks(cli, toy_model, build):
    dataset = build("grouped")
    report = json.loads(cli("evaluate", toy_model, "--dataset", dataset, "--json").out)
    test = hf_dynpl.load_dataset(dataset)["test"]
    risks = np.array([result["risks"]["died"] for result in hf_dynpl.pipeline(toy_model)(test)])
    labels, died = np.array([row["died"] for row in test["outcomes"]]), report["outcomes"]["died"]
    assert died["f1"] == pytest.approx(metrics.f1_score(labels, risks >= died["threshold"]))
    low, high = report["intervals"]["outcomes.died"]["auroc"]
    assert low <= died["auroc"] <= high
    members = np.array([row["returned"] == "1" for row in test["groups"]])
    assert report["subgroups"]["died.returned=1"]["mean_risk"] == pytest.approx(risks[members].mean(), abs=1e-5)
    low, high = report["intervals"]["subgroups.died.returned=1"]["auroc"]
    assert low <= report["subgroups"]["died.returned=1"]["auroc"] <= high
    assert report["problem_subgroups"]["problems.returned=1"]["rows"] == members.sum()
    for name in ("brier", "calibration_slope", "f1"):
        low, high = report["intervals"]["outcomes.died"][name]
        assert low < died[name] < high
    assert (report["overlap"], report["outcomes"]["returned"]["brier"]) == ("none", None)
    assert "95% interval" in cli("evaluate", toy_model, "--dataset", dataset).out


def test_gains_are_paired(cli, toy_model, toy_dataset, tmp_path):
    weak = train(
        dataset=toy_dataset, output_dir=tmp_path, recipe="paper", outcomes="died", gate_threshold=0, max_steps=1
    )
    command = ["evaluate", toy_model, "--dataset", toy_dataset, "--json", "--bootstrap=100", "--baseline"]
    assert json.loads(cli(*command, toy_model).out)["gains"]["outcomes.died.auroc"]["interval"] == [0, 0]
    report = json.loads(cli(*command, weak).out)
    gain = report["gains"]["problems.macro_auprc"]
    assert gain["model"] == pytest.approx(report["problems"]["macro_auprc"])
    assert 0 < gain["interval"][0] < gain["gain"] < gain["interval"][1]
    assert "outcomes.returned.auroc" not in report["gains"]


def test_patients_that_the_model_has_seen_are_caught(cli, toy_model, toy_dataset, build):
    def evaluate(dataset, *flags):
        return cli("evaluate", toy_model, "--dataset", dataset, "--json", "--bootstrap=0", *flags)

    assert "Build the dataset with --seed 0" in evaluate(build("reshuffled", seed=1)).err
    assert json.loads(evaluate(toy_dataset, "--split=validation").out)["overlap"] == "fitted"
    assert json.loads(evaluate(build("other", seed=1, rows=300)).out)["overlap"] == "unknown"
