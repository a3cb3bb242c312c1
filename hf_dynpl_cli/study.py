"""`hf-dynpl study`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _change(help_text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=help_text, rich_help_panel="Changes to the file", show_default=False, **more)


def study(
    config: Annotated[Path, typer.Argument(metavar="CONFIG.yaml", help="The papers' are in train_scripts/studies.")],
    out: Annotated[Path, typer.Option(help="The folder for the runs and the tables. Name it again to resume.")],
    dataset: Annotated[
        list[str] | None, _change("A built dataset. Repeat it for a study of several.", metavar="[NAME=]DIR")
    ] = None,
    tables: Annotated[str | None, _change("Only these tables, joined by commas.")] = None,
    models: Annotated[str | None, _change("Only these models, joined by commas.")] = None,
    problems: Annotated[list[str] | None, _change("One model's problem sets, as for `train`. May be repeated.")] = None,
    outcomes: Annotated[list[str] | None, _change("One model's outcomes, as for `train`. May be repeated.")] = None,
    folds: Annotated[str | None, _change("Folds, joined by commas.")] = None,
    seeds: Annotated[str | None, _change("Training seeds, joined by commas.")] = None,
    settings: Annotated[
        list[str] | None,
        _change(
            "An option of `train`, such as max_steps=10. MODEL.OPTION is one model's, and evaluate.OPTION one of "
            "`evaluate`. May be repeated.",
            "--set",
            metavar="OPTION=VALUE",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the study and list its runs. Train none.")] = False,
) -> None:
    """Train and evaluate a grid of models, and print its tables of mean and deviation."""
    from hf_dynpl.studies.changes import change_study
    from hf_dynpl.studies.config import read_study
    from hf_dynpl.studies.study import RESULTS, run_study, study_state
    from hf_dynpl.studies.tables import PAGE

    changed = change_study(
        read_study(config),
        datasets=dataset or (),
        tables=tables,
        models=models,
        problems=problems or (),
        outcomes=outcomes or (),
        folds=folds,
        seeds=seeds,
        settings=settings or (),
    )
    if dry_run:
        states: dict[Any, str] = {}
        for job, result in study_state(changed, out).items():
            if states.get(job.run, "finished") == "finished":
                states[job.run] = result.state
        for run, state in states.items():
            print(state, run.variant.dataset, run.title, run.name, sep="\t")
        return
    results = run_study(changed, out)
    page = out.expanduser() / RESULTS / PAGE
    print(page.read_text(encoding="utf-8"), end="")
    if failed := {job.run for job, result in results.items() if result.error}:
        total = len({job.run for job in results})
        raise ValueError(f"{len(failed)} of {total} runs failed. {page} gives the causes, and the other runs' figures.")
