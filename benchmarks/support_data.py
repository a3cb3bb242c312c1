"""The datasets of the support-set benchmarks, built once in a working folder."""

from pathlib import Path

import datasets
import numpy as np

from dataset_builders import CodiEspBuilder, MimicBuilder, TableBuilder, VaersBuilder, load_dataset
from dataset_builders.synth import synthesize

# Reports drawn at random from the training and validation years. The test year is whole.
VAERS_ROWS = {"train": 6000, "validation": 1000}


def codiesp(data: Path, work: Path) -> Path:
    if not (work / "codiesp").exists():
        CodiEspBuilder.build(work / "codiesp", path=data / "codiesp")
    return work / "codiesp"


def vaers(data: Path, work: Path) -> Path:
    if not (work / "vaers").exists():
        if not (work / "vaers-whole").exists():
            VaersBuilder.build(work / "vaers-whole", path=data / "vaers")
        parts = []
        for name, split in load_dataset(work / "vaers-whole").items():
            rows = np.sort(np.random.default_rng(0).permutation(len(split))[: VAERS_ROWS.get(name)])
            part = split.select_columns(["id", "patient_id", "text", "codes"])[rows]
            parts.append(datasets.Dataset.from_dict(part | {"split": [name] * len(rows)}))
        datasets.concatenate_datasets(parts).to_parquet(work / "vaers.parquet")
        TableBuilder.build(work / "vaers", path=work / "vaers.parquet")
    return work / "vaers"


def readmission(data: Path, work: Path) -> Path:
    """Synthetic MIMIC-III, which needs nothing from `data`."""
    if not (work / "readmission").exists():
        synthesize(work / "synthetic", 2000, "mimic3", 0)
        MimicBuilder.build(work / "readmission", paths=[work / "synthetic"], task="readmission")
    return work / "readmission"
