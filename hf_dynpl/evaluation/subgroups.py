"""Figures for each of a dataset's groups, such as `sex=F`. None is about a few patients."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from hf_dynpl.evaluation.bootstrap import Draws, mean_draws, ranking_draws
from hf_dynpl.evaluation.metrics import binary_metrics, label_aurocs, mean_defined
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics

# The mean risk of fewer comes close to being a patient's own, and so small a group's name may be a patient's.
FEWEST_PATIENTS = 10

Figures = dict[str, dict[str, Any]]  # By `NAME.sex=F`.


class Subgroups:
    """Gives the figures of the groups that are large enough, and gathers what else a report says of them.

    Args:
        groups: For each kind of subgroup, each row's.
    """

    def __init__(self, groups: Mapping[str, np.ndarray], patients: Sequence[str], weights: np.ndarray) -> None:
        self.groups, self.weights = groups, weights
        self.patients = np.unique(patients, return_inverse=True)[1]
        self.draws: dict[str, Draws] = {}  # Of the figures that get an interval.
        self.left_out: dict[str, int] = {}  # How many groups, by `outcomes.NAME`, `problems` or `diagnoses`.

    def _members(self, part: str, known: np.ndarray | np.bool_) -> Iterator[tuple[str, np.ndarray, bool]]:
        """Each large group's key and rows, and whether to withhold its sums.

        The whole split's sums less the large groups' are the small groups'. Where those have too few patients even
        together, the sums of one large group must go with them.
        """
        rows = np.flatnonzero(known)
        for kind, values in self.groups.items():
            names, places = np.unique(values[rows], return_inverse=True)
            sizes = np.bincount(np.unique([places, self.patients[rows]], axis=1)[0], minlength=len(names))
            large = np.flatnonzero(sizes >= FEWEST_PATIENTS)
            if len(large) < len(names):
                self.left_out[part] = self.left_out.get(part, 0) + len(names) - len(large)
            rest = len(np.unique(self.patients[rows[sizes[places] < FEWEST_PATIENTS]]))
            for place in large:
                is_cover = 0 < rest < FEWEST_PATIENTS and place == large[sizes[large].argmin()]
                yield f"{part.removeprefix('outcomes.')}.{kind}={names[place]}", rows[places == place], is_cover

    def of_outcome(self, name: str, labels: np.ndarray, logits: np.ndarray) -> Figures:
        figures = {}
        for key, rows, is_cover in self._members(f"outcomes.{name}", labels >= 0):
            rates = {"rate": mean_known(labels[rows]), "mean_risk": mean_known(expit(logits[rows]))}
            withheld = dict.fromkeys(("positives", *rates) if is_cover else ())
            figures[key] = binary_metrics(labels[rows], logits[rows]) | rates | withheld
            if figures[key]["auroc"] is not None:
                self.draws[f"subgroups.{key}"] = ranking_draws(labels[rows], logits[rows], self.weights[rows])
        return figures

    def of_labels(self, part: str, labels: np.ndarray, logits: np.ndarray) -> Figures:
        """Of (rows, labels) arrays. Only mAP gets an interval: macro AUROC's is too slow to repeat for each group."""
        figures: Figures = {}
        precisions = row_metrics(labels, logits, ())["map"] if self.groups else np.empty(0)
        for key, rows, _ in self._members(part, (labels >= 0).any(axis=1)):  # No figure here sums risks or labels.
            aurocs = label_aurocs(labels[rows], logits[rows])
            figures[key] = {
                "rows": len(rows),
                "macro_auroc": mean_defined(aurocs),
                "unscored_labels": aurocs.count(None),
                "map": mean_known(precisions[rows]),
            }
            self.draws[f"subgroups.{key}"] = mean_draws({"map": precisions[rows]}, self.weights[rows])
        return figures
