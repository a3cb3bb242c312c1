"""Pipeline results as tables for the terminal."""

from typing import Any

from rich.console import Console
from rich.table import Column, Table


def plain_console() -> Console:
    """A console on which users' text is never read as markup."""
    return Console(markup=False, emoji=False, highlight=False)


def _figure(title: str) -> Column:
    return Column(title, justify="right")


def problem_table(result: dict[str, Any], outcome: str) -> Table:
    table = Table("Problem", _figure("Probability"), _figure("Adds to log-odds"), "Evidence")
    for problem in result["problems"]:
        phrases = "; ".join(" ".join(span["text"].split()) for span in problem["evidence"])
        figures = f"{problem['probability']:.0%}", f"{problem['contribution'][outcome]:+.2f}"
        table.add_row(problem["name"], *figures, phrases)
    return table


def differential_table(diagnoses: list[dict[str, Any]], earlier: list[dict[str, Any]] | None = None) -> Table:
    """A differential and, given an earlier one that has all its codes, how far each has moved."""
    before = {item["code"]: item["probability"] for item in earlier or ()}
    table = Table("Diagnosis", _figure("Probability"), *[_figure("Change, points")] * bool(before))
    for item in diagnoses:
        change = [f"{100 * (item['probability'] - before[item['code']]):+.0f}"] if before else []
        table.add_row(item["name"], f"{item['probability']:.0%}", *change)
    return table
