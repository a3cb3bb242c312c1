import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from hf_dynpl.evaluation.curves import curves_of


def draw(shape, decimals=6):
    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 2, shape).round(decimals)
    return (rng.random(shape) < expit(logits)).astype(float), logits


@pytest.mark.parametrize(("shape", "decimals", "error"), [(200, 6, 1e-5), (200, 0, 1e-5), ((2000, 20), 6, 0.01)])
def test_the_areas_under_the_curves_are_the_figures(shape, decimals, error):
    labels, logits = draw(shape, decimals)
    curves, cells = curves_of(labels, logits), (labels.ravel(), logits.ravel())
    assert metrics.auc(*curves["roc"].values()) == pytest.approx(metrics.roc_auc_score(*cells), abs=error)
    recall, precision = curves["precision_recall"].values()
    assert np.diff([0, *recall]) @ precision == pytest.approx(metrics.average_precision_score(*cells), abs=error)
    assert len(curves["roc"]["true_positive_rate"]) < 250


@pytest.mark.parametrize(("shape", "strategy"), [(1000, "quantile"), ((1000, 5), "uniform")])
def test_the_calibration_curve_is_scikit_learns(shape, strategy):
    labels, logits = draw(shape)
    rates, risks = calibration_curve(labels.ravel(), expit(logits.ravel()), n_bins=10, strategy=strategy)
    curve = curves_of(labels, logits)["calibration"]
    assert [*curve["rate"], *curve["risk"]] == pytest.approx([*rates, *risks], abs=1e-6)


def test_no_point_is_the_risk_of_a_few_patients():
    assert "calibration" not in curves_of(*draw(9))
    labels, logits = np.zeros((50, 20)), np.full((50, 20), -5.0)
    logits[0] = 3
    assert curves_of(labels, logits)["calibration"]["cells"] == [49 * 20]


def test_undefined_curves_are_left_out():
    assert curves_of(np.full(30, np.nan), np.zeros(30)) == {}
    assert curves_of(np.zeros(30), np.zeros(30)).keys() == {"rate", "calibration", "decision"}
