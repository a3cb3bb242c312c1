"""Fitting the outcome layer again, to convergence, on the finished extractor's scores."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from hf_dynpl.evaluation.calibration import fit_platt, log_loss

# Ridge penalties on the weights of standardised scores, strongest first: each fit starts from the one before.
PENALTIES = (1000.0, 100.0, 10.0)


def _ridge(features: np.ndarray, targets: np.ndarray, penalty: float, start: np.ndarray) -> np.ndarray:
    """A logistic regression's weights, and last its bias, which is not penalised."""

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        logits = features @ weights + parameters[-1]
        errors = expit(logits) - targets
        gradient = np.append(errors @ features + penalty * weights, errors.sum())
        return log_loss(targets, logits) + penalty * weights @ weights / 2, gradient

    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-11, "maxiter": 300}).x


def refit_outcome(
    train: tuple[np.ndarray, np.ndarray], validation: tuple[np.ndarray, np.ndarray], trained: np.ndarray
) -> np.ndarray:
    """One outcome's weights and, last, its bias: the `trained` ones or a ridge fit, whichever validates best.

    A split is its centred problem scores (rows, problems) and its labels (rows,). On a small dataset the gradient
    steps are too few for this layer to settle.
    """
    (scores, labels), (held_out, truth) = (
        (rows[known >= 0].astype(np.float64), known[known >= 0]) for rows, known in (train, validation)
    )
    spread = scores.std(axis=0).clip(min=1e-3)
    scores /= spread
    candidates, fit = [trained], np.zeros(len(trained))
    for penalty in PENALTIES:
        fit = _ridge(scores, labels, penalty, fit)
        candidates.append(fit / np.append(spread, 1))

    def calibrated_loss(parameters: np.ndarray) -> float:
        logits = held_out @ parameters[:-1] + parameters[-1]
        scale, shift = fit_platt(truth, logits)
        return log_loss(truth, scale * logits + shift)

    return min(candidates, key=calibrated_loss)
