"""`hf-dynpl review`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_dynpl_cli.options import Device, Model, open_pipeline


def review(
    model: Model,
    dataset: Annotated[Path, typer.Option(help="A folder that `hf-dynpl build` wrote.")],
    out: Annotated[Path, typer.Option(help="A new folder for the sheets and their notes.")],
    outcome: Annotated[
        str | None, typer.Option(help="Whose risk the sample is drawn by. By default the only one, or readmission_30d.")
    ] = None,
    false_positives: Annotated[int, typer.Option(min=0, help="How many of the surest false positives to list.")] = 50,
    high_risk: Annotated[int, typer.Option(min=0, help="How many rows to draw from those most at risk.")] = 10,
    others: Annotated[int, typer.Option(min=0, help="How many rows to draw from the rest.")] = 15,
    top_share: Annotated[float, typer.Option(help="The share of rows that counts as most at risk.")] = 0.05,
    baseline: Annotated[str | None, typer.Option(help="A conv-attn model, whose phrases are rated too.")] = None,
    split: Annotated[str, typer.Option(help="train, validation or test, in the model's own fold.")] = "test",
    seed: Annotated[int, typer.Option(min=0, help="The seed of the sample.")] = 0,
    device: Device = None,
) -> None:
    """Export a DynPL model's surest false positives, and a sample drawn by risk, for clinicians to judge."""
    from hf_dynpl.studies.review import ReviewSizes, export_review
    from hf_dynpl.studies.review_files import GUIDE

    pipe = open_pipeline(model, device, "float32")
    other = None if baseline is None else open_pipeline(baseline, device, "float32")
    sizes = ReviewSizes(false_positives, high_risk, others, top_share)
    print(
        export_review(pipe, dataset, out, outcome=outcome, sizes=sizes, baseline=other, split=split, seed=seed) / GUIDE
    )
