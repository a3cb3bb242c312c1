"""What the evaluation report plots. A curve is thinned, and holds no one patient's score."""

from typing import Any

import numpy as np

from hf_dynpl.evaluation.risk_metrics import CALIBRATION_BINS, binned_sums, calibration_bins, net_benefits

POINTS, RISK_FACTORS = 100, 15
# The mean risk of fewer rows comes close to being a patient's own.
FEWEST_ROWS = 10
THRESHOLDS = [step / 1000 for step in (*range(1, 20), *range(20, 1000, 10))]

Curve = dict[str, list[Any]]


def _rounded(**axes: Any) -> Curve:
    return {name: np.round(values, 6).tolist() for name, values in axes.items()}


def _thinned(scores: np.ndarray, count: int) -> np.ndarray:
    return scores[np.linspace(0, len(scores) - 1, count).round().astype(int)]


def _ranking_curves(labels: np.ndarray, logits: np.ndarray) -> dict[str, Curve]:
    cases, others = np.sort(logits[labels == 1]), np.sort(logits[labels == 0])
    if not len(cases) or not len(others):
        return {}

    def flagged(thresholds: np.ndarray) -> list[np.ndarray]:
        return [len(scores) - np.searchsorted(scores, np.unique(thresholds)[::-1]) for scores in (cases, others)]

    levels = _thinned(cases, POINTS)
    true, false = flagged(levels)
    precision_recall = _rounded(recall=true / len(cases), precision=true / (true + false))
    # The point just above each level is the corner of its step.
    true, false = flagged(np.concatenate([levels, np.nextafter(levels, np.inf), _thinned(others, POINTS // 4)]))
    rates = np.unique([(0, 0), *zip(false / len(others), true / len(cases), strict=True)], axis=0)
    roc = _rounded(false_positive_rate=rates[:, 0], true_positive_rate=rates[:, 1])
    return {"roc": roc, "precision_recall": precision_recall}


def curves_of(labels: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
    """Of an outcome, or of the pooled cells of (rows, labels) arrays. A curve that is undefined is left out."""
    if not (known := int((labels >= 0).sum())):
        return {}
    bins = CALIBRATION_BINS if labels.ndim > 1 else int(np.clip(known // (2 * FEWEST_ROWS), 1, CALIBRATION_BINS))
    sums = binned_sums(labels, logits, calibration_bins(labels, logits, bins))
    cells, cases, risks, _ = sums[:, (sums[0] > 0).sum(axis=1) >= FEWEST_ROWS].sum(axis=2)
    calibration = _rounded(risk=risks / cells, rate=cases / cells, cells=cells.astype(int))
    return {
        "rate": int((labels == 1).sum()) / known,
        **_ranking_curves(labels, logits),
        **({"calibration": calibration} if len(cells) else {}),
        "decision": _rounded(threshold=THRESHOLDS, **net_benefits(labels, logits, THRESHOLDS)),
    }


def risk_factors(model: Any) -> dict[str, list[dict[str, Any]]]:
    """For each outcome, the problems with the highest and the lowest weights, highest first.

    `importance` is the pipeline's. A baseline that reads text has no problems, and so no risk factors.
    """
    config, factors = model.config, {}
    if config.model_type == "dynpl_baseline" and config.reads_text:
        return {}
    for name, weights in zip(config.outcomes, model.outcome_layer.weight.detach().float().cpu().numpy(), strict=True):
        order = np.argsort(-weights, kind="stable")
        ends = [*order[weights[order] > 0][:RISK_FACTORS], *order[weights[order] < 0][-RISK_FACTORS:]]
        factors[name] = [
            {
                "code": config.problem_codes[problem],
                "name": config.problem_names[problem],
                "importance": float(weights[problem] / np.abs(weights).max()),
            }
            for problem in ends
        ]
    return factors
