"""Whether risks can be taken at face value, and whether acting on them helps.

Labels are 0, 1, or NaN for unknown: (rows,) for an outcome, or (rows, labels), whose cells are then pooled.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from hf_dynpl.evaluation.bootstrap import Draws, mean_of_defined, ratio, weighted_sums
from hf_dynpl.evaluation.calibration import fit_line

CALIBRATION_BINS = 10
DECISION_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_BLOCK_CELLS, _SAMPLE_CELLS, _NEWTON_STEPS = 1 << 16, 50_000, 50


def _blocks(labels: np.ndarray, logits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """A few rows at a time, as (rows, labels): which cells are known, which are cases, and the logits in float64."""
    labels, logits = labels.reshape(len(labels), -1), logits.reshape(len(labels), -1)
    step = max(_BLOCK_CELLS // labels.shape[1], 1)
    for rows in (slice(start, start + step) for start in range(0, len(labels), step)):
        yield labels[rows] >= 0, labels[rows] == 1, logits[rows].astype(np.float64)


def calibration_bins(labels: np.ndarray, logits: np.ndarray, bins: int = CALIBRATION_BINS) -> np.ndarray:
    """The logits between the bins: of equal size for an outcome, and of equal width in risk for pooled labels.

    Nearly all of many labels' cells have a risk near 0, so bins of equal size would hide the ones that are listed.
    """
    shares, known = np.linspace(0, 1, bins + 1)[1:-1], labels >= 0
    # By value and not by rank, so that equal risks share a bin whatever the order of the rows.
    return np.quantile(logits[known].astype(np.float64), shares) if labels.ndim == 1 and known.any() else logit(shares)


def binned_sums(labels: np.ndarray, logits: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(4, bins, rows): each row's known cells, cases, summed risk and squared error in each bin."""
    parts, bins = [], len(edges) + 1
    for known, cases, block in _blocks(labels, logits):
        places = (np.searchsorted(edges, block) + bins * np.arange(len(block))[:, None]).ravel()
        risks = expit(block) * known
        values = known, cases, risks, (risks - cases) ** 2
        parts.append([np.bincount(places, cells.ravel(), bins * len(block)).reshape(-1, bins).T for cells in values])
    return np.concatenate(parts, axis=2)


def _derivatives(labels: np.ndarray, logits: np.ndarray, scale: float, shift: float) -> np.ndarray:
    """(5, rows): each row's share of the log loss's gradient and Hessian in the scale and shift."""
    parts = []
    for known, cases, block in _blocks(labels, logits):
        risks = expit(scale * block + shift) * known
        errors, spread = risks - cases, risks * (1 - risks)
        parts.append(
            [cells.sum(axis=1) for cells in (errors * block, errors, spread * block**2, spread * block, spread)]
        )
    return np.concatenate(parts, axis=1)


def _newton_step(sums: np.ndarray) -> np.ndarray:
    by_scale, by_shift, scales, mixed, shifts = sums
    step = np.array([mixed * by_shift - shifts * by_scale, mixed * by_scale - scales * by_shift])
    return ratio(step, scales * shifts - mixed**2)


def _slope_draws(labels: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The split's slope is fitted in full. A draw's is one Newton step from it, which needs only sums over rows."""
    cases, others = (
        (logits.min(where=labels == value, initial=np.inf), logits.max(where=labels == value, initial=-np.inf))
        for value in (1, 0)
    )
    if not (cases[0] < others[1] and others[0] < cases[1]):  # Where a threshold separates the classes, it is infinite.
        return np.full(weights.shape[1], np.nan)
    # A fit to some of the rows is a cheap start. Where it is too far off, as with very few cases, all rows give one.
    for sample in (slice(None, None, labels.size // _SAMPLE_CELLS + 1), slice(None)):
        line = np.array(fit_line(labels[sample].ravel(), logits[sample].ravel(), prior=0.01))
        for _ in range(_NEWTON_STEPS):
            derivatives = _derivatives(labels, logits, *line)
            step = _newton_step(derivatives.sum(axis=1))
            if np.abs(step).max() < 1e-4:
                return line[0] + _newton_step(weighted_sums(derivatives, weights))[0]
            if not np.abs(step).max() < 1e4:
                break
            line += step
    return np.full(weights.shape[1], np.nan)


def calibration_draws(labels: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> Draws:
    """The Brier score; the mean gap between risk and rate over the split's bins; and the logistic slope."""
    known, cases, risks, squares = binned_sums(labels, logits, calibration_bins(labels, logits))
    cells, squared, *gaps = weighted_sums(np.vstack([known.sum(axis=0), squares.sum(axis=0), risks - cases]), weights)
    return {
        "brier": ratio(squared, cells),
        "calibration_error": ratio(np.abs(gaps).sum(axis=0), cells),
        "calibration_slope": _slope_draws(labels, logits, weights),
    }


def f1_draws(labels: np.ndarray, flagged: np.ndarray, weights: np.ndarray) -> Draws:
    """Of (rows, labels) arrays. The macro figure is over the labels that have a case."""
    cases, flags, hits = (
        weighted_sums(sparse.csr_array(cells).T.astype(np.float64), weights)
        for cells in (labels == 1, flagged & (labels >= 0), flagged & (labels == 1))
    )
    return {
        "micro_f1": ratio(2 * hits.sum(axis=0), (cases + flags).sum(axis=0)),
        "macro_f1": mean_of_defined(ratio(2 * hits, (cases + flags) * (cases > 0))),
    }


def net_benefits(labels: np.ndarray, logits: np.ndarray, thresholds: Sequence[float]) -> dict[str, list[float | None]]:
    """True positives a cell from acting at each risk, less the false ones weighed by that risk's odds.

    For acting on the `model`, and on `everyone`.
    """
    cases, others, odds = np.sort(logits[labels == 1]), np.sort(logits[labels == 0]), np.exp(logit(thresholds))
    if not (known := len(cases) + len(others)):
        return {policy: [None] * len(thresholds) for policy in ("model", "everyone")}
    true, false = (
        len(cells) - np.searchsorted(cells, logit(thresholds).astype(cells.dtype)) for cells in (cases, others)
    )
    return {
        "model": ((true - false * odds) / known).tolist(),
        "everyone": ((len(cases) - len(others) * odds) / known).tolist(),
    }


def net_benefit_table(name: str, labels: np.ndarray, logits: np.ndarray) -> dict[str, dict[str, float | None]]:
    return {
        f"{name}.{policy}": dict(zip(map(str, DECISION_THRESHOLDS), values, strict=True))
        for policy, values in net_benefits(labels, logits, DECISION_THRESHOLDS).items()
    }
