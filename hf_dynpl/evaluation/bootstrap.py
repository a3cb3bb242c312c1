"""Intervals from drawing patients with replacement.

A draw is a weight for each row: how often its patient was drawn. Scores are sorted once, and each figure is then a
weighted sum, for many draws together.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from hf_dynpl.evaluation.metrics import label_columns

LEVEL, BOOTSTRAP_DRAWS = 0.95, 1000
# How many draws, scores of cases and labels are worked on together, so that the tables stay in the processor's cache.
# With 128 draws, a column's cells compete for the same lines of that cache, and running sums are much slower.
_DRAWS, _LEVELS, _LABELS = 126, 512, 64
# Of these, less or more is not simply better.
_UNCOMPARED = ("calibration_error", "calibration_slope")

Draws = dict[str, np.ndarray]  # For each figure, its value in each draw. NaN is undefined.


def draw_weights(patients: list[str], draws: int, seed: int) -> np.ndarray:
    """(rows, draws). A patient's rows are not independent, so they are drawn together."""
    return split_weights(patients, draws, seed)[:, 1:]


def split_weights(patients: list[str], draws: int, seed: int) -> np.ndarray:
    """(rows, 1 + draws): the split itself and then its draws, as `point` and `interval` take figures."""
    if min(draws, seed) < 0:
        raise ValueError("The number of bootstrap draws and the seed must be 0 or more.")
    names, owners = np.unique(patients, return_inverse=True)
    rng, weights = np.random.default_rng(seed), np.ones((len(owners), 1 + draws), dtype=np.float32)
    for start in range(1, 1 + draws, _DRAWS):
        block = weights[:, start : start + _DRAWS]
        counts = [np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names)) for _ in block.T]
        block[:] = np.array(counts, dtype=np.float32).T[owners]
    return weights


def _blocks(weights: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, weights.shape[1], _DRAWS):
        yield np.ascontiguousarray(weights[:, start : start + _DRAWS], dtype=np.float32)


def weighted_sums(values: Any, weights: np.ndarray) -> np.ndarray:
    """(sums, draws), from dense or sparse (sums, rows)."""
    return np.concatenate([values @ block.astype(np.float64) for block in _blocks(weights)], axis=1)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def mean_draws(figures: Mapping[str, np.ndarray], weights: np.ndarray) -> Draws:
    """The mean of each figure over the rows where it is not NaN."""
    values = np.array(list(figures.values()))
    totals, counts = np.split(weighted_sums(np.concatenate([np.nan_to_num(values), ~np.isnan(values)]), weights), 2)
    return dict(zip(figures, ratio(totals, counts), strict=True))


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """Over the first axis."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


class _Ranking:
    """Where each row's cells stand among the levels, which are the distinct scores of cases, highest first."""

    def __init__(self, labels: np.ndarray, scores: np.ndarray) -> None:
        labels, scores = labels.reshape(len(labels), -1), scores.reshape(len(labels), -1)
        levels = np.unique(scores[labels == 1])
        self.others = (labels == 0).sum(axis=1, dtype=np.float32)
        # A cell below every case counts in the total alone.
        counted = (labels >= 0) & (scores >= levels.min(initial=np.inf))
        scores, is_case = scores[counted], labels[counted] == 1
        places = np.searchsorted(levels, scores, "right").astype(np.int32)
        # Three lines a level: the other cells between it and the one above, those level with it, and its cases.
        lines = 3 * (len(levels) - places) + (levels[places - 1] == scores) + is_case
        entries = np.ones(len(lines), dtype=np.float32), lines, np.append(0, counted.sum(axis=1).cumsum())
        tally = sparse.csc_array(entries, shape=(3 * len(levels), len(labels))).tocsr()
        tally.sum_duplicates()
        starts = range(0, tally.shape[0], 3 * _LEVELS)
        self.parts = [tally] if len(starts) == 1 else [tally[start : start + 3 * _LEVELS] for start in starts]

    def figures(self, weights: np.ndarray) -> np.ndarray:
        """(2, draws): AUROC and average precision."""
        found, false = np.zeros((2, 1, weights.shape[1]))
        misordered, precision = np.zeros((2, weights.shape[1]))
        for part in self.parts:
            above, tied, cases = (part @ weights).reshape(-1, 3, weights.shape[1]).swapaxes(0, 1).astype(np.float64)
            found, false = found[-1] + cases.cumsum(axis=0), false[-1] + (above + tied).cumsum(axis=0)
            misordered += np.einsum("ld,ld->d", cases, false) - np.einsum("ld,ld->d", cases, tied) / 2
            precision += np.einsum("ld,ld->d", cases, found / np.maximum(found + false, 1))
        others = self.others @ weights
        count = np.where((others > 0) & (found[-1] > 0), found[-1], np.nan)
        return np.stack([1 - misordered / (count * others), precision / count])


