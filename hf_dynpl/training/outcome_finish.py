"""What is fitted on the scores that a finished model's outcome layer reads: that layer again, and calibration."""

import logging

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from hf_dynpl.evaluation.calibration import can_calibrate, fit_outcome_threshold, fit_platt, log_loss
from hf_dynpl.evaluation.scoring import Arrays
from hf_dynpl.models.modeling_outcomes import OutcomeModel

logger = logging.getLogger(__name__)

# Ridge penalties, strongest first: each fit starts from the one before.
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
    steps are too few for this layer to settle, so where validation has too few cases to choose, it is the last fit.
    """
    (scores, labels), (held_out, truth) = (
        (rows[known >= 0].astype(np.float64), known[known >= 0]) for rows, known in (train, validation)
    )
    # One unit for all: scaled by itself, a problem that is never found would get a large weight on its noise.
    spread = np.full(scores.shape[1], scores.std(axis=0).mean().clip(min=1e-3))
    scores /= spread
    candidates, fit = [trained], np.zeros(len(trained))
    for penalty in PENALTIES:
        fit = _ridge(scores, labels, penalty, fit)
        candidates.append(fit / np.append(spread, 1))

    def calibrated_loss(parameters: np.ndarray) -> float:
        logits = held_out @ parameters[:-1] + parameters[-1]
        scale, shift = fit_platt(truth, logits)
        return log_loss(truth, scale * logits + shift)

    return min(candidates, key=calibrated_loss) if can_calibrate(truth) else candidates[-1]


@torch.no_grad()
def finish_outcomes(model: OutcomeModel, trained: Arrays, scored: Arrays, inputs: str, refit: bool) -> None:
    """`trained` and `scored` are the training and validation splits' `labels` and, under `inputs`, the scores."""
    layer = model.outcome_layer
    average = trained[inputs].mean(axis=0, dtype="float64")
    layer.recenter(torch.from_numpy(average).to(layer.center))
    for index, name in enumerate(model.config.outcomes):
        fitting, held_out = ((part[inputs] - average, part["labels"][:, index]) for part in (trained, scored))
        parameters = torch.cat([layer.weight[index], layer.bias[index, None]]).cpu().numpy()
        if refit:
            parameters = refit_outcome(fitting, held_out, parameters)
            layer.weight[index], layer.bias[index] = torch.from_numpy(parameters[:-1]), float(parameters[-1])
        scores, labels = held_out
        logits = scores @ parameters[:-1] + parameters[-1]
        layer.scale[index], layer.shift[index] = scale, shift = fit_platt(labels, logits)
        model.config.outcome_thresholds[name] = fit_outcome_threshold(labels, scale * logits + shift)
        if not can_calibrate(labels):
            logger.warning("The validation split has too few cases to calibrate %s, so it is left as fitted.", name)
