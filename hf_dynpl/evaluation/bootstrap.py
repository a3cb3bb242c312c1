"""Intervals from drawing patients with replacement.

A draw is a weight for each row: how often its patient was drawn. Scores are sorted once, and each figure is then a
weighted sum, for all draws together.
"""

import numpy as np
from scipy import sparse

LEVEL = 0.95
# Bounds the memory of the (cases, draws) tables.
_BLOCK_CELLS = 1 << 22

Draws = dict[str, np.ndarray]  # For each figure, its value in each draw. NaN is undefined.


def draw_weights(patients: list[str], draws: int, seed: int) -> np.ndarray:
    """(rows, draws). A patient's rows are not independent, so they are drawn together."""
    names, owners = np.unique(patients, return_inverse=True)
    rng, weights = np.random.default_rng(seed), np.empty((len(owners), draws), dtype=np.float32)
    for draw in range(draws):
        weights[:, draw] = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[owners]
    return weights


def ranking_draws(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Draws:
    """AUROC and average precision in each draw, over all cells of (rows,) or (rows, labels) arrays."""
    labels, scores = labels.reshape(len(weights), -1), scores.reshape(len(weights), -1)
    levels = np.unique(scores[labels == 1])

    def tally(cells: np.ndarray) -> sparse.csr_array:
        """How many of each row's cells lie below the lowest level, at it, between it and the next, and so on."""
        places = np.searchsorted(levels, scores[cells], "left") + np.searchsorted(levels, scores[cells], "right")
        entries = np.ones(len(places), dtype=np.float32), (places, np.nonzero(cells)[0])
        return sparse.csr_array(entries, shape=(2 * len(levels) + 1, len(weights)))

    positives, negatives = tally(labels == 1)[1::2], tally(labels == 0)
    step, aurocs, precisions = max(_BLOCK_CELLS // negatives.shape[0], 1), [], []
    for start in range(0, weights.shape[1], step):
        block = np.ascontiguousarray(weights[:, start : start + step])
        cases, others = positives @ block, (negatives @ block).cumsum(axis=0, dtype=np.float64)
        below, up_to, total = others[0:-1:2], others[1::2], others[-1]
        found = cases[::-1].cumsum(axis=0, dtype=np.float64)[::-1]
        count = np.where((total > 0) & cases.any(axis=0), cases.sum(axis=0, dtype=np.float64), np.nan)
        aurocs.append((cases * (below + up_to)).sum(axis=0) / (2 * count * total))
        precisions.append((cases * found / (found + total - below).clip(min=1)).sum(axis=0) / count)
    return {"auroc": np.concatenate(aurocs), "auprc": np.concatenate(precisions)}


def multilabel_draws(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Draws:
    """Micro and macro figures in each draw. The macro ones are over the labels that have both classes in it."""
    figures = {f"micro_{name}": values for name, values in ranking_draws(labels, scores, weights).items()}
    columns = [ranking_draws(*column, weights) for column in zip(labels.T.copy(), scores.T.copy(), strict=True)]
    for name in ("auroc", "auprc"):
        values = np.ma.masked_invalid([column[name] for column in columns])
        figures[f"macro_{name}"] = values.mean(axis=0).filled(np.nan)
    return figures


def interval(values: np.ndarray, lowest: float = 0) -> list[float] | None:
    """The percentile interval of a figure that is at most 1, from its value on the split itself and then its draws.

    It is moved so that the draws' median is the figure. Repeated cases raise a rare label's average precision, and
    over many labels the plain interval would miss the figure that it is of.
    """
    figure, draws = values[0], values[1:][~np.isnan(values[1:])]
    if not len(draws):
        return None
    low, median, high = np.quantile(draws, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2])
    return (np.array([low, high]) + (figure - median)).clip(lowest, 1).tolist()
