"""What is fitted on the scores that a finished model's outcome layer reads: that layer again, and calibration."""

import logging

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, softmax

from hf_dynpl.evaluation.calibration import can_calibrate, fit_outcome_threshold, fit_platt, log_loss
from hf_dynpl.evaluation.scoring import Arrays
from hf_dynpl.models.modeling_outcomes import OutcomeModel

logger = logging.getLogger(__name__)

# Elastic-net penalties: two for an outcome with many small causes, and one for an outcome with a few large ones.
# The first number is in standard errors of a useless problem's gradient. Each fit starts from the one before.
PENALTIES = ((0.0, 1000.0), (0.0, 100.0), (1.0, 10.0))
# The lasso's corner is rounded, so that a smooth optimiser serves and a faint problem keeps its sign.
ROUNDED_WITHIN = 0.01


def _elastic_net(
    features: np.ndarray, targets: np.ndarray, lasso: float, ridge: float, start: np.ndarray
) -> np.ndarray:
    """A logistic regression's weights, and last its bias, which is not penalised."""

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        logits = features @ weights + parameters[-1]
        errors, sizes = expit(logits) - targets, np.hypot(weights, ROUNDED_WITHIN)
        gradient = np.append(errors @ features + weights * (ridge + lasso / sizes), errors.sum())
        return log_loss(targets, logits) + lasso * sizes.sum() + ridge * weights @ weights / 2, gradient

    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-11, "maxiter": 300}).x


def refit_outcome(
    train: tuple[np.ndarray, np.ndarray], validation: tuple[np.ndarray, np.ndarray], trained: np.ndarray
) -> np.ndarray:
    """One outcome's weights and, last, its bias: the `trained` ones and penalised fits, each by its likelihood.

    A split is its centred problem scores (rows, problems) and its labels (rows,). A large validation split all but
    picks one candidate, and a small one, which would pick by chance, mixes them. On a small dataset the gradient steps
    are too few for this layer to settle, so where validation has too few cases to judge, it is the last fit.
    """
    (scores, labels), (held_out, truth) = (
        (rows[known >= 0].astype(np.float64), known[known >= 0]) for rows, known in (train, validation)
    )
    # One unit for all: scaled by itself, a problem that is never found would get a large weight on its noise.
    unit, noise = scores.std(axis=0).mean().clip(min=1e-3), np.sqrt(len(labels) * labels.var())
    scores /= unit
    candidates, fit = [trained], np.zeros(len(trained))
    for lasso, ridge in PENALTIES:
        fit = _elastic_net(scores, labels, lasso * noise, ridge, fit)
        candidates.append(np.append(fit[:-1] / unit, fit[-1]))
    if not can_calibrate(truth):
        return candidates[-1]

    def calibrated_loss(parameters: np.ndarray) -> float:
        logits = held_out @ parameters[:-1] + parameters[-1]
        scale, shift = fit_platt(truth, logits)
        return log_loss(truth, scale * logits + shift)

    return softmax([-calibrated_loss(parameters) for parameters in candidates]) @ np.array(candidates)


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
