"""`hf-dynpl evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.options import Device, Dtype, Model, open_pipeline

# A longer table shows only its two ends.
MOST_ROWS = 30


def _diagnosis_option(help_text: str, *flags: str, **checks: Any) -> Any:
    return typer.Option(*flags, help=help_text, rich_help_panel="Diagnosis models", **checks)


def evaluate(
    model: Model,
    dataset: Annotated[Path, typer.Option(help="A folder that `hf-dynpl build` wrote.")],
    split: Annotated[str, typer.Option(help="train, validation or test, in the model's own fold.")] = "test",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object in place of tables.")] = False,
    support_size: Annotated[
        int | None, _diagnosis_option("How many codes to give. By default 5 or, for readmission, all.", min=0)
    ] = None,
    min_codes: Annotated[int | None, _diagnosis_option("Score only rows with this many labels.", min=0)] = None,
    draws: Annotated[int | None, _diagnosis_option("How often to draw the sets. By default 5.", min=1)] = None,
    seed: Annotated[int | None, _diagnosis_option("The seed of the draws. By default 0.", min=0)] = None,
    baseline: Annotated[str | None, _diagnosis_option("A text-only model to measure the gains against.")] = None,
    analyses: Annotated[
        bool | None, _diagnosis_option("What support does by size, frequency and code. On by default.")
    ] = None,
    device: Device = None,
    dtype: Dtype = "float32",
) -> None:
    """Score a model on a built dataset."""
    from hf_dynpl.evaluation.run import evaluate_model
    from hf_dynpl.processes import rank_and_world

    pipe = open_pipeline(model, device, dtype)
    given = {"support_size": support_size, "min_codes": min_codes, "draws": draws, "seed": seed, "analyses": analyses}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if baseline is not None:
        other = open_pipeline(baseline, device, dtype)
        options["baseline"] = other.model, other.tokenizer
    metrics = evaluate_model(pipe.model, pipe.tokenizer, dataset, split, **options)
    if rank_and_world()[0] > 0:
        return
    if as_json:
        print(json.dumps(metrics, indent=2, allow_nan=False))
    else:
        print_metrics(metrics)


def print_metrics(metrics: dict[str, Any]) -> None:
    """A table for each group of figures."""
    from rich.table import Column, Table

    from hf_dynpl_cli.display import plain_console

    def cell(value: Any) -> str:
        return "undefined" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    console = plain_console()
    console.print(", ".join(f"{name}: {value}" for name, value in metrics.items() if not isinstance(value, dict)))
    for title, group in metrics.items():
        if not isinstance(group, dict) or not group:
            continue
        first = next(iter(group.values()))
        rows = group if isinstance(first, dict) else _with_errors(group)
        columns = (Column(name.replace("_", " "), overflow="fold") for name in (title, *next(iter(rows.values()))))
        table, shown = Table(*columns), list(rows)
        if len(shown) > MOST_ROWS:
            shown, table.caption = shown[:5] + shown[-5:], f"The first and last 5 of {len(rows)}. --json has all."
        for name in shown:
            table.add_row(name, *map(cell, rows[name].values()))
        console.print(table)


def _with_errors(figures: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A row for each figure, with its standard error beside it where any figure has one."""
    errors = {name.removesuffix("_se"): value for name, value in figures.items() if name.endswith("_se")}
    rows = {name: {"": value} for name, value in figures.items() if not name.endswith("_se")}
    if any(error is not None for error in errors.values()):
        for name, row in rows.items():
            row["standard error"] = "" if errors.get(name) is None else f"{errors[name]:.4f}"
    return rows
