"""`evaluate`'s bootstrap against a scikit-learn loop, and how it grows with ten times the rows or labels.

    OMP_NUM_THREADS=1 python -m benchmarks.bootstrap_speed

Ours is all that `evaluate` draws for DynPL's problems: micro and macro AUROC, AUPRC and F1, precision at k and the
calibration figures. The loop computes only the four AUROCs and AUPRCs. It would take over an hour, so it is timed on a
few draws and scaled. Times are CPU seconds, and memory is the peak that NumPy allocates beside the labels and scores.
"""

import time
import tracemalloc
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from hf_dynpl.evaluation.bootstrap import Draws, intervals, split_weights
from hf_dynpl.evaluation.outcome_report import problem_draws

ROWS, LABELS, DRAWS, LOOP_DRAWS = 5000, 600, 1000, 3


def make_scores(rows: int, labels: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Labels, calibrated logits and patients. Prevalence has a long tail, and about 2% of the cells are cases."""
    rng = np.random.default_rng(0)
    logits = rng.normal(-5.5, 1, labels).astype(np.float32) + 1.7 * rng.standard_normal((rows, labels), np.float32)
    truth = (rng.random(logits.shape, np.float32) < expit(logits)).astype(np.float32)
    return truth, logits, [f"p{patient}" for patient in rng.integers(2 * rows, size=rows)]


def _ours(truth: np.ndarray, logits: np.ndarray, patients: list[str], draws: int) -> tuple[Draws, dict[str, float]]:
    tracemalloc.start()
    start = time.process_time()
    figures = problem_draws(truth, logits, np.full(truth.shape[1], 0.3), split_weights(patients, draws, 0))
    intervals({"problems": figures})
    cost = {"seconds": time.process_time() - start, "peak_mb": tracemalloc.get_traced_memory()[1] / 1e6}
    tracemalloc.stop()
    return figures, cost


def _scikit_learn(truth: np.ndarray, logits: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    truth, logits = (np.repeat(table, counts.astype(int), axis=0) for table in (truth, logits))
    scored = truth.any(axis=0) & ~truth.all(axis=0)
    figures = {}
    for name, metric in (("auroc", roc_auc_score), ("auprc", average_precision_score)):
        figures[f"micro_{name}"] = metric(truth.ravel(), logits.ravel())
        figures[f"macro_{name}"] = metric(truth[:, scored], logits[:, scored], average="macro")
    return figures


def compare(rows: int = ROWS, labels: int = LABELS, draws: int = DRAWS, loop_draws: int = LOOP_DRAWS) -> dict[str, Any]:
    """Both costs, their ratio, and how far the figures differ in the draws that both made."""
    truth, logits, patients = make_scores(rows, labels)
    figures, cost = _ours(truth, logits, patients, draws)
    weights, start = split_weights(patients, loop_draws, 0), time.process_time()
    theirs = {draw: _scikit_learn(truth, logits, weights[:, draw]) for draw in range(1, loop_draws + 1)}
    scaled = (time.process_time() - start) * draws / loop_draws
    gaps = (abs(figures[name][draw] - value) for draw, found in theirs.items() for name, value in found.items())
    return cost | {"scikit_learn_seconds_scaled": scaled, "ratio": scaled / cost["seconds"], "difference": max(gaps)}


def growth(rows: int = ROWS, labels: int = LABELS, draws: int = DRAWS) -> dict[str, dict[str, float]]:
    """Our cost at one size, and at ten times its rows and its labels."""
    shapes = (rows, labels), (10 * rows, labels), (rows, 10 * labels)
    return {f"{shape[0]:,} x {shape[1]:,}": _ours(*make_scores(*shape), draws)[1] for shape in shapes}


def main() -> None:
    found = compare()
    print(
        f"{DRAWS:,} draws on {ROWS:,} x {LABELS}: {found['seconds']:.1f} s, against "
        f"{found['scikit_learn_seconds_scaled']:,.0f} s for scikit-learn (timed on {LOOP_DRAWS} draws and scaled): "
        f"{found['ratio']:.0f} times as fast. The figures differ by at most {found['difference']:.0e}."
    )
    for shape, cost in growth().items():
        print(f"{shape}: {cost['seconds']:.1f} s, {cost['peak_mb']:,.0f} MB")


if __name__ == "__main__":
    main()
