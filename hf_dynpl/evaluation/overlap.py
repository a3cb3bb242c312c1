"""Whether a model has seen the patients that it is evaluated on, told without any record of who they were."""

import hashlib
import logging
from collections.abc import Mapping
from typing import Any

from dataset_builders import Manifest
from dataset_builders.splits import BUCKETS, bucket_of
from hf_dynpl.models.provenance import digest, lineage

logger = logging.getLogger(__name__)


def split_record(manifest: Manifest, fold: int) -> dict[str, Any]:
    """What a model keeps for `check_overlap`: one digest of all the input files, and the parts that it never saw."""
    inputs = hashlib.sha256(" ".join(sorted(file["sha256"] for file in manifest.inputs)).encode()).hexdigest()
    record = {"inputs": inputs, "test_parts": manifest.layout[fold]["test"]}
    if "patient_column" in manifest.options:
        record["patient_column"] = digest(manifest.options["patient_column"])
    return record


def _verdict(
    record: Mapping[str, Any], manifest: Manifest, fold: int, split: str, patients: set[str], role: str
) -> str:
    if record.get("fingerprint") == manifest.fingerprint and record.get("fold") == fold:
        return "none" if split == "test" else "fitted"
    ours, held_out = split_record(manifest, fold), set(record.get("test_parts", ()))
    same_mimic = record.get("source") == manifest.source and record.get("data_access") == "credentialed"
    # Otherwise an id may not mean the same person in both: two hospitals' tables may well share ids by chance.
    same_patients = (same_mimic and manifest.access == "credentialed") or record.get("inputs") == ours["inputs"]
    if not (same_patients and held_out and held_out <= set(BUCKETS)):
        return "unknown"
    if len({each["patient_column"] for each in (record, ours) if "patient_column" in each}) > 1:  # 0.1.0 kept none.
        if split == "test":
            raise ValueError(
                f"The {role} learned from this table with another patient column, which put these rows into other "
                f"splits. Build the dataset with the {role}'s --patient-column, or train on this one."
            )
        return "fitted"
    seen = sum(bucket_of(patient, record["seed"]) not in held_out for patient in patients)
    if seen and split == "test":
        raise ValueError(
            f"{seen} of this test split's {len(patients)} patients belong to the {role}'s own training or validation "
            f"split. Build the dataset with --seed {record['seed']} and the {role}'s split rule "
            f"({record['split_rule']})."
        )
    return "fitted" if seen else "none"


def check_overlap(
    provenance: Any, manifest: Manifest, fold: int, split: str, patients: list[str], role: str = "model"
) -> str:
    """`none`, `fitted` (the model's own training or validation split) or `unknown`.

    A test split with patients whom the model, or one that it started from, was fitted on is refused.
    """
    verdicts = {_verdict(record, manifest, fold, split, set(patients), role) for record in lineage(provenance)}
    if "fitted" in verdicts:
        logger.warning("The %s was fitted on patients of the %s split, so these figures flatter it.", role, split)
        return "fitted"
    if "unknown" in verdicts:
        logger.warning("The %s learned from another dataset. Whether it has seen these patients cannot be known.", role)
        return "unknown"
    return "none"
