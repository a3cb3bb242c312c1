"""What a built dataset says about itself."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypedDict

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
TITLES = "titles.json"

Access = Literal["open", "synthetic", "credentialed", "private"]


class Step(TypedDict):
    """One line of a cohort's flow: why rows were dropped, how many, and how many were left."""

    step: str
    dropped: int
    remaining: int


class Input(TypedDict):
    name: str
    bytes: int
    sha256: str


@dataclass(kw_only=True)
class Manifest:
    """The record of one build. It holds no text, no patient's id and no absolute path.

    Rows are stored once, in *parts*: ten buckets of patients, or the source's own three splits. `layout[k]` lists the
    parts in each split of fold k; `parts` and `corpus_parts` give each part's number of rows.
    """

    format_version: int = FORMAT_VERSION
    source: str
    task: str
    access: Access
    fingerprint: str = ""
    seed: int = 0
    split_rule: str
    folds: int
    outcomes: list[str] = field(default_factory=list)
    code_systems: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    flow: list[Step]
    inputs: list[Input]
    options: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    published_counts: dict[str, int] = field(default_factory=dict)
    unmapped_codes: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    layout: list[dict[str, list[str]]]
    parts: dict[str, int] = field(default_factory=dict)
    corpus_parts: dict[str, int] = field(default_factory=dict)

    def fold(self, fold: int) -> dict[str, list[str]]:
        """The parts that hold rows, for each split of one fold."""
        if not 0 <= fold < self.folds:
            has = "one fixed split, which is fold 0" if self.folds == 1 else f"folds 0 to {self.folds - 1}"
            raise ValueError(f"There is no fold {fold}: this dataset has {has}.")
        return {split: [part for part in parts if self.parts[part]] for split, parts in self.layout[fold].items()}

    def split_sizes(self, fold: int = 0) -> dict[str, int]:
        return {split: sum(self.parts[part] for part in parts) for split, parts in self.fold(fold).items()}

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """The manifest of the built dataset in the folder `path`."""
    file = Path(path).expanduser() / MANIFEST
    remedy = "Name a folder that `hf-dynpl build` wrote."
    if not file.is_file():
        cause = f"it has no {MANIFEST}" if file.parent.is_dir() else "there is no such folder"
        raise FileNotFoundError(f"{path} is not a built dataset: {cause}. {remedy}")
    try:
        saved = json.loads(file.read_bytes())
        if saved["format_version"] <= FORMAT_VERSION:
            return Manifest(**{known.name: saved[known.name] for known in fields(Manifest) if known.name in saved})
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a built dataset: its {MANIFEST} is damaged or foreign. {remedy}") from None
    raise ValueError(
        f"{path} has format version {saved['format_version']}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade hf-dynpl, or build the dataset again."
    )


def read_titles(path: str | os.PathLike[str]) -> dict[str, str]:
    """The titles that came with the dataset's source, keyed like `icd9dx:4019`. Empty if there were none."""
    read_manifest(path)
    file = Path(path).expanduser() / TITLES
    return json.loads(file.read_bytes()) if file.exists() else {}


def part_file(part: str, *, corpus: bool = False) -> str:
    """Where a part lies, relative to the dataset's folder."""
    return f"{'corpus' if corpus else 'data'}/{part}.parquet"


def fingerprint_files(files: Iterable[Path]) -> list[Input]:
    inputs = []
    for file in files:
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        inputs.append(Input(name=file.name, bytes=file.stat().st_size, sha256=digest))
    return inputs


def fingerprint_folder(folder: Path, root: Path) -> Input:
    """One fingerprint for all the files in a folder, named relative to `root`."""
    files = fingerprint_files(sorted(file for file in folder.iterdir() if file.is_file()))
    digest = hashlib.sha256(json.dumps(files).encode()).hexdigest()
    return Input(name=folder.relative_to(root).as_posix(), bytes=sum(file["bytes"] for file in files), sha256=digest)


def make_flow(first: str, total: int, dropped: Iterable[tuple[str, int]]) -> list[Step]:
    """Turn a starting count and the counts dropped for each reason into a flow.

    >>> make_flow("reports", 5, [("no text", 2)])[-1]
    {'step': 'no text', 'dropped': 2, 'remaining': 3}
    """
    flow = [Step(step=first, dropped=0, remaining=total)]
    for reason, count in dropped:
        flow.append(Step(step=reason, dropped=count, remaining=flow[-1]["remaining"] - count))
    return flow
