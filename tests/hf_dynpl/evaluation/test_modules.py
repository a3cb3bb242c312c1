import socket
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, ndcg_score, roc_auc_score

from hf_dynpl.evaluation.modules import METRICS, load_metric, metric_path

evaluate = pytest.importorskip("evaluate")


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"Tried to reach {host}."))
    monkeypatch.setattr(evaluate.config, "HF_METRICS_CACHE", tmp_path / "metrics")
    return load_metric


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, (60, 8))
    labels[:, :2] = [[0, 1], [1, 0]] * 30
    return labels, (rng.random(labels.shape) + 0.3 * labels).round(1)


def test_an_outcome_leaves_unknown_labels_out(load, cells, tmp_path):
    labels, scores = (array[:, 0].tolist() for array in cells)
    metric = load("outcome_ranking")
    metric.add_batch(predictions=scores, references=labels)
    for unknown in (None, float("nan"), -100):
        metric.add(prediction=0.99, reference=unknown)
    assert not list(tmp_path.rglob("*.arrow"))
    expected = {"auroc": roc_auc_score(labels, scores), "auprc": average_precision_score(labels, scores)}
    assert metric.compute() == pytest.approx(expected | {"known": 60, "positives": 30})
    assert metric.compute(predictions=[0.5, 0.5 + 1e-12], references=[0, 1])["auroc"] == 1
    assert metric.compute(predictions=[0.1, 0.2], references=[1, 1])["auroc"] is None


def test_problems_match_scikit_learn(load, cells):
    labels, scores = cells
    figures = load("problem_ranking").compute(predictions=scores, references=labels)
    for average in ("micro", "macro"):
        assert figures[f"{average}_auroc"] == pytest.approx(roc_auc_score(labels, scores, average=average))
        assert figures[f"{average}_auprc"] == pytest.approx(average_precision_score(labels, scores, average=average))


def test_diagnoses_leave_given_codes_out(load, cells):
    labels, scores = cells
    given = np.full((60, 1), np.nan)
    figures = load("diagnosis_ranking").compute(
        predictions=np.hstack([scores, np.full((60, 1), 9)]), references=np.hstack([labels, given])
    )
    assert figures["macro_auroc"] == pytest.approx(roc_auc_score(labels, scores))
    assert figures["map"] == pytest.approx(average_precision_score(labels, scores, average="samples"))
    assert figures["ndcg_at_5"] == pytest.approx(ndcg_score(labels, scores, k=5))


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([[1, 0]], [[0.9, 0.2]], "swapped"),
        ([[0.9, 0.2]], [[1, 0, 0]], "one shape"),
        ([[0.9, 0.2], [0.1]], [[1, 0], [1]], "one value for each label"),
        ([[0.9, None]], [[1, 0]], "missing or NaN"),
    ],
)
def test_bad_input_is_refused(load, predictions, references, message):
    with pytest.raises(ValueError, match=message):
        load("problem_ranking").compute(predictions=predictions, references=references)


def test_the_library_loads_each_by_its_path(load):
    assert tuple(evaluate.load(metric_path(name)).name for name in METRICS) == METRICS
    with pytest.raises(ValueError, match="Choose from"):
        load("auroc")


@pytest.mark.slow
def test_no_other_path_imports_the_library():
    modules = "hf_dynpl.evaluation.modules, hf_dynpl.evaluation.run, hf_dynpl.training.run, hf_dynpl_cli.main"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'evaluate' not in sys.modules"], check=True)
