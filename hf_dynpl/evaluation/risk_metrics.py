"""Whether risks can be taken at face value, and whether acting on them helps. Labels are 0, 1, or NaN for unknown."""

import numpy as np
from scipy.special import expit

from hf_dynpl.evaluation.calibration import fit_line

CALIBRATION_BINS = 10
DECISION_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


def calibration_metrics(labels: np.ndarray, logits: np.ndarray) -> dict[str, float | None]:
    """The Brier score; the mean gap between risk and rate in tenths of the rows by risk; and the logistic slope."""
    labels, logits = labels[labels >= 0], logits[labels >= 0].astype(np.float64)
    if not len(labels):
        return dict.fromkeys(("brier", "calibration_error", "calibration_slope"))
    errors = expit(logits) - labels
    # By value and not by rank, so that equal risks share a bin whatever the order of the rows.
    bins = np.searchsorted(np.quantile(logits, np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]), logits)
    cases, others = logits[labels == 1], logits[labels == 0]
    # Where a threshold separates the classes, the best slope is infinite.
    has_slope = len(cases) and len(others) and cases.min() < others.max() and others.min() < cases.max()
    return {
        "brier": float(np.mean(errors**2)),
        "calibration_error": float(np.abs(np.bincount(bins, errors)).sum() / len(labels)),
        "calibration_slope": fit_line(labels, logits)[0] if has_slope else None,
    }


def f1_score(labels: np.ndarray, flagged: np.ndarray) -> float | None:
    size = int((labels == 1).sum() + (flagged & (labels >= 0)).sum())
    return 2 * int((flagged & (labels == 1)).sum()) / size if size else None


def net_benefit(labels: np.ndarray, risks: np.ndarray, threshold: float) -> float | None:
    """True positives a row from acting at this risk, less the false ones weighed by the threshold's odds."""
    acted, known = labels[risks >= threshold], int((labels >= 0).sum())
    return float((acted == 1).sum() - (acted == 0).sum() * threshold / (1 - threshold)) / known if known else None
