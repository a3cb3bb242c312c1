"""Ranking metrics in NumPy, equal to scikit-learn's. Labels are 0, 1, or NaN for a cell that is left out."""

from collections.abc import Iterator

import numpy as np

_COLUMNS = 64


def label_columns(*tables: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Each label's column of (rows, labels) arrays. They are copied a few at a time, to be contiguous."""
    for start in range(0, tables[0].shape[1], _COLUMNS):
        yield from zip(*(table[:, start : start + _COLUMNS].T.copy() for table in tables), strict=True)


def ranking_metrics(labels: np.ndarray, scores: np.ndarray) -> tuple[float | None, float | None]:
    """AUROC and average precision of one vector of scores. Both are None unless both classes are present."""
    positives, negatives = np.sort(scores[labels == 1]), np.sort(scores[labels == 0])
    if not len(positives) or not len(negatives):
        return None, None
    below, up_to = np.searchsorted(negatives, positives, "left"), np.searchsorted(negatives, positives, "right")
    auroc = (below + up_to).mean() / 2 / len(negatives)
    # The precision with each positive's own score as the threshold, so that ties count together.
    true_positives = len(positives) - np.searchsorted(positives, positives, "left")
    return float(auroc), float((true_positives / (true_positives + len(negatives) - below)).mean())


def label_aurocs(labels: np.ndarray, scores: np.ndarray) -> list[float | None]:
    return [ranking_metrics(*column)[0] for column in label_columns(labels, scores)]


def mean_defined(values: list[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return float(np.mean(defined)) if defined else None


def binary_metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, float | None]:
    auroc, auprc = ranking_metrics(labels, scores)
    return {"auroc": auroc, "auprc": auprc, "known": int((labels >= 0).sum()), "positives": int((labels == 1).sum())}


def multilabel_metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, float | None]:
    """Micro and macro figures of (rows, labels) arrays. A label with one class only is counted, and not averaged."""
    columns = label_columns(labels, scores)
    aurocs, auprcs = (list(values) for values in zip(*(ranking_metrics(*column) for column in columns), strict=True))
    micro_auroc, micro_auprc = ranking_metrics(labels.ravel(), scores.ravel())
    return {
        "micro_auroc": micro_auroc,
        "macro_auroc": mean_defined(aurocs),
        "micro_auprc": micro_auprc,
        "macro_auprc": mean_defined(auprcs),
        "labels": len(aurocs),
        "unscored_labels": aurocs.count(None),
    }
