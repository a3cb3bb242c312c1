"""One training run of a study, named after all that decides its result."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import hf_dynpl
from dataset_builders import Manifest, read_manifest
from dataset_builders.codes import PROBLEM_SETS
from dataset_builders.codes.phecodes import WHERE_TO_GET
from dataset_builders.manifest import fingerprint_files
from hf_dynpl.models.provenance import digest
from hf_dynpl.studies.config import Study
from hf_dynpl.training.arguments import RunArguments, parse_options, reject_unknown, split_names
from hf_dynpl.training.launch import REFUSED
from hf_dynpl.training.run import FAMILIES, INCIDENTAL, refuse_inapplicable

# Options that the grid sets, and the key that sets them.
OF_THE_GRID = {"dataset": "dataset", "fold": "folds", "seed": "seeds"}
OF_THE_MODELS = ("model", "problems", "outcomes", "starts_from")
OF_THE_RUNNER = ("output_dir", "overwrite", "resume_from_checkpoint")
PHECODE_FILES = ("phecode_map", "phecode_definitions")


@dataclass(frozen=True)
class Variant:
    """What a row of a table is about. Its runs differ only in fold and seed."""

    dataset: str
    model: str
    problems: str | None
    outcomes: str | None


@dataclass(eq=False)
class Run:
    variant: Variant
    options: dict[str, Any]  # Those of `train`, less the output folder and the parent's.
    parent: "Run | None"
    manifest: Manifest
    name: str  # Its folder's. Other options, data or files give another name, so no stale run is ever found.

    @property
    def title(self) -> str:
        parts = self.variant.model, self.variant.problems, self.variant.outcomes
        return " / ".join(filter(None, parts)) + f", fold {self.options['fold']}, seed {self.options['seed']}"


def _typed(where: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options as `hf-dynpl train` would read them. One that is null is left to the recipe."""
    for name in options:
        if name in OF_THE_GRID:
            raise ValueError(f"{where} cannot set {name}. Use `{OF_THE_GRID[name]}`, or --{OF_THE_GRID[name]}.")
        if name in OF_THE_RUNNER:
            raise ValueError(f"{where} cannot set {name}: a study places and resumes its runs itself. Leave it out.")
    try:
        typed = parse_options(options | {"dataset": "."}, "hf-dynpl study")
    except ValueError as error:
        raise ValueError(f"{where}: {error}".replace("See --help", "See `hf-dynpl train --help`")) from None
    for name in REFUSED:  # Now, and not run by run: by then a token would be in the tables.
        if typed.get(name):
            raise ValueError(f"{where} cannot set {name}, which {REFUSED[name]}.")
    del typed["dataset"]
    return typed


def _arguments(options: dict[str, Any]) -> RunArguments:
    names = options.keys() & {known.name for known in fields(RunArguments)}
    return RunArguments("", **{name: options[name] for name in names})


