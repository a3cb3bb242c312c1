"""One fold of a built dataset, and the labels that a model learns from it."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset_builders import Manifest, load_dataset, read_manifest, read_titles
from dataset_builders.codes import ProblemSets
from hf_dynpl.evaluation.overlap import split_record
from hf_dynpl.training.arguments import RunArguments, split_names

logger = logging.getLogger(__name__)

# Where the default count keeps fewer labels than this, the next lower count is tried.
FEWEST_LABELS = 10
LOWER_COUNTS = (20, 10, 5, 2, 1)


@dataclass
class TrainingData:
    manifest: Manifest
    splits: Any  # datasets.DatasetDict

    @classmethod
    def load(cls, run: RunArguments) -> "TrainingData":
        data = cls(read_manifest(run.dataset), load_dataset(run.dataset, run.fold))
        for name in ("train", "validation"):
            if not len(data.splits[name]):
                raise ValueError(
                    f"The {name} split of {run.dataset} is empty. Build with more patients or a new --seed."
                )
        return data

    def column(self, split: str, name: str) -> list[Any]:
        rows = self.splits[split]
        return rows.select_columns(name).to_dict()[name] if name in rows.column_names else []

    def outcome_labels(self) -> dict[str, list[int]]:
        """Each outcome's labels in the training rows where it is known."""
        rows = [row for row in self.column("train", "outcomes") if row]
        return {name: [row[name] for row in rows if row[name] is not None] for name in self.manifest.outcomes}

    def outcome_rates(self) -> dict[str, float]:
        return {name: sum(labels) / len(labels) for name, labels in self.outcome_labels().items() if labels}

    def provenance(self, run: RunArguments) -> dict[str, Any]:
        """What a model records of its data: nothing about any one patient, and no path."""
        keys = ("source", "task", "access", "fingerprint", "seed", "split_rule", "folds", "flow")
        sizes = {name: len(split) for name, split in self.splits.items()}
        return (
            {key: getattr(self.manifest, key) for key in keys}
            | {"fold": run.fold, "rows": sizes, "outcome_rates": self.outcome_rates()}
            | split_record(self.manifest, run.fold)
        )


@dataclass
class LabelSpace:
    """The labels with enough training cases, the most frequent first."""

    problem_sets: list[str]
    min_count: int
    counts: dict[str, int]
    names: list[str]
    code_map: dict[str, list[str]]

    def config_fields(self) -> dict[str, Any]:
        code_map = {label: " ".join(codes) for label, codes in self.code_map.items() if codes not in ([], [label])}
        return {"problem_codes": list(self.counts), "problem_names": self.names, "code_map": code_map}


def choose_labels(run: RunArguments, data: TrainingData, default_sets: list[str], default_count: int) -> LabelSpace:
    rows = [codes or [] for codes in data.column("train", "codes")]
    sets = ProblemSets(
        split_names(run.problems) if run.problems else default_sets,
        Counter(code for codes in rows for code in codes),
        titles=read_titles(run.dataset),
        phecode_map=Path(run.phecode_map) if run.phecode_map else None,
        phecode_definitions=Path(run.phecode_definitions) if run.phecode_definitions else None,
    )
    counts = Counter(label for codes in rows for label in {label for code in codes for label in sets.labels(code)})

    min_count = default_count if run.min_code_count is None else run.min_code_count
    if run.min_code_count is None:
        wanted = min(FEWEST_LABELS, (len(counts) + 1) // 2)
        options = [default_count, *(count for count in LOWER_COUNTS if count < default_count)]
        min_count = next(count for count in options if sum(n >= count for n in counts.values()) >= wanted)
        if min_count < default_count:
            logger.info("Few labels have %d training cases, so --min-code-count is %d.", default_count, min_count)
    kept = sorted((label for label in counts if counts[label] >= min_count), key=lambda label: (-counts[label], label))
    if not kept:
        raise ValueError(
            f"No label of {', '.join(sets.names)} has {min_count} training cases: the most frequent has "
            f"{max(counts.values(), default=0)}. Lower --min-code-count, or choose other --problems."
        )
    logger.info("Problems: %s; %d with %d or more training cases.", ",".join(sets.names), len(kept), min_count)
    for line in sets.report():
        logger.info("%s", line)

    # Codes that are in no published list must count in every split, and not only in training.
    code_map = {label: set(codes) for label, codes in sets.code_map(kept).items()}
    columns = (data.column(split, name) for split in data.splits for name in ("codes", "prior_codes"))
    for code in {code for column in columns for codes in column for code in codes or ()}:
        for label in sets.labels(code):
            code_map.get(label, set()).add(code)
    members = {label: sorted(codes) for label, codes in code_map.items()}
    names = [sets.name(label) for label in kept]
    return LabelSpace(list(sets.names), min_count, {label: counts[label] for label in kept}, names, members)
