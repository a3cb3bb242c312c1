"""The `diagnosis_ranking` module for `evaluate`."""

from typing import Any

import numpy as np

from hf_dynpl.evaluation.metrics import multilabel_metrics
from hf_dynpl.evaluation.modules.base import RankingMetric
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics


class DiagnosisRanking(RankingMetric):
    """Macro AUROC over labels; mAP, nDCG, precision and recall over admissions. Mark given codes as unknown."""

    def figures(self, labels: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
        means = {name: mean_known(values) for name, values in row_metrics(labels, scores).items()}
        return {"macro_auroc": multilabel_metrics(labels, scores)["macro_auroc"], **means}
