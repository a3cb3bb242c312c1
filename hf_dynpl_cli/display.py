"""Results and figures as tables for the terminal."""

from typing import Any

from rich.console import Console
from rich.table import Column, Table

from hf_dynpl.models.card_text import one_line
from hf_dynpl.models.wording import percent, signed

# A longer table shows only its two ends.
MOST_ROWS = 50
# These are shown beside their figures, or on the page alone.
NOT_TABLES = ("intervals", "curves", "risk_factors", "provenance", "baseline_provenance", "dataset")


def plain_console() -> Console:
    """A console on which users' text is never read as markup."""
    return Console(markup=False, emoji=False, highlight=False)


def _figure(title: str) -> Column:
    return Column(title, justify="right")


def problem_table(result: dict[str, Any], outcome: str) -> Table:
    table = Table("Problem", _figure("Probability"), _figure("Adds to log-odds"), "Evidence")
    for problem in result["problems"]:
        phrases = "; ".join(one_line(span["text"]) for span in problem["evidence"])
        figures = percent(problem["probability"]), signed(problem["contribution"][outcome])
        table.add_row(problem["name"], *figures, phrases)
    return table


def differential_table(diagnoses: list[dict[str, Any]], earlier: list[dict[str, Any]] | None = None) -> Table:
    """A differential and, given an earlier one that has all its codes, how far each has moved."""
    before = {item["code"]: item["probability"] for item in earlier or ()}
    table = Table("Diagnosis", _figure("Probability"), *[_figure("Change, points")] * bool(before))
    for item in diagnoses:
        change = [f"{100 * (item['probability'] - before[item['code']]):+.0f}"] if before else []
        table.add_row(item["name"], percent(item["probability"]), *change)
    return table


def ranking_table(metrics: dict[str, Any]) -> Table:
    """The headline of a DynPL model's evaluation."""
    table, intervals = Table("", _figure("AUROC"), "95% interval", _figure("AUPRC")), metrics["intervals"]
    for name, figures in metrics["outcomes"].items():
        cells = figures["auroc"], intervals[f"outcomes.{name}"]["auroc"], figures["auprc"]
        table.add_row(f"{name} ({figures['positives']} of {figures['known']})", *map(_cell, cells))
    problems = metrics["problems"]
    cells = problems["macro_auroc"], intervals["problems"]["macro_auroc"], problems["macro_auprc"]
    table.add_row(f"the mean of {problems['labels'] - problems['unscored_labels']} problems", *map(_cell, cells))
    return table


def print_metrics(metrics: dict[str, Any]) -> None:
    """A table for each group of figures."""
    console, intervals = plain_console(), metrics.get("intervals", {})
    console.print(", ".join(f"{name}: {value}" for name, value in metrics.items() if not isinstance(value, dict)))
    for title, group in metrics.items():
        if not isinstance(group, dict) or not group or title in NOT_TABLES:
            continue
        if title == "outcomes":  # Each has too many figures for one line.
            for name, figures in group.items():
                console.print(_table(name, _with_errors(figures, intervals.get(f"outcomes.{name}", {}))))
        elif title.endswith("subgroups"):
            console.print(_table(title, _with_intervals(group, intervals)))
        else:
            is_table = isinstance(next(iter(group.values())), dict)
            console.print(_table(title, group if is_table else _with_errors(group, intervals.get(title, {}))))


def _cell(value: Any) -> str:
    """rich passes an escape character on, and a label or a subgroup's name could hold one."""
    if isinstance(value, list):
        return " to ".join(map(_cell, value))
    return "undefined" if value is None else f"{value:.3f}" if isinstance(value, float) else one_line(value)


def _table(title: str, rows: dict[str, dict[str, Any]]) -> Table:
    columns = (Column(name.replace("_", " "), overflow="fold") for name in next(iter(rows.values())))
    table, shown = Table(Column(_cell(title), overflow="fold"), *columns), list(rows)
    if len(shown) > MOST_ROWS:
        shown, table.caption = shown[:5] + shown[-5:], f"The first and last 5 of {len(rows)}. --json has all."
    for name in shown:
        table.add_row(*map(_cell, (name, *rows[name].values())))
    return table


def _with_intervals(subgroups: dict[str, dict[str, Any]], intervals: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Beside each subgroup's figures, the interval of its main one."""
    name = "auroc" if "auroc" in next(iter(subgroups.values())) else "map"
    return {
        key: row | ({f"{name} 95%": intervals.get(f"subgroups.{key}", {}).get(name) or ""} if intervals else {})
        for key, row in subgroups.items()
    }


def _with_errors(figures: dict[str, Any], intervals: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A row for each figure, with its standard error or interval beside it where any figure has one."""
    errors = {name.removesuffix("_se"): value for name, value in figures.items() if name.endswith("_se")}
    rows = {name: {"": value} for name, value in figures.items() if not name.endswith("_se")}
    for name, row in rows.items():
        if any(error is not None for error in errors.values()):
            row["standard error"] = "" if errors.get(name) is None else f"{errors[name]:.4f}"
        if intervals:
            row["95% interval"] = intervals.get(name) or ""
    return rows
