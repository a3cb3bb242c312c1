"""All that `evaluate` says of a model that predicts outcomes."""

from typing import Any

import numpy as np
from scipy.special import expit

from hf_dynpl.evaluation.baseline import score_baseline
from hf_dynpl.evaluation.bootstrap import Draws, draw_weights, interval, multilabel_draws, ranking_draws
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import binary_metrics
from hf_dynpl.evaluation.problem_list import ranking_report, score_problem_lists
from hf_dynpl.evaluation.risk_metrics import DECISION_THRESHOLDS, calibration_metrics, f1_score, net_benefit
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics
from hf_dynpl.models.modeling_baseline import BaselineModel

BOOTSTRAP_DRAWS = 1000
CUTOFFS = (5, 8, 15)

Cells = tuple[np.ndarray, np.ndarray]  # Labels, and logits.


class _Scored:
    """One model's labels and logits on a split."""

    def __init__(self, model: Any, examples: Examples) -> None:
        score = score_baseline if isinstance(model, BaselineModel) else score_problem_lists
        self.config, self.arrays = model.config, score(model, examples)
        columns = zip(self.arrays["labels"].T, self.arrays["logits"].T, strict=True)
        self.outcomes: dict[str, Cells] = dict(zip(self.config.outcomes, columns, strict=True))
        self.codes: list[str] = self.config.problem_codes if "problem_logits" in self.arrays else []

    def problems(self, codes: list[str]) -> Cells:
        places = {code: index for index, code in enumerate(self.codes)}
        columns = [places[code] for code in codes]
        return self.arrays["problem_labels"][:, columns], self.arrays["problem_logits"][:, columns]


def evaluate_outcomes(
    model: Any,
    examples: Examples,
    *,
    bootstrap: int = BOOTSTRAP_DRAWS,
    seed: int = 0,
    baseline: tuple[Any, Examples] | None = None,
) -> dict[str, Any]:
    """
    Args:
        bootstrap: How many draws of the patients the intervals rest on. 0 leaves them out.
        baseline: Another model, with the same rows in its own tokens, to compare with on the same draws.
    """
    ours = _Scored(model, examples)
    report = ranking_report(model.config, ours.arrays)
    for name, (labels, logits) in ours.outcomes.items():
        threshold = model.config.outcome_thresholds.get(name, 0.5)
        decisions = {"threshold": threshold, "f1": f1_score(labels, expit(logits) >= threshold)}
        report["outcomes"][name] |= calibration_metrics(labels, logits) | decisions
    if ours.codes:
        report["problems"] |= _list_metrics(*ours.problems(ours.codes), model.problem_thresholds.cpu().numpy())

    # The first draw is the split itself.
    weights = np.pad(draw_weights(examples.patients(), bootstrap, seed), ((0, 0), (1, 0)), constant_values=1)
    if bootstrap:
        draws = _draws(ours, list(ours.outcomes), ours.codes, weights)
        report["intervals"] = {name: {key: interval(v) for key, v in found.items()} for name, found in draws.items()}
    if baseline is not None:
        if not hasattr(baseline[0].config, "outcomes"):
            raise ValueError("--baseline is a diagnosis model. Name a model of the same family.")
        report["gains"] = _gains(ours, _Scored(*baseline), weights)
    return report | {"net_benefit": _net_benefits(ours.outcomes), "subgroups": _subgroups(ours.outcomes, examples)}


def _list_metrics(labels: np.ndarray, logits: np.ndarray, thresholds: np.ndarray) -> dict[str, float | None]:
    flagged = expit(logits) >= thresholds
    scores = [f1_score(*column) for column in zip(labels.T, flagged.T, strict=True) if (column[0] == 1).any()]
    rows = row_metrics(labels, logits, CUTOFFS)
    return {
        "micro_f1": f1_score(labels, flagged),
        "macro_f1": mean_known(np.array(scores, dtype=float)),
        **{f"precision_at_{k}": mean_known(rows[f"precision_at_{k}"]) for k in CUTOFFS},
    }


def _draws(scored: _Scored, outcomes: list[str], codes: list[str], weights: np.ndarray) -> dict[str, Draws]:
    """By `outcomes.NAME` or `problems`: the path of those figures in the report."""
    draws = {f"outcomes.{name}": ranking_draws(*scored.outcomes[name], weights) for name in outcomes}
    return draws | ({"problems": multilabel_draws(*scored.problems(codes), weights)} if codes else {})


def _gains(ours: _Scored, theirs: _Scored, weights: np.ndarray) -> dict[str, dict[str, Any]]:
    """Ours less theirs, on the outcomes and problems that both models have."""
    outcomes = [name for name in ours.outcomes if name in theirs.outcomes]
    codes = sorted(set(ours.codes) & set(theirs.codes))
    if not outcomes and not codes:
        raise ValueError("--baseline shares no outcome or problem with the model, so there is nothing to compare.")
    first, second = (_draws(scored, outcomes, codes, weights) for scored in (ours, theirs))
    gains: dict[str, dict[str, Any]] = {}
    for part, figures in first.items():
        for name, values in figures.items():
            both = np.stack([values, second[part][name]])
            difference = both[0] - both[1]
            point = {"model": both[0, :1], "baseline": both[1, :1], "gain": difference[:1]}
            gains[f"{part}.{name}"] = {key: mean_known(value) for key, value in point.items()}
            gains[f"{part}.{name}"] |= {"interval": interval(difference, lowest=-1)}
    return gains


def _net_benefits(outcomes: dict[str, Cells]) -> dict[str, dict[str, float | None]]:
    curves = {}
    for name, (labels, logits) in outcomes.items():
        for policy, risks in (("model", expit(logits)), ("everyone", np.ones(len(labels)))):
            curves[f"{name}.{policy}"] = {str(at): net_benefit(labels, risks, at) for at in DECISION_THRESHOLDS}
    return curves


def _subgroups(outcomes: dict[str, Cells], examples: Examples) -> dict[str, dict[str, float | None]]:
    groups, figures = examples.groups(), {}
    for name, (labels, logits) in outcomes.items():
        for group, values in groups.items():
            for value in np.unique(values):
                rows = (values == value) & (labels >= 0)
                rates = {"rate": mean_known(labels[rows]), "mean_risk": mean_known(expit(logits[rows]))}
                figures[f"{name}.{group}={value}"] = binary_metrics(labels[rows], logits[rows]) | rates
    return figures
