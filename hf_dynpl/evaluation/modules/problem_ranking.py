"""The `problem_ranking` module for `evaluate`."""

from typing import Any

import numpy as np

from hf_dynpl.evaluation.metrics import multilabel_metrics
from hf_dynpl.evaluation.modules.base import RankingMetric


class ProblemRanking(RankingMetric):
    """Micro and macro AUROC and AUPRC of extracted problems. A label with one class only is not averaged."""

    def figures(self, labels: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
        return multilabel_metrics(labels, scores)
