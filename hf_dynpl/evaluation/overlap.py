"""Whether a model has seen the patients that it is evaluated on, told without any record of who they were."""

import hashlib
import logging
from collections.abc import Mapping
from typing import Any

from dataset_builders import Manifest
from dataset_builders.splits import BUCKETS, bucket_of
from hf_dynpl.models.provenance import lineage

logger = logging.getLogger(__name__)


def split_record(manifest: Manifest, fold: int) -> dict[str, Any]:
    """What a model keeps for `check_overlap`: one digest of all the input files, and the parts that it never saw."""
    inputs = hashlib.sha256(" ".join(sorted(file["sha256"] for file in manifest.inputs)).encode()).hexdigest()
    return {"inputs": inputs, "test_parts": manifest.layout[fold]["test"]}


def _same_patients(record: Mapping[str, Any], manifest: Manifest) -> bool:
    """Whether an id means the same person in both. Two hospitals' tables may well share ids by chance."""
    same_mimic = record.get("source") == manifest.source and record.get("data_access") == "credentialed"
    return (same_mimic and manifest.access == "credentialed") or record.get("inputs") == split_record(manifest, 0)[
        "inputs"
    ]


def check_overlap(provenance: Any, manifest: Manifest, fold: int, split: str, patients: list[str]) -> str:
    """`none`, `fitted` (the model's own training or validation split) or `unknown`.

    A test split with patients whom the model, or one that it started from, was fitted on is refused.
    """
    verdicts = set()
    for record in lineage(provenance):
        held_out = set(record.get("test_parts", ()))
        if record.get("fingerprint") == manifest.fingerprint and record.get("fold") == fold:
            verdicts.add("none" if split == "test" else "fitted")
        elif held_out and held_out <= set(BUCKETS) and _same_patients(record, manifest):
            seen = sum(bucket_of(patient, record["seed"]) not in held_out for patient in set(patients))
            if seen and split == "test":
                raise ValueError(
                    f"{seen} of this test split's {len(set(patients))} patients belong to the model's own training or "
                    f"validation split. Build the dataset with --seed {record['seed']} and the model's split rule "
                    f"({record['split_rule']})."
                )
            verdicts.add("fitted" if seen else "none")
        else:
            verdicts.add("unknown")
    if "fitted" in verdicts:
        logger.warning("The model was fitted on patients of the %s split, so these figures flatter it.", split)
        return "fitted"
    if "unknown" in verdicts:
        logger.warning("The model learned from another dataset. Whether it has seen these patients cannot be known.")
        return "unknown"
    return "none"
