"""The dataset card, whose YAML tells `datasets.load_dataset` how the stored parts make folds."""

from pathlib import Path
from typing import Any

import yaml

from dataset_builders.manifest import Manifest, part_file

_ACCESS = {
    "open": "Built from openly published data. The publisher's terms apply.",
    "synthetic": "**Synthetic.** No real patient is in it, and figures from it say nothing about real patients.",
    "credentialed": "**Credentialed.** PhysioNet's data use agreement applies: do not share or upload this folder.",
    "private": "**Private.** Built from its owner's records: treat this folder as you treat them.",
}


def summary(manifest: Manifest) -> str:
    """The flow, splits and counts of a build, as Markdown that also reads well in a terminal."""
    flow = [(step["step"], f"{step['dropped']:,}", f"{step['remaining']:,}") for step in manifest.flow]
    published = manifest.published_counts
    counts = [
        (name, f"{count:,}", *([f"{published[name]:,}" if name in published else ""] if published else []))
        for name, count in manifest.counts.items()
    ]
    sizes = ", ".join(f"{split} {size:,}" for split, size in manifest.split_sizes().items())
    folds = f" in fold 0 of {manifest.folds}, seed {manifest.seed}" if manifest.folds > 1 else ""
    blocks = [
        _table(("step", "dropped", "remaining"), flow),
        _table(("count", "this build", *(["published"] if published else [])), counts),
        f"Split: {manifest.split_rule}. Rows{folds}: {sizes}.",
        *manifest.remarks,
    ]
    return "\n\n".join(blocks)


def write_card(folder: Path, manifest: Manifest) -> None:
    header = {
        "pretty_name": f"{manifest.source} ({manifest.task})",
        "task_categories": ["text-classification"],
        "tags": ["medical", "hf-dynpl", manifest.access],
        "configs": _configs(manifest),
    }
    blocks = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        f"# {header['pretty_name']}",
        _ACCESS[manifest.access],
        summary(manifest),
        "Load it with `hf_dynpl.load_dataset(DIR, fold=0)`. `datasets.load_dataset(DIR)` works too, but copies the "
        "text into your Hugging Face cache.",
    ]
    if manifest.corpus_parts:
        blocks.append(
            "The `corpus` config holds every patient's notes, test patients' included. "
            "`dataset_builders.iter_corpus(DIR, fold)` leaves that fold's test patients out."
        )
    (folder / "README.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def _configs(manifest: Manifest) -> list[dict[str, Any]]:
    files = {
        f"fold{fold}" if manifest.folds > 1 else "default": {
            split: [part_file(part) for part in parts] for split, parts in manifest.fold(fold).items()
        }
        for fold in range(manifest.folds)
    }
    if manifest.corpus_parts:
        files["corpus"] = {"train": [part_file(part, corpus=True) for part in manifest.corpus_parts]}
    return [
        {
            "config_name": name,
            **({"default": True} if number == 0 else {}),
            # The stock cache is keyed by this YAML and not by the files: without the hash it serves an older build.
            "description": f"fingerprint {manifest.fingerprint}",
            # `datasets` cannot load a split that has no rows.
            "data_files": [{"split": split, "path": paths} for split, paths in splits.items() if paths],
        }
        for number, (name, splits) in enumerate(files.items())
    ]


def _table(header: tuple[str, ...], rows: list[Any]) -> str:
    first, *others = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    rule = ("-" * first, *("-" * (width - 1) + ":" for width in others))
    return "\n".join(
        "| " + " | ".join([label.ljust(first), *map(str.rjust, cells, others)]) + " |"
        for label, *cells in (header, rule, *rows)
    )
