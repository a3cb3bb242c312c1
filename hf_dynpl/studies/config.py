"""A study's YAML file, read and checked."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from hf_dynpl.studies.kinds import KINDS
from hf_dynpl.studies.published import Published
from hf_dynpl.studies.shapes import as_mapping, as_names, as_numbers
from hf_dynpl.training.arguments import read_yaml, reject_unknown, split_names

KEYS = (
    *("title", "dataset", "datasets", "models", "problems", "outcomes", "folds", "seeds"),
    *("train", "evaluate", "tables", "published"),
)
SEED = 42  # As in `hf-dynpl train`.


@dataclass
class Table:
    """`models`, `problems` and `datasets` are parts of the study's. None is all of them."""

    kind: str
    title: str
    note: str = ""
    models: list[str] | None = None
    problems: list[str] | None = None
    datasets: list[str] | None = None
    metrics: list[str] = field(default_factory=list)
    top: int = 5
    sizes: list[int] = field(default_factory=lambda: [0, 1, 2, 3])
    baseline: str | None = None


@dataclass
class Study:
    """An entry of `problems` or `outcomes` is a value of the training option. With none, training chooses."""

    title: str
    datasets: dict[str, Path]
    models: dict[str, dict[str, Any]]
    problems: list[str]
    outcomes: list[str]
    folds: list[int] | None
    seeds: list[int]
    train: dict[str, Any]
    evaluate: dict[str, Any]
    tables: dict[str, Table]  # Empty: those that suit the models.
    published: Published
    chosen_models: list[str] | None = None  # The others are trained only if one of these needs them.
    changes: list[str] = field(default_factory=list)  # The values of --set.


def joined(entries: list[str]) -> list[str]:
    """
    >>> joined(["a, b", "a,b", "c"])
    ['a,b', 'c']
    """
    return list(dict.fromkeys(",".join(split_names(entry)) for entry in entries))


def underscored(options: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in options.items()}


def read_study(file: str | os.PathLike) -> Study:
    file = Path(file).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"There is no file {file}. The papers' studies are in train_scripts/studies.")
    config = read_yaml(file)
    try:
        return _study(as_mapping("the file", config), file.stem)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _study(config: dict[str, Any], title: str) -> Study:
    reject_unknown("key", config, KEYS)
    config = {key: value for key, value in config.items() if value is not None}
    if "dataset" in config and "datasets" in config:
        raise ValueError("Give `dataset` or `datasets`, and not both.")
    datasets = {"dataset": config["dataset"]} if "dataset" in config else config.get("datasets")
    if not (models := config.get("models")):
        raise ValueError("`models` is missing. Name some, as in `models: [dynpl, conv-attn]`.")
    models = as_mapping("models", models) if isinstance(models, dict) else dict.fromkeys(as_names("models", models))
    study = Study(
        title=str(config.get("title", title)),
        datasets={name: Path(str(path)) for name, path in as_mapping("datasets", datasets).items()},
        models={name: {"model": name} | underscored(as_mapping(f"models.{name}", models[name])) for name in models},
        problems=joined(as_names("problems", config["problems"])) if "problems" in config else [],
        outcomes=joined(as_names("outcomes", config["outcomes"])) if "outcomes" in config else [],
        folds=as_numbers("folds", config["folds"]) if "folds" in config else None,
        seeds=as_numbers("seeds", config.get("seeds", SEED)),
        train=underscored(as_mapping("train", config.get("train"))),
        evaluate=underscored(as_mapping("evaluate", config.get("evaluate"))),
        tables={},
        published=Published.read(config.get("published")),
    )
    study.tables = {
        name: _table(name, keys, study) for name, keys in as_mapping("tables", config.get("tables")).items()
    }
    if len({name.lower() for name in study.tables}) < len(study.tables):
        raise ValueError("Two tables' names differ only in letter case, and could share a file. Rename one.")
    return study


def _table(name: str, given: Any, study: Study) -> Table:
    where = f"tables.{name}"
    if not name.replace("-", "").replace("_", "").isalnum():
        raise ValueError(f"The table {name!r} names a file, so use only letters, digits, - and _.")
    keys = {key: value for key, value in as_mapping(where, given).items() if value is not None}
    kind = str(keys.pop("kind", name))
    reject_unknown(f"kind of {where}", [kind], list(KINDS))
    of_others = {key for other in KINDS.values() for key in other.keys} - set(KINDS[kind].keys)
    reject_unknown(f"key of {where}", keys, [known.name for known in fields(Table) if known.name not in of_others])
    table = Table(kind, str(keys.get("title", KINDS[kind].title)), str(keys.get("note", "")))
    for key in keys.keys() & {"models", "problems", "datasets", "metrics"}:
        setattr(table, key, as_names(f"{where}.{key}", keys[key]))
    table.problems = table.problems and joined(table.problems)
    table.sizes = as_numbers(f"{where}.sizes", keys.get("sizes", table.sizes))
    table.top = keys.get("top", table.top)
    if type(table.top) is not int or table.top < 1:
        raise ValueError(f"{where}.top must be a whole number from 1, not {table.top!r}.")
    table.baseline = str(keys["baseline"]) if "baseline" in keys else None
    reject_unknown(f"model in {where}", [*(table.models or ()), *filter(None, [table.baseline])], list(study.models))
    reject_unknown(f"dataset in {where}", table.datasets or (), list(study.datasets))
    if unlisted := [entry for entry in table.problems or () if entry not in study.problems]:
        raise ValueError(f"{where} has the problems {unlisted[0]}, and the study does not. Add them to `problems`.")
    return table
