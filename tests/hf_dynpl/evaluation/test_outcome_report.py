import json

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.evaluation import bootstrap
from hf_dynpl.evaluation.risk_metrics import calibration_metrics, net_benefits
from hf_dynpl.training.run import train
from tests import toy


@pytest.fixture
def scored():
    rng = np.random.default_rng(0)
    labels = (rng.random((120, 4)) < 0.25).astype(float)
    return labels, (labels + rng.normal(size=labels.shape)).round(1)


def test_each_draw_equals_scikit_learn_on_the_drawn_patients_rows(scored, monkeypatch):
    for name in ("_DRAWS", "_LEVELS", "_LABELS"):
        monkeypatch.setattr(bootstrap, name, 3)
    weights = bootstrap.draw_weights([f"p{row // 3}" for row in range(120)], 7, seed=0)
    assert (weights[::3] == weights[2::3]).all()
    assert (weights.sum(axis=0) == 120).all()
    found = bootstrap.multilabel_draws(*scored, weights)
    for draw, counts in enumerate(weights.T.astype(int)):
        drawn = [np.repeat(array, counts, axis=0) for array in scored]
        for average in ("micro", "macro"):
            assert found[f"{average}_auroc"][draw] == pytest.approx(metrics.roc_auc_score(*drawn, average=average))
            assert found[f"{average}_auprc"][draw] == pytest.approx(
                metrics.average_precision_score(*drawn, average=average)
            )


@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_one_class_has_no_interval(scored, value):
    draws = bootstrap.ranking_draws(np.full(120, value), scored[1][:, 0], np.ones((120, 3), dtype=np.float32))
    assert [bootstrap.interval(values) for values in draws.values()] == [None, None]


def test_an_interval_is_not_carried_off_by_biased_draws():
    assert bootstrap.interval(np.array([0.5, np.nan, *np.linspace(0.6, 0.8, 201)])) == pytest.approx([0.405, 0.595])


def test_calibration_figures():
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 2, 20_000)
    labels = (rng.random(len(logits)) < expit(logits)).astype(float)
    good, bold = calibration_metrics(labels, logits), calibration_metrics(labels, 2 * logits)
    assert good["brier"] == pytest.approx(metrics.brier_score_loss(labels, expit(logits)))
    assert good["calibration_error"] < 0.02 < 0.05 < bold["calibration_error"]
    slope = LogisticRegression(C=1e9, tol=1e-8).fit(2 * logits[:, None], labels).coef_.item()
    assert bold["calibration_slope"] == pytest.approx(slope, abs=1e-3)
    assert calibration_metrics(np.array([0.0, 1.0]), np.array([-1.0, 1.0]))["calibration_slope"] is None


def test_net_benefit():
    labels, risks = np.array([1, 0, 0, 1, np.nan]), np.array([0.9, 0.5, 0.1, 0.1, 0.9])
    assert net_benefits(labels, logit(risks), [0.2]) == {
        "model": [pytest.approx((1 - 1 * 0.2 / 0.8) / 4)],
        "everyone": [pytest.approx((2 - 2 * 0.2 / 0.8) / 4)],
    }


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
