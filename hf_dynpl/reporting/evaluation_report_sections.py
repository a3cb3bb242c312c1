"""What the evaluation report says of one outcome, of the problems or of the diagnoses, for all runs that have it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hf_dynpl.reporting import plots
from hf_dynpl.reporting.evaluation_report_tables import (
    Cell,
    Result,
    Row,
    Table,
    bounds_of,
    cell,
    cells_of,
    figure_title,
    figures_of,
    gains_table,
    headline_tables,
    support_table,
)
from hf_dynpl.reporting.plots_canvas import Plot

MOST_SUBGROUPS = 30
# How many problems that raise a risk, and that lower it, are shown: for one or two runs, and for more.
_FACTORS, _FEWER_FACTORS = (10, 5), (5, 3)
_SUMMARIES = {
    "outcomes": ("auroc", "auprc"),
    "problems": ("macro_auroc", "macro_auprc"),
    "diagnoses": ("macro_auroc", "map"),
}
# Each curve's title, the figure that sums it up, and its caption.
_CURVES = {
    "roc": ("ROC", "auroc", "The grey line is chance."),
    "precision_recall": ("Precision-recall", "auprc", "The grey line is the share of cases."),
    "calibration": ("Calibration", "calibration_slope", "Below the grey line, predictions are too high."),
    "decision": ("Decision curve", None, "Grey lines: acting on everyone (falling), and on nobody (0)."),
}


class Section:
    """`part` is `outcomes.NAME`, `problems` or `diagnoses`. `results` and `titles` go by the run's number."""

    def __init__(self, part: str, title: str, results: Mapping[int, Result], titles: list[str]) -> None:
        self.part, self.title, self.results, self.titles = part, title, results, titles
        self.kind, _, self.outcome = part.partition(".")
        self.headlines, self.gains = headline_tables(part, results), gains_table(part, results)
        self.figures = {run: figures_of(result, part) for run, result in results.items()}

    def summary(self) -> list[Row]:
        """For the overview: the number of cases, and two ranking figures."""
        rows, names = [], _SUMMARIES[self.kind]
        for run, figures in self.figures.items():
            cases = cell("positives", figures["positives"]) if self.outcome else Cell("")
            cells = [cases, *cells_of(self.results[run], self.part, figures, names)]
            rows.append(Row(", ".join(map(figure_title, names)), run, cells))
        return rows

    def _values(self, name: str | None, runs: Iterable[int]) -> str:
        """For a plot's alternative text: the figure that sums up each run's curve, where there is one."""
        figures = next(iter(self.figures.values()))
        for key in (name, f"micro_{name}"):
            if key and key in figures:
                values = (f"{self.titles[run]}, {cell(key, self.figures[run][key]).text}" for run in runs)
                return f" {figure_title(key)}: {'; '.join(values)}."
        return ""

    def curves(self) -> list[Plot]:
        found = []
        for name, (title, figure, caption) in _CURVES.items():
            all_curves = ((run, result["curves"][self.part]) for run, result in self.results.items())
            if curves := {run: curves for run, curves in all_curves if name in curves}:
                description = f"{title} plot for {self.title}.{self._values(figure, curves)}"
                found.append(Plot(title, caption, description, getattr(plots, name)(curves)))
        return found

    def risk_factors(self) -> dict[int, list[dict[str, Any]]]:
        shown, (highest, lowest) = {}, _FACTORS if len(self.results) <= 2 else _FEWER_FACTORS
        for run, result in self.results.items():
            if self.kind == "outcomes" and (factors := result.get("risk_factors", {}).get(self.outcome)):
                raising, lowering = ([f for f in factors if sign * f["importance"] > 0] for sign in (1, -1))
                shown[run] = raising[:highest] + lowering[-lowest:]
        return shown

    def _subgroups_of(self, result: Result) -> dict[str, Any]:
        """By `sex=F`. An outcome's name may hold a dot, so a key is the longest name's that it starts with."""
        prefix = f"{self.outcome or self.kind}."
        longer = tuple(f"{name}." for name in result.get("outcomes", ()) if self.outcome and name.startswith(prefix))
        table = result.get("problem_subgroups" if self.kind == "problems" else "subgroups", {})
        keys = (key for key in table if key.startswith(prefix) and not key.startswith(longer))
        return {key.removeprefix(prefix): table[key] for key in keys}

    def subgroups(self) -> dict[str, Any] | None:
        if self.outcome:
            metric, columns = "auroc", ["known", "positives", "auroc", "rate", "mean_risk"]
        else:
            metric, columns = "map", ["rows", "macro_auroc", "unscored_labels", "map"]
        found = {run: self._subgroups_of(result) for run, result in self.results.items()}
        sizes = [(row[columns[0]], key) for rows in found.values() for key, row in rows.items()]
        small = max(result.get("subgroups_left_out", {}).get(self.part, 0) for result in self.results.values())
        if not sizes and not small:
            return None
        largest = dict.fromkeys(key for _, key in sorted(sizes, reverse=True))
        keys = sorted(list(largest)[:MOST_SUBGROUPS], key=_natural_order)
        rows, names, points = [], [], dict[int, dict[str, Any]]()
        for key in keys:
            group, _, value = key.partition("=")
            names.append(f"{group.replace('_', ' ')}: {value}")
            for run, result in self.results.items():
                if row := found[run].get(key):
                    path = f"subgroups.{self.outcome or self.kind}.{key}"
                    rows.append(Row(names[-1], run, cells_of(result, path, row, columns)))
                    if row[metric] is not None:
                        points.setdefault(run, {})[names[-1]] = row[metric], bounds_of(result, path, metric)
        title = figure_title(metric)
        has_bars = any(bounds for found in points.values() for _, bounds in found.values())
        caption = "Bars are 95% intervals, which are too narrow where cases are few." if has_bars else ""
        description = f"{title} by subgroup for {self.title}. The table that follows has the figures."
        return {
            "table": Table("Subgroup", list(map(figure_title, columns)), rows),
            "plot": Plot(f"{title} by subgroup", caption, description, plots.subgroups(names, points, title))
            if points
            else None,
            "left_out": small + len(largest) - len(keys),
            "withholds": any(row.get("rate", 0) is None for rows in found.values() for row in rows.values()),
        }

    def support(self) -> dict[str, Any] | None:
        results = {run: result for run, result in self.results.items() if len(result.get("by_support_size", ())) > 1}
        if not results:
            return None
        drawn = []
        for name in ("map_gain", "macro_auroc_gain"):
            gains = {
                run: {
                    int(size): (row[name], bounds_of(result, f"by_support_size.{size}", name))
                    for size, row in result["by_support_size"].items()
                }
                for run, result in results.items()
            }
            has_bars = any(bounds for found in gains.values() for _, bounds in found.values())
            title, caption = figure_title(name), "Bars are 95% intervals." if has_bars else "Without intervals."
            description = f"{title} by the number of codes given. The table below has the figures."
            drawn.append(Plot(title, caption, description, plots.support_gain(gains, title)))
        against = {run: result["gains_against"] for run, result in results.items()}
        return {"plots": drawn, "table": support_table(results), "against": against}


def _natural_order(text: str) -> list[Any]:
    """
    >>> sorted(["age=18-44", "age=2-17", "age=unknown"], key=_natural_order)
    ['age=2-17', 'age=18-44', 'age=unknown']
    """
    return [(len(part), part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", text))]