class Grid:
    """The runs of a study. Equal ones are one object, whichever tables ask for them."""

    def __init__(self, study: Study) -> None:
        if not study.datasets:
            raise ValueError("The study has no dataset. Give --dataset DIR, or add `dataset: DIR` to its file.")
        if misplaced := [name for name in OF_THE_MODELS if name in study.train]:
            raise ValueError(f"{misplaced[0]} cannot be set for all models. Give it in the grid, or to one model.")
        self.study, self.runs, self._files = study, dict[str, Run](), dict[Path, list[str]]()
        self.manifests = {name: self._manifest(name) for name in study.datasets}
        self.options = {name: self._options(name) for name in study.models}

    def _manifest(self, name: str) -> Manifest:
        try:
            return read_manifest(self.study.datasets[name])
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{error} --dataset DIR points the study at it.") from None

    @cached_property
    def _common(self) -> dict[str, Any]:
        return _typed("`train` or --set", self.study.train)

    def _options(self, name: str) -> dict[str, Any]:
        """The model's own options, and those common ones that mean something to it."""
        given, chain = dict(self.study.models[name]), [name]
        while (parent := self.study.models[chain[-1]].get("starts_from")) is not None:
            reject_unknown(f"starts_from of {chain[-1]}", [str(parent)], list(self.study.models))
            if parent in chain:
                raise ValueError(f"The model {name} starts from itself. Take out one `starts_from`.")
            chain.append(str(parent))
        if given.pop("starts_from", None) is not None:
            given["init_from"] = chain[1]  # Its folder is known only for one run.
        own = _typed(f"The model {name}", given)
        reject_unknown(f"`model` of {name}", [own.get("model")], list(FAMILIES))
        options = {key: value for key, value in self._common.items() if key not in given} | own
        unused = self._inapplicable(options) | ({"encoder"} if "init_from" in options else set())
        options = {key: value for key, value in options.items() if key in own or key not in unused}
        refuse_inapplicable(_arguments(options), options)
        return options

    @staticmethod
    def _inapplicable(options: dict[str, Any]) -> set[str]:
        return FAMILIES[options["model"]].inapplicable(_arguments(options))

    def entries(self, model: str, axis: str, values: Iterable[str | None]) -> list[str | None]:
        """The values of `problems` or `outcomes` that a model takes: its own, none, or those of the grid."""
        options = self.options[model]
        return [options.get(axis)] if axis in options or axis in self._inapplicable(options) else list(values)

    def outcome_names(self, variant: Variant) -> list[str]:
        if variant.outcomes is None:
            return self.manifests[variant.dataset].outcomes
        return [] if variant.outcomes.lower() == "none" else split_names(variant.outcomes)

    def folds(self, dataset: str) -> list[int]:
        manifest = self.manifests[dataset]
        for fold in self.study.folds or ():
            manifest.fold(fold)
        return self.study.folds or list(range(manifest.folds))

    def relative(self, run: Run, model: str) -> Run:
        """Another model's run at the same point of the grid."""
        variant = run.variant
        [problems], [outcomes] = (self.entries(model, key, [getattr(variant, key)]) for key in ("problems", "outcomes"))
        return self.run(Variant(variant.dataset, model, problems, outcomes), run.options["fold"], run.options["seed"])

    def run(self, variant: Variant, fold: int, seed: int) -> Run:
        manifest, path = self.manifests[variant.dataset], self.study.datasets[variant.dataset]
        point = {"problems": variant.problems, "outcomes": variant.outcomes, "fold": fold, "seed": seed}
        options = self.options[variant.model] | {key: value for key, value in point.items() if value is not None}
        if variant.outcomes is not None and self.outcome_names(variant) and not manifest.outcomes:
            raise ValueError(f"The study predicts {variant.outcomes}, but {path} has no outcomes. Check --dataset.")
        reject_unknown(f"outcome of {path} (--outcomes names others)", self.outcome_names(variant), manifest.outcomes)
        _check_problems(options)
        run = Run(variant, options | {"dataset": str(path)}, None, manifest, "")
        if (parent := self.study.models[variant.model].get("starts_from")) is not None:
            del run.options["init_from"]
            run.parent = self.relative(run, str(parent))
        deciding = {key: self._content(key, value) for key, value in run.options.items() if key not in INCIDENTAL}
        key = digest(
            [deciding, manifest.fingerprint, manifest.access, run.parent and run.parent.name, hf_dynpl.__version__]
        )
        run.name = f"{options['model']}-fold{fold}-seed{seed}-{key}"
        return self.runs.setdefault(run.name, run)

    def _content(self, option: str, value: Any) -> Any:
        """An option's value or, where it names files, what is in them."""
        if option == "definitions":
            return [self._hashes(Path(name).expanduser()) for name in split_names(value)]
        if option in PHECODE_FILES or (option in ("encoder", "init_from") and Path(value).expanduser().is_dir()):
            return self._hashes(Path(value).expanduser())
        return value

    def _hashes(self, path: Path) -> list[str]:
        if path not in self._files:
            if not path.exists():
                raise FileNotFoundError(f"The study's options name {path}, and there is no such file.")
            files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
            self._files[path] = [file["sha256"] for file in fingerprint_files(files)]
        return self._files[path]


def _check_problems(options: dict[str, Any]) -> None:
    """Find now what would stop a run days later, and drop the phecode files from a run that does not read them."""
    sets = split_names(options.get("problems", ""))
    reject_unknown("problem set", sets, list(PROBLEM_SETS))
    if any(name.startswith("phecode") for name in sets):
        if "phecode_map" not in options:
            raise ValueError(
                f"Phecodes need a map that is not packaged. {WHERE_TO_GET} and add --set phecode_map=FILE, or choose "
                "other sets with --problems."
            )
    elif "init_from" not in options or sets:
        for name in PHECODE_FILES:
            options.pop(name, None)
