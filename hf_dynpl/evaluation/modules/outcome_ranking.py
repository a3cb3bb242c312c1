"""The `outcome_ranking` module for `evaluate`."""

from typing import Any

import numpy as np

from hf_dynpl.evaluation.metrics import binary_metrics
from hf_dynpl.evaluation.modules.base import RankingMetric


class OutcomeRanking(RankingMetric):
    """AUROC and AUPRC of one outcome. Both are None unless both classes are present."""

    many_labels = False

    def figures(self, labels: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
        return binary_metrics(labels, scores)
