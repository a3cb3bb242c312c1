import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from hf_dynpl.evaluation.calibration import fit_platt, fit_thresholds
from hf_dynpl.evaluation.metrics import multilabel_metrics, ranking_metrics


@pytest.fixture
def scored():
    rng = np.random.default_rng(0)
    labels = (rng.random((400, 6)) < 0.2).astype(float)
    return labels, (labels * 2 + rng.normal(size=labels.shape) - 2.2).round(1)  # Rounded, so that there are ties.


def test_metrics_agree_with_scikit_learn(scored):
    metrics = multilabel_metrics(*scored)
    for average in ("micro", "macro"):
        assert metrics[f"{average}_auroc"] == pytest.approx(roc_auc_score(*scored, average=average))
        assert metrics[f"{average}_auprc"] == pytest.approx(average_precision_score(*scored, average=average))


def test_unknown_cells_are_left_out_and_one_class_labels_are_counted(scored):
    labels, scores = scored
    labels[:100, 0], labels[:, 1] = np.nan, 0
    assert ranking_metrics(labels[:, 0], scores[:, 0])[0] == pytest.approx(
        roc_auc_score(labels[100:, 0], scores[100:, 0])
    )
    assert ranking_metrics(labels[:, 1], scores[:, 1]) == (None, None)
    assert multilabel_metrics(labels, scores)["unscored_labels"] == 1


def test_calibration_recovers_a_known_distortion_and_never_flips_the_order():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, 20_000)
    labels = (rng.random(len(logits)) < expit(0.5 * logits - 1)).astype(float)
    assert fit_platt(labels, logits) == pytest.approx((0.5, -1), abs=0.05)
    assert fit_platt(labels, -logits)[0] > 0
    assert fit_platt(np.zeros(500), logits[:500]) == fit_platt(np.full(5, np.nan), logits[:5]) == (1, 0)


def test_thresholds_have_the_best_f1_and_a_label_without_cases_gets_the_shared_one(scored):
    labels, logits = scored
    labels[:, 5] = 0
    thresholds, probabilities = fit_thresholds(labels, logits), expit(logits)
    best = max(f1_score(labels[:, 0], probabilities[:, 0] >= value) for value in np.unique(probabilities[:, 0]))
    assert f1_score(labels[:, 0], probabilities[:, 0] >= thresholds[0]) == pytest.approx(best)
    assert thresholds[:5].min() <= thresholds[5] <= 0.5
    assert fit_thresholds(labels, logits - 5).tolist() == [0.2] * 6