def ranking_draws(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Draws:
    """AUROC and average precision in each draw, over all cells of (rows,) or (rows, labels) arrays."""
    auroc, auprc = np.concatenate(list(map(_Ranking(labels, scores).figures, _blocks(weights))), axis=1)
    return {"auroc": auroc, "auprc": auprc}


def macro_draws(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Draws:
    """The means over the labels that have both classes in a draw."""
    rankings = (_Ranking(*column) for column in label_columns(labels, scores) if (column[0] == 1).any())
    totals, counts = np.zeros((2, 2, weights.shape[1]))
    while group := list(islice(rankings, _LABELS)):
        values = np.concatenate([[ranking.figures(block) for ranking in group] for block in _blocks(weights)], axis=2)
        totals += np.nansum(values, axis=0)
        counts += (~np.isnan(values)).sum(axis=0)
    return dict(zip(("macro_auroc", "macro_auprc"), ratio(totals, counts), strict=True))


def multilabel_draws(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Draws:
    micro = {f"micro_{name}": values for name, values in ranking_draws(labels, scores, weights).items()}
    return micro | macro_draws(labels, scores, weights)


def point(draws: Draws) -> dict[str, float | None]:
    """Each figure on the split itself."""
    return {name: None if np.isnan(values[0]) else float(values[0]) for name, values in draws.items()}


def interval(values: np.ndarray, lowest: float = 0, highest: float = 1) -> list[float] | None:
    """The percentile interval of a figure, from its value on the split itself and then its draws.

    It is moved so that the draws' median is the figure. Repeated cases raise a rare label's average precision, and
    over many labels the plain interval would miss the figure that it is of.
    """
    figure, draws = values[0], values[1:][~np.isnan(values[1:])]
    if not len(draws) or np.isnan(figure):
        return None
    low, median, high = np.quantile(draws, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2])
    return (np.array([low, high]) + (figure - median)).clip(lowest, highest).tolist()


def intervals(parts: Mapping[str, Draws]) -> dict[str, dict[str, list[float] | None]]:
    limits = {"calibration_slope": (-np.inf, np.inf), "map_gain": (-1, 1)}
    return {
        part: {name: interval(values, *limits.get(name, (0, 1))) for name, values in draws.items()}
        for part, draws in parts.items()
    }


def gains(ours: Mapping[str, Draws], theirs: Mapping[str, Draws]) -> dict[str, dict[str, Any]]:
    """Ours less theirs in the same draws, as `PART.FIGURE`, for each of their parts."""
    table: dict[str, dict[str, Any]] = {}
    for part, draws in theirs.items():
        for name in (name for name in draws if name not in _UNCOMPARED):
            gain = ours[part][name] - draws[name]
            figures = point({"model": ours[part][name], "baseline": draws[name], "gain": gain})
            table[f"{part}.{name}"] = {**figures, "interval": interval(gain, lowest=-1)}
    return table
