"""A diagnosis model's figures: on each draw of the support sets, and then in each draw of the patients."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from scipy.special import logit

from hf_dynpl.evaluation.bootstrap import Draws, macro_draws, mean_draws, mean_of_defined, point
from hf_dynpl.evaluation.risk_metrics import calibration_draws, f1_draws
from hf_dynpl.evaluation.row_metrics import row_metrics, standard_error
from hf_dynpl.evaluation.support_cases import Cases

# The logits (cases, labels) for each draw of the sets, or one such array for a model that takes no support.
Scores = np.ndarray | Iterable[np.ndarray]


def _figures(cells: np.ndarray, logits: np.ndarray, threshold: float, weights: np.ndarray) -> Draws:
    return (
        macro_draws(cells, logits, weights)
        | mean_draws(row_metrics(cells, logits), weights)
        | f1_draws(cells, logits >= logit(threshold), weights)
        | calibration_draws(cells, logits, weights)
    )


def diagnosis_draws(
    cases: Cases, scores: Scores, weights: np.ndarray, threshold: float = 0.5
) -> tuple[dict[str, Any], Draws]:
    """Means over the draws of the sets with their standard errors, and those means in each draw of the patients."""
    tables = iter(repeat(scores) if isinstance(scores, np.ndarray) else scores)
    drawn = [
        _figures(cases.cells(draw, cases.support_size), next(tables), threshold, weights) for draw in range(cases.draws)
    ]
    means = {name: mean_of_defined(np.array([figures[name] for figures in drawn])) for name in drawn[0]}
    points, cells = [point(figures) for figures in drawn], cases.cells(0, cases.support_size)
    return {
        **point(means),
        **{f"{name}_se": standard_error([figures[name] for figures in points]) for name in means},
        "threshold": threshold,
        "labels": cells.shape[1],
        "unscored_labels": int((~((cells == 1).any(axis=0) & (cells == 0).any(axis=0))).sum()),
        # Rows without any of the labels have no ranking to score, and count in the other figures only.
        "ranked_rows": int((cells == 1).any(axis=1).sum()),
    }, means


def diagnosis_metrics(cases: Cases, scores: Scores) -> dict[str, Any]:
    return diagnosis_draws(cases, scores, np.ones((len(cases), 1)))[0]
