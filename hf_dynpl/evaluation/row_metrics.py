"""How well each row's labels are ranked. Labels are 0, 1, or NaN for a cell that is left out."""

import numpy as np

CUTOFFS = (1, 5, 10, 30)
# Bounds the memory of sorting rows.
_BLOCK_CELLS = 1 << 18


def _count(table: np.ndarray, rows: np.ndarray, values: np.ndarray, compare: np.ufunc) -> np.ndarray:
    """`np.searchsorted` with another row of a sorted table for each value: how many of its cells compare true."""
    counts, width = np.zeros(len(rows), dtype=np.int64), table.shape[1]
    for bit in reversed(range(width.bit_length())):
        tried = np.minimum(counts + (1 << bit), width)
        counts = np.where(compare(table[rows, tried - 1], values), tried, counts)
    return counts


def _standings(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each positive cell: its row; the cells above it; those above or level; and the positives among the latter."""
    parts, step = [np.empty((4, 0), dtype=np.int64)], max(_BLOCK_CELLS // labels.shape[1], 1)
    for start in range(0, len(labels), step):
        truth, keys = labels[start : start + step], -scores[start : start + step]
        rows, columns = np.nonzero(truth == 1)
        known, cases = (np.sort(np.where(cells, keys, np.nan)) for cells in (truth >= 0, truth == 1))  # NaN goes last.
        searches = (known, np.less), (known, np.less_equal), (cases, np.less_equal)
        counts = [_count(table, rows, keys[rows, columns], compare) for table, compare in searches]
        parts.append(np.stack([start + rows, *counts]))
    return np.concatenate(parts, axis=1)


def row_metrics(labels: np.ndarray, scores: np.ndarray, cutoffs: tuple[int, ...] = CUTOFFS) -> dict[str, np.ndarray]:
    """Each row's average precision (`map`), nDCG, and nDCG, precision and recall at each cutoff.

    A row with no positive has NaN. Ties are treated as scikit-learn does: level cells share their ranks.
    """
    rows, above, reached, found = _standings(labels, scores)
    positives = np.bincount(rows, minlength=len(labels))
    gains = np.concatenate([[0], np.cumsum(1 / np.log2(np.arange(labels.shape[1]) + 2))])

    def per_row(values: np.ndarray, divisor: np.ndarray | int) -> np.ndarray:
        return np.bincount(rows, values, len(labels)) / np.where(positives > 0, divisor, np.nan)

    def ndcg(cutoff: int) -> np.ndarray:
        shares = (gains[reached.clip(max=cutoff)] - gains[above.clip(max=cutoff)]) / (reached - above)
        return per_row(shares, gains[positives.clip(max=cutoff)])

    figures = {"map": per_row(found / reached, positives), "ndcg": ndcg(labels.shape[1])}
    for cutoff in cutoffs:
        hits = ((cutoff - above) / (reached - above)).clip(0, 1)
        figures[f"ndcg_at_{cutoff}"] = ndcg(cutoff)
        figures[f"precision_at_{cutoff}"] = per_row(hits, cutoff)
        figures[f"recall_at_{cutoff}"] = per_row(hits, positives)
    return figures


def mean_known(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean(dtype=np.float64)) if known.size else None


def standard_error(values: list[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return float(np.std(defined, ddof=1) / np.sqrt(len(defined))) if len(defined) > 1 else None
