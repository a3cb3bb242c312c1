import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from benchmarks.speed.bootstrap import compare
from hf_dynpl.evaluation import bootstrap, risk_metrics
from hf_dynpl.evaluation.outcome_report import problem_draws
from hf_dynpl.evaluation.risk_metrics import calibration_draws, net_benefits


def plain_slope(labels, logits, weights=None):
    return LogisticRegression(C=1e9, tol=1e-8).fit(logits.reshape(-1, 1), labels.ravel(), weights).coef_.item()


def calibration_metrics(labels, logits):
    return bootstrap.point(calibration_draws(labels, logits, np.ones((len(labels), 1))))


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
    slope = plain_slope(labels, 2 * logits)
    assert bold["calibration_slope"] == pytest.approx(slope, abs=1e-3)
    assert calibration_metrics(np.array([0.0, 1.0]), np.array([-1.0, 1.0]))["calibration_slope"] is None


def test_net_benefit():
    labels, risks = np.array([1, 0, 0, 1, np.nan]), np.array([0.9, 0.5, 0.1, 0.1, 0.9])
    assert net_benefits(labels, logit(risks), [0.2]) == {
        "model": [pytest.approx((1 - 1 * 0.2 / 0.8) / 4)],
        "everyone": [pytest.approx((2 - 2 * 0.2 / 0.8) / 4)],
    }


def test_the_other_figures_of_a_draw_equal_scikit_learn_and_skip_unknown_rows(scored, monkeypatch):
    monkeypatch.setattr(risk_metrics, "_BLOCK_CELLS", 50)
    labels, logits = scored
    labels[:10] = np.nan
    weights = bootstrap.split_weights([f"p{row // 2}" for row in range(120)], 3, seed=0)
    found = problem_draws(labels, logits, np.full(4, 0.7), weights)
    for draw, counts in enumerate(weights[10:].T.astype(int)):
        truth, risks = (np.repeat(array[10:], counts, axis=0) for array in (labels, expit(logits)))
        bins = np.ceil(10 * risks)
        expected = {
            "micro_auroc": metrics.roc_auc_score(truth, risks, average="micro"),
            "micro_f1": metrics.f1_score(truth, risks >= 0.7, average="micro"),
            "macro_f1": metrics.f1_score(truth, risks >= 0.7, average="macro"),
            "brier": metrics.brier_score_loss(truth.ravel(), risks.ravel()),
            "calibration_error": sum(abs((risks - truth)[bins == n].sum()) for n in range(11)) / truth.size,
            "precision_at_5": truth[truth.any(axis=1)].sum(axis=1).mean() / 5,
        }
        assert {name: found[name][draw] for name in expected} == pytest.approx(expected)


def test_the_slopes_interval_is_that_of_refitting_each_draw():
    rng = np.random.default_rng(0)
    logits = rng.normal(-3, 3, 600)
    labels = (rng.random(600) < expit(0.6 * logits)).astype(float)
    weights = bootstrap.split_weights(list(map(str, range(600))), 100, seed=0)
    refitted = np.array([plain_slope(labels, logits, counts) for counts in weights.T])
    found = bootstrap.intervals({"part": calibration_draws(labels, logits, weights)})["part"]["calibration_slope"]
    assert found == pytest.approx(bootstrap.interval(refitted), abs=0.02)


@pytest.mark.parametrize("shape", [(3000,), (500, 6)])
def test_the_slope_is_exact_where_its_start_comes_from_rows_without_a_case(shape, monkeypatch):
    monkeypatch.setattr(risk_metrics, "_SAMPLE_CELLS", 100)
    labels, logits = np.zeros(shape), np.random.default_rng(0).normal(-3, 2, shape)
    labels[1:6] = 1
    logits[1:6] += 2
    assert calibration_metrics(labels, logits)["calibration_slope"] == pytest.approx(
        plain_slope(labels, logits), abs=1e-3
    )


def test_the_benchmark_compares_equal_figures():
    assert compare(rows=300, labels=20, draws=10, loop_draws=2)["difference"] < 1e-9
