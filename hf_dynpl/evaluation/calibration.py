"""What is fitted on validation data after training: calibration and thresholds."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# A positive scale keeps the order of the risks and the signs of the contributions.
SMALLEST_SCALE = 0.01
CALIBRATION_CASES = 5
# With fewer validation cases, a label's own best threshold is mostly noise.
THRESHOLD_CASES = 10
# A label that the model cannot find has its best F1 near zero, where no patient can be said to likely have it.
THRESHOLD_RANGE = 0.2, 0.5


def can_calibrate(labels: np.ndarray) -> bool:
    """With fewer cases of either class, the best fit to validation may be to give everyone the same risk."""
    return bool(min((labels == 1).sum(), (labels == 0).sum()) >= CALIBRATION_CASES)


def log_loss(labels: np.ndarray, logits: np.ndarray) -> float:
    """The summed binary cross entropy."""
    return float((np.logaddexp(0, logits) - labels * logits).sum())


def fit_line(
    labels: np.ndarray, logits: np.ndarray, prior: float = 0, smallest_scale: float | None = None
) -> tuple[float, float]:
    """The scale and shift of a logistic regression on the logits. `prior` is its precision around (1, 0)."""
    known = labels >= 0
    targets, design = labels[known], np.stack([logits[known], np.ones(known.sum())], axis=1).astype(np.float64)
    identity = np.array([1.0, 0.0])

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        fitted, moved = design @ parameters, parameters - identity
        loss = log_loss(targets, fitted) + prior * moved @ moved / 2
        return loss, design.T @ (expit(fitted) - targets) + prior * moved

    scale, shift = minimize(objective, identity, jac=True, bounds=[(smallest_scale, None), (None, None)]).x
    return float(scale), float(shift)


def fit_platt(labels: np.ndarray, logits: np.ndarray) -> tuple[float, float]:
    """The scale and shift that make `scale * logits + shift` calibrated log-odds.

    A unit prior leaves the model as it is where validation has little to say.
    """
    return fit_line(labels, logits, 1.0, SMALLEST_SCALE) if can_calibrate(labels) else (1.0, 0.0)


def _best_threshold(labels: np.ndarray, probabilities: np.ndarray) -> float:
    positives, negatives = np.sort(probabilities[labels == 1]), np.sort(probabilities[labels == 0])
    found = len(positives) - np.searchsorted(positives, positives)
    false = len(negatives) - np.searchsorted(negatives, positives)
    return float(positives[np.argmax(found / (found + false + len(positives)))])


def fit_thresholds(labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """For each label, the probability with the best F1 within range. Rare labels share the best overall one."""
    probabilities, cases = expit(logits), (labels == 1).sum(axis=0)
    thresholds = np.full(len(cases), _best_threshold(labels, probabilities) if cases.any() else 0.5)
    for label in np.flatnonzero(cases >= THRESHOLD_CASES):
        thresholds[label] = _best_threshold(labels[:, label], probabilities[:, label])
    return thresholds.clip(*THRESHOLD_RANGE)


def fit_outcome_threshold(labels: np.ndarray, logits: np.ndarray) -> float:
    """The risk with the best F1, or 0.5 where there are too few cases to tell."""
    return _best_threshold(labels, expit(logits)) if can_calibrate(labels) else 0.5
