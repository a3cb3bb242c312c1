"""`hf-dynpl evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.options import Device, Dtype, Model, open_pipeline


def evaluate(
    model: Model,
    dataset: Annotated[Path, typer.Option(help="A folder that `hf-dynpl build` wrote.")],
    split: Annotated[str, typer.Option(help="train, validation or test, in the model's own fold.")] = "test",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object in place of tables.")] = False,
    device: Device = None,
    dtype: Dtype = "float32",
) -> None:
    """Score a model on a built dataset."""
    from hf_dynpl.evaluation.run import evaluate_model

    pipe = open_pipeline(model, device, dtype)
    metrics = evaluate_model(pipe.model, pipe.tokenizer, dataset, split)
    if as_json:
        print(json.dumps(metrics, indent=2, allow_nan=False))
    else:
        print_metrics(metrics)


def print_metrics(metrics: dict[str, Any]) -> None:
    """A table for each group of figures."""
    from rich.console import Console
    from rich.table import Table

    def cell(value: Any) -> str:
        return "undefined" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(", ".join(f"{name}: {value}" for name, value in metrics.items() if not isinstance(value, dict)))
    for title, group in metrics.items():
        if not isinstance(group, dict) or not group:
            continue
        first = next(iter(group.values()))
        rows = group if isinstance(first, dict) else {name: {"": value} for name, value in group.items()}
        table = Table(title, *next(iter(rows.values())))
        for name, figures in rows.items():
            table.add_row(name, *map(cell, figures.values()))
        console.print(table)
