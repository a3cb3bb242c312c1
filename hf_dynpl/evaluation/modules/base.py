"""What the `evaluate` modules share: their inputs, and the checks on them."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import datasets
import evaluate
import numpy as np

_INPUTS = """
Args:
    predictions: Scores or probabilities, {shape}. Only their order counts.
    references: Labels of the same shape: 1, 0, or None, NaN or a negative number for one that is left out.
"""


class RankingMetric(evaluate.Metric, ABC):
    """Abstract, so that `evaluate.load` passes over it and takes the class that a module defines."""

    many_labels: ClassVar[bool] = True

    @abstractmethod
    def figures(self, labels: np.ndarray, scores: np.ndarray) -> dict[str, Any]: ...

    def _info(self) -> evaluate.MetricInfo:
        cell = datasets.Value("float64")  # Rounding to float32 would make ties.
        row = datasets.List(cell) if self.many_labels else cell
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description=_INPUTS.format(shape="(rows, labels)" if self.many_labels else "(rows,)"),
            features=datasets.Features({"predictions": row, "references": row}),
        )

    def _compute(self, predictions: Any, references: Any) -> dict[str, Any]:
        try:
            scores, labels = np.array(predictions, dtype=float), np.array(references, dtype=float)
        except ValueError:
            raise ValueError("Every row of predictions and of references needs one value for each label.") from None
        if scores.shape != labels.shape or not scores.size:
            raise ValueError(f"Expected scores and labels of one shape, but got {scores.shape} and {labels.shape}.")
        known = labels >= 0
        if not np.isin(labels[known], (0, 1)).all():
            raise ValueError("references must be 1, 0, or None for unknown. Are they swapped with the predictions?")
        if np.isnan(scores[known]).any():
            raise ValueError("A prediction is missing or NaN where its label is known. Give a score for each.")
        return self.figures(np.where(known, labels, np.nan), scores)
