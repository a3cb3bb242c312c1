"""Running a study into its folder."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from filelock import FileLock, Timeout

from dataset_builders.output import staged_folder
from hf_dynpl.processes import launched_processes
from hf_dynpl.studies.config import Study
from hf_dynpl.studies.figures import Results
from hf_dynpl.studies.plan import Plan
from hf_dynpl.studies.reports import write_reports
from hf_dynpl.studies.runner import Runner
from hf_dynpl.studies.tables import PAGE, write_tables

logger = logging.getLogger(__name__)

RESULTS = "results"


def study_state(study: Study, out: str | os.PathLike) -> Results:
    """Each evaluation that the study needs, with what `out` already holds of it. Nothing is trained or written."""
    runner = Runner(Path(out).expanduser())
    return {job: runner.kept(job) for job in Plan(study).jobs}


def run_study(study: Study, out: str | os.PathLike) -> Results:
    """Do what is not yet done in `out`, and write the tables into its `results`. A failed run stops no other."""
    if launched_processes() > 1:
        raise ValueError("A study runs in one process. Start it without `accelerate launch`.")
    out, plan = Path(out).expanduser(), Plan(study)
    with _claimed(out):
        runner = Runner(out)
        results = {job: runner.kept(job) for job in plan.jobs}
        waiting = [job for job, result in results.items() if result.state == "not run"]
        logger.info("Runs: %d. Evaluations: %d, with %d left.", len(plan.grid.runs), len(results), len(waiting))
        if others := {folder.name for folder in runner.runs.glob("*")} - plan.grid.runs.keys():
            logger.info("Runs in %s with other options or data, which are not used: %d.", runner.runs, len(others))
        _write(out, plan, results)  # From here on, the tables are never those of another config.
        for _, jobs in groupby(waiting, lambda job: (job.run.variant.dataset, job.run.options["fold"])):
            for job in jobs:
                logger.info("[%d/%d] %s", waiting.index(job) + 1, len(waiting), job.run.title)
                results[job] = runner.do(job)
                try:
                    _write(out, plan, results)
                except OSError as error:  # A table that is open in a spreadsheet is no reason to stop training.
                    logger.warning("The tables could not be brought up to date: %s", error)
            runner.forget_shared()
        runner.forget_shared()  # A call that was stopped after its last run left it.
        _write(out, plan, results, with_reports=True)
    return results


def _write(out: Path, plan: Plan, results: Results, with_reports: bool = False) -> None:
    with staged_folder(out / RESULTS, PAGE) as folder:
        write_tables(folder, plan, results)
        if with_reports:
            write_reports(folder / "reports", results)


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file. Name a folder as --out.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".hf-dynpl-lock").acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another study is running in {out}. Wait for it, or name another folder.") from None
    with held:
        yield
