"""A run's options, and the data and models that it makes when a section first asks for them."""

from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import hf_dynpl
from benchmarks.speed.notes import KINDS, generate, write_rows
from dataset_builders import MimicBuilder, TableBuilder
from dataset_builders.synth import synthesize
from hf_dynpl.models.configuration_baseline import BASELINES
from hf_dynpl.models.configuration_support_set import ARCHITECTURES
from hf_dynpl.training import word_vectors
from hf_dynpl.training.run import train

# Options of `hf-dynpl train`, so that each architecture is its recipe's. The small datasets would lose most of their
# words and problems to the usual least counts, and two epochs would not open the paper's gate.
_WORDS, _CODES = {"min_word_patients": 1}, {"min_code_count": 1}
MODELS = {
    "dynpl": _WORDS | _CODES,
    "dynpl-paper": _WORDS | _CODES | {"recipe": "paper", "gate_threshold": 0.0},
    "dynpl-encoder": _WORDS | _CODES | {"encoder": "tiny"},
    **{name: {"model": name} | (_CODES if name == "oracle" else _WORDS) for name in BASELINES},
    **{name: {"model": name, "encoder": "tiny"} | _WORDS for name in ARCHITECTURES},
}
SPLITS = ("train", "validation", "test")
# For each dataset, its kind of notes and its rows in each split: in full, and with --quick.
DATASETS = {
    "short": ("short", (640, 128, 128), (64, 16, 16)),
    "long": ("long", (24, 8, 16), (2, 2, 2)),
    "many-short": ("short", (22_000, 7_500, 7_500), (64, 16, 128)),
    "many-long": ("long", (280, 40, 80), (2, 2, 2)),
}


@dataclass
class Work:
    folder: Path
    device: str
    vaers: Path | None
    mimic: list[Path]
    trained: list[list[str]]
    models: list[str]
    quick: bool

    def __post_init__(self):
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may come to hold what --vaers has.

    def size(self, full, quick):
        return quick if self.quick else full

    @property
    def many_short(self):
        """The name of the large dataset of short notes."""
        return "vaers" if self.vaers else "many-short"

    def table(self, name):
        kind, *sizes = DATASETS[name]
        if not (file := self.folder / f"{name}.jsonl").exists():
            counts = zip(SPLITS, self.size(*sizes), strict=True)
            write_rows(file, (row for split, count in counts for row in generate(KINDS[kind], split, count)))
        return file

    def dataset(self, name):
        if name == "vaers":
            return self.vaers
        if not (folder := self.folder / name).exists():
            if name in DATASETS:
                TableBuilder.build(folder, path=self.table(name), outcome_columns=["died"])
            else:
                MimicBuilder.build(folder, schema="mimic3", paths=[self.hospital()], task=name, corpus=False)
        return folder

    def hospital(self):
        """Synthetic MIMIC-III tables."""
        if not (folder := self.folder / "synthetic-mimic").exists():
            synthesize(folder, self.size(500, 60), "mimic3", 0)
        return folder

    def test_rows(self, dataset):
        return hf_dynpl.load_dataset(self.dataset(dataset))["test"].select_columns(["text", "codes"]).to_list()

    def train(self, name, dataset):
        """Train for two epochs or, on many short notes, for one. Those keep the recipe's least counts and batch."""
        batch = KINDS["long" if dataset.endswith("long") else "short"].batch
        options = MODELS[name] | {"num_train_epochs": 2, "per_device_train_batch_size": batch}
        if dataset == self.many_short and not self.quick:
            options = {key: MODELS[name][key] for key in MODELS[name] if not key.startswith("min_")}
            options["num_train_epochs"] = 1
        folders = {"dataset": str(self.dataset(dataset)), "output_dir": str(self.folder / f"{name}-{dataset}")}
        with mock.patch.object(word_vectors, "MOST_EPOCHS", 1):  # No row times them, and they would be most of the run.
            return train(**options, **folders, use_cpu=self.device == "cpu", overwrite=True)

    def model(self, name, dataset):
        """The folder of a briefly trained model."""
        folder = self.folder / f"{name}-{dataset}"
        return folder if (folder / "config.json").exists() else self.train(name, dataset)

    def pipeline(self, name, dataset):
        return hf_dynpl.pipeline(self.model(name, dataset), device=self.device)
