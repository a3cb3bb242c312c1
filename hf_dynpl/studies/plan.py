"""From a study's tables to the runs and evaluations that fill them."""

import inspect
import logging
from dataclasses import dataclass
from itertools import product
from typing import Any

from hf_dynpl.evaluation.run import EVALUATORS
from hf_dynpl.models.provenance import digest
from hf_dynpl.studies.config import Study, Table
from hf_dynpl.studies.kinds import KINDS, USUAL
from hf_dynpl.studies.runs import Grid, Run, Variant
from hf_dynpl.training.arguments import reject_unknown

logger = logging.getLogger(__name__)

SPLITS = ("test", "validation")
# Options of an evaluator that the kind of table decides.
OF_THE_TABLE = ("baseline", "analyses", "curves")


@dataclass(eq=False)
class Job:
    """One evaluation of one run."""

    run: Run
    options: dict[str, Any]
    baseline: Run | None

    @property
    def file(self) -> str:
        return f"{self.run.name}/evaluation-{digest([self.options, self.baseline and self.baseline.name])}.json"


def _evaluation_options(model_type: str) -> dict[str, Any]:
    parameters = inspect.signature(EVALUATORS[model_type]).parameters.values()
    return {known.name: known.default for known in parameters if known.kind is known.KEYWORD_ONLY}


class Plan:
    """`rows[table][variant]` are the jobs behind one row of a table, one for each fold and seed."""

    def __init__(self, study: Study) -> None:
        self.study, self.grid, self._jobs = study, Grid(study), dict[str, Job]()
        self._check_evaluation()
        named = [name for entry in study.outcomes for name in entry.split(",")]
        if twice := sorted({name for name in named if named.count(name) > 1}):
            raise ValueError(f"The outcome {twice[0]} is listed twice. To compare, give one model its own `outcomes`.")
        self.tables = study.tables or {kind: Table(kind, KINDS[kind].title) for kind in USUAL}
        self.rows = {name: rows for name, table in self.tables.items() if (rows := self._rows(name, table))}
        if not self.rows:
            raise ValueError("No table has a run left. Choose more with --tables, --models, --problems or --dataset.")
        if left := [name for name in study.tables if name not in self.rows]:
            logger.info("Left out, for want of runs: %s.", ", ".join(left))

    @property
    def split(self) -> str:
        return self.study.evaluate.get("split", SPLITS[0])

    @property
    def jobs(self) -> list[Job]:
        """A fold's jobs come together, so that they can share its tokens."""
        datasets = list(self.study.datasets)
        return sorted(self._jobs.values(), key=lambda job: (datasets.index(job.run.variant.dataset), _point(job.run)))

    def _check_evaluation(self) -> None:
        known = {name: value for kind in EVALUATORS for name, value in _evaluation_options(kind).items()}
        reject_unknown("option of `evaluate`", self.study.evaluate, ["split", *sorted(known.keys() - OF_THE_TABLE)])
        reject_unknown("split", [self.split], SPLITS)
        for name, value in self.study.evaluate.items():
            wanted = int if known.get(name) is None else type(known[name])
            if name != "split" and (type(value) is not wanted or (wanted is int and value < (name == "draws"))):
                raise ValueError(f"evaluate.{name} cannot be {value!r}. See `hf-dynpl evaluate --help`.")

    def _rows(self, name: str, table: Table) -> dict[Variant, list[Job]]:
        study, grid, kind = self.study, self.grid, KINDS[table.kind]
        fitting = [model for model in study.models if grid.options[model]["model"] in kind.models]
        if unfit := [model for model in (*(table.models or ()), table.baseline) if model and model not in fitting]:
            raise ValueError(f"The table {name} is of kind {table.kind}, and {unfit[0]} has no such figures.")
        models = [model for model in table.models or fitting if model in (study.chosen_models or fitting)]
        datasets = [dataset for dataset in table.datasets or study.datasets if dataset in study.datasets]
        problems: Any = (study.problems or [None]) if table.problems is None else table.problems
        outcomes: Any = study.outcomes or [None]
        variants = (
            Variant(dataset, model, *entries)
            for dataset, model in product(datasets, models)
            for entries in product(grid.entries(model, "problems", problems), grid.entries(model, "outcomes", outcomes))
        )
        return {
            variant: [
                self._job(grid.run(variant, fold, seed), table)
                for fold, seed in product(grid.folds(variant.dataset), study.seeds)
            ]
            for variant in variants
            # A baseline without outcomes is kept, so that its failure says why it has no figures.
            if grid.outcome_names(variant) or not kind.needs_outcomes or grid.options[variant.model]["model"] != "dynpl"
        }

    def _job(self, run: Run, table: Table) -> Job:
        takes = _evaluation_options("dynpl" if KINDS[table.kind].target == "outcome" else "support_set")
        analyses = table.kind in ("support-sizes", "code-effects")
        given = self.study.evaluate | {"analyses": analyses, "curves": not analyses}
        options = {"split": self.split} | {name: value for name, value in given.items() if name in takes}
        job = Job(run, options, self.grid.relative(run, table.baseline) if table.baseline else None)
        return self._jobs.setdefault(job.file, job)


def _point(run: Run) -> tuple[int, int]:
    return run.options["fold"], run.options["seed"]
