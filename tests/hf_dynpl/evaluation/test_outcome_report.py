import copy
import json

import numpy as np
import pytest
from sklearn import metrics

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.training.run import train
from tests import toy


@pytest.fixture
def build(tmp_path):
    def run(name, rows=500, **options):
        table = toy.write_table(tmp_path / "toy.csv", rows=rows)
        TableBuilder.build(
            tmp_path / name, path=table, outcome_columns=["died"], **{"group_columns": ["returned"]} | options
        )
        return tmp_path / name

    return run


def test_the_report_agrees_with_the_pipelines_risks(cli, toy_model, build, monkeypatch):
    monkeypatch.setattr("hf_dynpl.evaluation.subgroups.FEWEST_PATIENTS", 1)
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


def test_a_problem_that_means_something_else_to_the_baseline_is_not_compared(toy_model, toy_dataset):
    pipe = hf_dynpl.pipeline(toy_model)
    other = copy.deepcopy(pipe.model)
    other.config.code_map, other.config.provenance = {"kidney": "kidney heart"}, {}
    report = evaluate_model(pipe.model, pipe.tokenizer, toy_dataset, bootstrap=0, baseline=(other, pipe.tokenizer))
    assert (report["shared_problems"], report["gains"]["problems.macro_auroc"]["gain"]) == (5, 0)
    assert (report["overlap"], report["baseline_overlap"]) == ("none", "unknown")


def test_no_output_names_a_group_of_one_patient(cli, toy_model, build, tmp_path):
    dataset = build("named", group_columns=["patient_id"])
    patients = set(hf_dynpl.load_dataset(dataset)["test"]["patient_id"])
    command = "evaluate", toy_model, "--dataset", dataset, "--bootstrap=10"
    printed, as_json = cli(*command).out, cli(*command, "--json", "--report", tmp_path / "page.html").out
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert json.loads(as_json)["subgroups_left_out"] == dict.fromkeys(("outcomes.died", "problems"), len(patients))
    assert "subgroups_left_out" in printed and f"{len(patients)} left out, for having under 10 patients" in page
    assert not any(name in text for name in ("patient_id=", "patient id:") for text in (printed, as_json, page))


def test_patients_that_the_model_has_seen_are_caught(cli, toy_model, toy_dataset, build):
    def evaluate(dataset, *flags):
        return cli("evaluate", toy_model, "--dataset", dataset, "--json", "--bootstrap=0", *flags)

    assert "Build the dataset with --seed 0" in evaluate(build("reshuffled", seed=1)).err
    assert "with another patient column" in evaluate(build("by-row", patient_column="id")).err
    assert json.loads(evaluate(build("respelt", patient_column="Patient ID")).out)["overlap"] == "none"
    assert json.loads(evaluate(toy_dataset, "--split=validation").out)["overlap"] == "fitted"
    assert json.loads(evaluate(build("other", seed=1, rows=300)).out)["overlap"] == "unknown"
