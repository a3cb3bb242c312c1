"""`hf-dynpl evaluate`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.options import Device, Dtype, Model, open_pipeline

logger = logging.getLogger(__name__)


def _diagnosis_option(help_text: str, *flags: str, **checks: Any) -> Any:
    return typer.Option(*flags, help=help_text, rich_help_panel="Diagnosis models", **checks)


def evaluate(
    model: Model,
    dataset: Annotated[Path, typer.Option(help="A folder that `hf-dynpl build` wrote.")],
    split: Annotated[str, typer.Option(help="train, validation or test, in the model's own fold.")] = "test",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object in place of tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with the figures and their plots.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(help="Another model of the family, to measure gains against.")] = None,
    bootstrap: Annotated[
        int | None,
        typer.Option(min=0, help="Draws of the patients for the intervals. By default 1000; 0 for none."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The seed of all draws. By default 0.")] = None,
    support_size: Annotated[
        int | None, _diagnosis_option("How many codes to give. By default 5 or, for readmission, all.", min=0)
    ] = None,
    min_codes: Annotated[int | None, _diagnosis_option("Score only rows with this many labels.", min=0)] = None,
    draws: Annotated[int | None, _diagnosis_option("How often to draw the sets. By default 5.", min=1)] = None,
    analyses: Annotated[
        bool | None, _diagnosis_option("What support does by size, frequency and code. On by default.")
    ] = None,
    device: Device = None,
    dtype: Dtype = "float32",
) -> None:
    """Score a model on a built dataset."""
    if report is not None and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise ValueError(f"--report names the page to write, such as evaluation.html, and {report} is no such name.")

    from hf_dynpl.evaluation.run import evaluate_model
    from hf_dynpl.processes import rank_and_world
    from hf_dynpl_cli.display import print_metrics

    pipe = open_pipeline(model, device, dtype)
    given = {"support_size": support_size, "min_codes": min_codes, "draws": draws, "seed": seed, "analyses": analyses}
    options: dict[str, Any] = {
        name: value for name, value in (given | {"bootstrap": bootstrap}).items() if value is not None
    }
    if baseline is not None:
        other = open_pipeline(baseline, device, dtype)
        options["baseline"] = other.model, other.tokenizer
    metrics = evaluate_model(pipe.model, pipe.tokenizer, dataset, split, curves=report is not None, **options)
    if rank_and_world()[0] > 0:
        return
    if as_json:
        print(json.dumps(metrics, indent=2, allow_nan=False))
    else:
        print_metrics(metrics)
    if report is not None:  # Last, so that the figures are not lost if the page cannot be written.
        from hf_dynpl.reporting.evaluation_report import write_evaluation_report

        write_evaluation_report(report, {Path(model).resolve().name: metrics})
        logger.info("Wrote %s.", report)
