"""Pointing a study at other data, and shrinking it, without editing its file."""

import copy
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from dataset_builders import read_manifest
from hf_dynpl.models.provenance import without_paths
from hf_dynpl.studies.config import Study, joined, underscored
from hf_dynpl.studies.shapes import as_names, as_numbers
from hf_dynpl.training.arguments import reject_unknown, split_names

logger = logging.getLogger(__name__)


def change_study(
    study: Study,
    *,
    datasets: Sequence[str] = (),
    tables: str | None = None,
    models: str | None = None,
    problems: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    folds: str | None = None,
    seeds: str | None = None,
    settings: Sequence[str] = (),
) -> Study:
    """The study as these flags of `hf-dynpl study` change it. `settings` are those of `--set`."""
    study = copy.deepcopy(study)
    if datasets:
        study.datasets = _datasets(study, datasets)
    if tables is not None:
        study.tables = {name: study.tables[name] for name in _chosen("table", tables, list(study.tables))}
    if models is not None:
        study.chosen_models = _chosen("model", models, list(study.models))
    if problems:
        entries = joined(as_names("--problems", list(problems)))
        for table in study.tables.values():  # Those that the file does not have go into every table.
            kept = table.problems or study.problems
            table.problems = [entry for entry in entries if entry in kept or entry not in study.problems]
        study.problems = entries
    if outcomes:
        study.outcomes = joined(as_names("--outcomes", list(outcomes)))
    if folds is not None:
        study.folds = as_numbers("--folds", folds)
    if seeds is not None:
        study.seeds = as_numbers("--seeds", seeds)
    for setting in settings:
        _set(study, setting)
    return study


def _chosen(kind: str, given: str, known: list[str]) -> list[str]:
    if not known:
        raise ValueError(f"The study's file lists no {kind}s to choose from. Leave --{kind}s out.")
    names = as_names(f"--{kind}s", split_names(given))
    reject_unknown(kind, names, known)
    return [name for name in known if name in names]


def _datasets(study: Study, given: Sequence[str]) -> dict[str, Path]:
    """Each is `NAME=DIR`, or a folder, which stands for the only dataset or for the one named after its task."""
    datasets, names = {}, list(study.datasets)
    for entry in given:
        name, is_named, path = entry.partition("=")
        if not is_named or Path(entry).is_dir():
            name, path = names[0] if len(names) == 1 else read_manifest(entry).task, entry
        if names and name not in names:
            raise ValueError(
                f"The study has no dataset named {name}. Say which one {path} is, as in --dataset {names[0]}={path}. "
                f"Choose from: {', '.join(names)}."
            )
        if name in datasets:
            raise ValueError(f"--dataset gives two folders for the dataset {name}. Give one, or name each: NAME=DIR.")
        datasets[name] = Path(path)
    if left := [name for name in names if name not in datasets]:
        logger.info("No --dataset was given for %s, so its runs are left out.", " or ".join(left))
    return {name: datasets[name] for name in names or datasets if name in datasets}


def _set(study: Study, setting: str) -> None:
    name, has_value, text = setting.partition("=")
    scope, _, option = name.rpartition(".")
    if not has_value or not option:
        raise ValueError(f"--set takes OPTION=VALUE, such as max_steps=10, and not {setting}.")
    reject_unknown("model in --set", filter(None, [scope]), [*study.models, "evaluate"])
    try:
        change: dict[str, Any] = underscored({option: yaml.safe_load(text)})
    except yaml.YAMLError:
        raise ValueError(f"The value in --set {setting} is not valid YAML. Quote it.") from None
    if scope:
        (study.evaluate if scope == "evaluate" else study.models[scope]).update(change)
    else:
        for options in (study.train, *(own for own in study.models.values() if change.keys() <= own.keys())):
            options.update(change)
    study.changes.append(f"{name}={without_paths(text)}")  # The tables get passed around.
