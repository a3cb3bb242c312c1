"""All that `evaluate` says of a model that predicts outcomes."""

from typing import Any

import numpy as np
from scipy.special import expit

from hf_dynpl.evaluation.bootstrap import (
    BOOTSTRAP_DRAWS,
    Draws,
    gains,
    intervals,
    mean_draws,
    multilabel_draws,
    point,
    ranking_draws,
    split_weights,
)
from hf_dynpl.evaluation.curves import curves_of, risk_factors
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.problem_list import ranking_report, score_problem_lists
from hf_dynpl.evaluation.risk_metrics import calibration_draws, f1_draws, net_benefit_table
from hf_dynpl.evaluation.row_metrics import row_metrics
from hf_dynpl.evaluation.subgroups import Subgroups

CUTOFFS = (5, 8, 15)

Cells = tuple[np.ndarray, np.ndarray]  # Labels, and logits.


def outcome_draws(labels: np.ndarray, logits: np.ndarray, threshold: float, weights: np.ndarray) -> Draws:
    f1 = f1_draws(labels[:, None], expit(logits[:, None]) >= threshold, weights)["micro_f1"]
    return ranking_draws(labels, logits, weights) | calibration_draws(labels, logits, weights) | {"f1": f1}


def problem_draws(labels: np.ndarray, logits: np.ndarray, thresholds: np.ndarray, weights: np.ndarray) -> Draws:
    rows = row_metrics(labels, logits, CUTOFFS)
    return (
        multilabel_draws(labels, logits, weights)
        | f1_draws(labels, expit(logits) >= thresholds, weights)
        | mean_draws({name: values for name, values in rows.items() if name.startswith("precision")}, weights)
        | calibration_draws(labels, logits, weights)
    )


class _Scored:
    """One model's labels and logits on a split."""

    def __init__(self, model: Any, examples: Examples) -> None:
        self.model, self.arrays = model, score_problem_lists(model, examples)
        columns = zip(self.arrays["labels"].T, self.arrays["logits"].T, strict=True)
        self.outcomes: dict[str, Cells] = dict(zip(model.config.outcomes, columns, strict=True))
        self.thresholds = {name: model.config.outcome_thresholds.get(name, 0.5) for name in self.outcomes}
        self.codes: list[str] = model.config.problem_codes if "problem_logits" in self.arrays else []
        self.places = {code: index for index, code in enumerate(self.codes)}

    @property
    def problems(self) -> Cells:
        return self.arrays["problem_labels"], self.arrays["problem_logits"]

    def truth(self, code: str) -> bytes | None:
        return self.problems[0][:, self.places[code]].tobytes() if code in self.places else None

    def draws(self, outcomes: list[str], codes: list[str], weights: np.ndarray) -> dict[str, Draws]:
        """By `outcomes.NAME` or `problems`: the path of those figures in the report."""
        draws = {
            f"outcomes.{name}": outcome_draws(*self.outcomes[name], self.thresholds[name], weights) for name in outcomes
        }
        if codes:
            columns = slice(None) if codes == self.codes else [self.places[code] for code in codes]
            labels, logits = (table[:, columns] for table in self.problems)
            thresholds = self.model.problem_thresholds.cpu().numpy()[columns]
            draws["problems"] = problem_draws(labels, logits, thresholds, weights)
        return draws


def evaluate_outcomes(
    model: Any,
    examples: Examples,
    *,
    bootstrap: int = BOOTSTRAP_DRAWS,
    seed: int = 0,
    baseline: tuple[Any, Examples] | None = None,
    curves: bool = False,
) -> dict[str, Any]:
    """
    Args:
        bootstrap: How many draws of the patients the intervals rest on. 0 leaves them out.
        baseline: Another model, with the same rows in its own tokens, to compare with on the same draws.
        curves: Whether to add `curves` and `risk_factors`.
    """
    if baseline is not None and not hasattr(baseline[0].config, "outcomes"):
        raise ValueError("--baseline is a diagnosis model. Name a model of the same family.")
    weights = split_weights(patients := examples.patients(), bootstrap, seed)
    ours, subgroups = _Scored(model, examples), Subgroups(examples.groups(), patients, weights)
    report, draws = ranking_report(model.config, ours.arrays), ours.draws(list(ours.outcomes), ours.codes, weights)
    if baseline is not None:
        report |= _gains(ours, _Scored(*baseline), draws, weights)
    report |= {"net_benefit": {}, "subgroups": {}}
    for name, cells in ours.outcomes.items():
        report["outcomes"][name] |= point(draws[f"outcomes.{name}"]) | {"threshold": ours.thresholds[name]}
        report["net_benefit"] |= net_benefit_table(name, *cells)
        report["subgroups"] |= subgroups.of_outcome(name, *cells)
    if ours.codes:
        report["problems"] = point(draws["problems"]) | report["problems"]
        report["problem_subgroups"] = subgroups.of_labels("problems", *ours.problems)
    report["subgroups_left_out"] = subgroups.left_out
    if bootstrap:
        report |= {"bootstrap": bootstrap, "intervals": intervals(draws | subgroups.draws)}
    if curves:
        report["curves"] = {f"outcomes.{name}": curves_of(*cells) for name, cells in ours.outcomes.items()}
        report["curves"] |= {"problems": curves_of(*ours.problems)} if ours.codes else {}
        report["risk_factors"] = risk_factors(model)
    return report


def _gains(ours: _Scored, theirs: _Scored, draws: dict[str, Draws], weights: np.ndarray) -> dict[str, Any]:
    """On the outcomes and problems that both models have. `draws` are ours, on all that we have."""
    outcomes = [name for name in ours.outcomes if name in theirs.outcomes]
    # One name can mean two things: a rolled phecode has its subcodes' cases, and the full one of that name has not.
    codes = [code for code in ours.codes if ours.truth(code) == theirs.truth(code)]
    if not outcomes and not codes:
        raise ValueError("--baseline shares no outcome or problem with the model, so there is nothing to compare.")
    shared = draws if codes == ours.codes else draws | ours.draws([], codes, weights)
    return {"gains": gains(shared, theirs.draws(outcomes, codes, weights)), "shared_problems": len(codes)}
