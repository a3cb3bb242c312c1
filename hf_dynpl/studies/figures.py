"""A table's figures, gathered over folds and seeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from hf_dynpl.studies.config import Table
from hf_dynpl.studies.kinds import KINDS
from hf_dynpl.studies.plan import Job, Plan
from hf_dynpl.studies.published import PublishedFigure
from hf_dynpl.studies.runner import Result
from hf_dynpl.studies.runs import Variant
from hf_dynpl.training.arguments import reject_unknown

Results = dict[Job, Result]


@dataclass
class Figure:
    labels: dict[str, Any]  # What it is a figure of.
    metric: str
    values: list[float]  # One from each run that has it.
    runs: list[Result]
    draws_error: float | None  # For a single run that drew support sets, the standard error over its draws.
    published: PublishedFigure | None
    is_shown: bool = True  # In Markdown. CSV has all.

    @property
    def mean(self) -> float | None:
        return fmean(self.values) if self.values else None

    @property
    def deviation(self) -> float | None:
        return stdev(self.values) if len(self.values) > 1 else None


def table_figures(plan: Plan, name: str, results: Results) -> list[Figure]:
    table, figures = plan.tables[name], list[Figure]()
    for variant, jobs in plan.rows[name].items():
        runs = [results[job] for job in jobs]
        # The papers' figures are test figures.
        published = plan.study.published.beside(plan.grid.manifests[variant.dataset], variant.model, variant.problems)
        for target in _targets(plan, table, variant):
            labels = {"dataset": variant.dataset, "model": variant.model, "problems": variant.problems or ""}
            labels |= {} if KINDS[table.kind].target == "task" else {KINDS[table.kind].target: target}
            where = f"size {target}" if table.kind == "support-sizes" else target
            theirs = {key: figure for (its, key), figure in published.items() if its == where and plan.split == "test"}
            found = [_part(run.figures, table.kind, target) for run in runs if run.figures]
            gather = _ranked if "top" in KINDS[table.kind].keys else _plain
            figures += gather(table, labels, found, runs, theirs)
    return figures


def _targets(plan: Plan, table: Table, variant: Variant) -> list[Any]:
    if table.kind == "problems":  # One figure a model, whatever outcomes it was trained for.
        return [variant.outcomes or ("all" if plan.grid.outcome_names(variant) else "none")]
    if table.kind == "support-sizes":
        return table.sizes
    return (plan.grid.outcome_names(variant) or ["none"]) if KINDS[table.kind].target == "outcome" else [table.kind]


def _part(figures: dict[str, Any], kind: str, target: Any) -> dict[str, Any]:
    """The part of an evaluation that a row shows. It is empty for an outcome that the run could not learn."""
    if kind in ("problems", "diagnoses", "code-effects"):
        return figures[kind.replace("-", "_")]
    key = {"outcomes": "outcomes", "risk-factors": "weights", "support-sizes": "by_support_size"}[kind]
    return figures.get(key, {}).get(str(target), {})


def _values(found: list[dict[str, Any]], metric: str) -> list[float]:
    return [part[metric] for part in found if part.get(metric) is not None]


def _plain(
    table: Table, labels: dict[str, Any], found: list[dict], runs: list[Result], theirs: dict[str, PublishedFigure]
) -> Iterator[Figure]:
    metrics = table.metrics or KINDS[table.kind].metrics
    for part in filter(None, found):
        numbers = [name for name, value in part.items() if isinstance(value, int | float | None)]
        reject_unknown(f"metric in a table of kind {table.kind}", metrics, numbers)
    for metric in metrics:
        error = found[0].get(f"{metric}_se") if len(found) == 1 else None
        yield Figure(labels, metric, _values(found, metric), runs, error, theirs.get(metric))


def _ranked(
    table: Table, labels: dict[str, Any], found: list[dict], runs: list[Result], theirs: dict[str, PublishedFigure]
) -> Iterator[Figure]:
    """Every code, from the highest mean down. Only a code that all runs have gets a place: others are noisier."""
    metrics, found = KINDS[table.kind].metrics, list(filter(None, found))
    if not found:
        yield from (Figure(labels | {"place": "", "code": "", "name": ""}, m, [], runs, None, None) for m in metrics)
        return
    published = [key for key in theirs if ":" in key]  # A target's other keys are metrics.
    entries: dict[str, list[dict]] = {code: [] for code in published}
    for part in found:
        for code, entry in part.items():
            entries.setdefault(code, []).append(entry)
    means = {code: fmean(_values(own, metrics[0]) or [-float("inf")]) for code, own in entries.items()}
    order = sorted(entries, key=lambda code: (len(entries[code]) < len(found), -means[code], code))
    placed = [code for code in order if len(entries[code]) == len(found)]
    shown = {*placed[: table.top], *(placed[-table.top :] if table.kind == "code-effects" else ()), *published}
    for place, code in enumerate(order, start=1):
        own = entries[code]
        about = labels | {"place": place if place <= len(placed) else "", "code": code}
        about["name"] = own[0]["name"] if own else ""
        for metric in metrics:
            paper = theirs.get(code) if metric == metrics[0] else None
            yield Figure(about, metric, _values(own, metric), runs, None, paper, code in shown)
