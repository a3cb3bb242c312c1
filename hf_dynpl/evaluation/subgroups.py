"""Figures for each of a dataset's groups, such as `sex=F`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from hf_dynpl.evaluation.bootstrap import Draws, mean_draws, ranking_draws
from hf_dynpl.evaluation.metrics import binary_metrics, label_aurocs, mean_defined
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics

Groups = Mapping[str, np.ndarray]  # For each kind of subgroup, each row's.
# The figures by `NAME.sex=F`, and the draws of those that get an interval.
Subgroups = tuple[dict[str, dict[str, Any]], dict[str, Draws]]


def _members(name: str, groups: Groups, known: np.ndarray | np.bool_) -> Iterator[tuple[str, np.ndarray]]:
    for group, values in groups.items():
        for value in np.unique(values):
            yield f"{name}.{group}={value}", np.flatnonzero((values == value) & known)


def outcome_subgroups(
    name: str, labels: np.ndarray, logits: np.ndarray, groups: Groups, weights: np.ndarray
) -> Subgroups:
    figures, draws = {}, {}
    for key, rows in _members(name, groups, labels >= 0):
        rates = {"rate": mean_known(labels[rows]), "mean_risk": mean_known(expit(logits[rows]))}
        figures[key] = binary_metrics(labels[rows], logits[rows]) | rates
        if figures[key]["auroc"] is not None:
            draws[f"subgroups.{key}"] = ranking_draws(labels[rows], logits[rows], weights[rows])
    return figures, draws


def label_subgroups(
    name: str, labels: np.ndarray, logits: np.ndarray, groups: Groups, weights: np.ndarray
) -> Subgroups:
    """Of (rows, labels) arrays. Only mAP gets an interval: macro AUROC's is too slow to repeat for each group."""
    figures: dict[str, dict[str, Any]] = {}
    draws, precisions = {}, row_metrics(labels, logits, ())["map"] if groups else np.empty(0)
    for key, rows in _members(name, groups, (labels >= 0).any(axis=1)):
        aurocs = label_aurocs(labels[rows], logits[rows])
        figures[key] = {
            "rows": len(rows),
            "macro_auroc": mean_defined(aurocs),
            "unscored_labels": aurocs.count(None),
            "map": mean_known(precisions[rows]),
        }
        draws[f"subgroups.{key}"] = mean_draws({"map": precisions[rows]}, weights[rows])
    return figures, draws
