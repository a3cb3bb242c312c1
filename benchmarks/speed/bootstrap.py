"""`evaluate`'s bootstrap against a scikit-learn loop, and how it grows with ten times the rows or labels."""

import tracemalloc

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.speed.rows import duration, speedup
from benchmarks.speed.timing import now
from hf_dynpl.evaluation.bootstrap import Draws, intervals, split_weights
from hf_dynpl.evaluation.outcome_report import problem_draws

# Rows, labels and draws.
FULL, QUICK = (5000, 600, 1000), (300, 20, 10)
TARGET, LOOP_DRAWS = 10, 2


def make_scores(rows: int, labels: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Labels, calibrated logits and patients. Prevalence has a long tail, and about 2% of the cells are cases."""
    rng = np.random.default_rng(0)
    logits = rng.normal(-5.5, 1, labels).astype(np.float32) + 1.7 * rng.standard_normal((rows, labels), np.float32)
    truth = (rng.random(logits.shape, np.float32) < expit(logits)).astype(np.float32)
    return truth, logits, [f"p{patient}" for patient in rng.integers(2 * rows, size=rows)]


def _ours(truth: np.ndarray, logits: np.ndarray, patients: list[str], draws: int) -> tuple[Draws, float]:
    start = now()
    figures = problem_draws(truth, logits, np.full(truth.shape[1], 0.3), split_weights(patients, draws, 0))
    intervals({"problems": figures})
    return figures, now() - start


def _scikit_learn(truth: np.ndarray, logits: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    truth, logits = (np.repeat(table, counts.astype(int), axis=0) for table in (truth, logits))
    scored = truth.any(axis=0) & ~truth.all(axis=0)
    figures = {}
    for name, metric in (("auroc", roc_auc_score), ("auprc", average_precision_score)):
        figures[f"micro_{name}"] = metric(truth.ravel(), logits.ravel())
        figures[f"macro_{name}"] = metric(truth[:, scored], logits[:, scored], average="macro")
    return figures


def compare(rows: int, labels: int, draws: int, loop_draws: int = LOOP_DRAWS) -> dict[str, float]:
    """Both sides' seconds, and how far the figures differ in the draws that both made."""
    truth, logits, patients = make_scores(rows, labels)
    figures, ours = _ours(truth, logits, patients, draws)
    weights, start = split_weights(patients, loop_draws, 0), now()
    theirs = {draw: _scikit_learn(truth, logits, weights[:, draw]) for draw in range(1, loop_draws + 1)}
    scaled = (now() - start) * draws / loop_draws
    gaps = (abs(figures[name][draw] - value) for draw, found in theirs.items() for name, value in found.items())
    return {"ours": ours, "theirs": scaled, "difference": max(gaps)}


def bootstrap(work):
    """All that `evaluate` draws for DynPL's problems: micro and macro AUROC, AUPRC and F1, precision at k and the
    calibration figures. The loop computes only the four AUROCs and AUPRCs, and its time is scaled from two draws.
    """
    rows, labels, draws = work.size(FULL, QUICK)
    found, given = compare(rows, labels, draws), f"{rows:,} x {labels}"
    row = speedup(f"{draws:,} draws", given, found["ours"], "a scikit-learn loop", found["theirs"], TARGET)
    yield row | {"largest difference": f"{found['difference']:.0e}"}


def growth(work):
    """The same draws at ten times the rows, and the labels. Memory is NumPy's peak beside the labels and scores."""
    rows, labels, draws = work.size(FULL, QUICK)
    for shape in (rows, labels), (10 * rows, labels), (rows, 10 * labels):
        scores = make_scores(*shape)
        tracemalloc.start()
        taken, peak = _ours(*scores, draws)[1], tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {"scores": f"{shape[0]:,} x {shape[1]:,}", "time": duration(taken), "memory": f"{peak / 1e6:,.0f} MB"}
