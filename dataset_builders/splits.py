"""Which patient goes to which split."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

SPLITS = ("train", "validation", "test")
BUCKETS = tuple(f"bucket{number}" for number in range(10))
FOLDS = 5


def bucket_of(patient_id: str, seed: int) -> str:
    """A patient's bucket. It depends on nothing else, so adding or removing rows moves nobody to another split."""
    digest = hashlib.sha256(f"{seed}:{patient_id}".encode()).digest()
    return BUCKETS[int.from_bytes(digest[:8], "big") % len(BUCKETS)]


def seed_that_fills(splits: Iterable[tuple[Collection[str], Collection[str]]]) -> int | None:
    """The first seed under which, for each pair of patients and buckets, one of the patients is in one of those."""
    wanted = list(splits)
    for seed in range(1000):
        if all(any(bucket_of(patient, seed) in buckets for patient in patients) for patients, buckets in wanted):
            return seed
    return None


@dataclass(frozen=True)
class SplitRule:
    """A rule in words, the parts that rows are stored in, and the parts in each split of each fold."""

    description: str
    parts: tuple[str, ...]
    layout: list[dict[str, list[str]]]

    def manifest_fields(self) -> dict[str, Any]:
        return {"split_rule": self.description, "folds": len(self.layout), "layout": self.layout}

    @classmethod
    def given(cls, description: str) -> "SplitRule":
        return cls(description, SPLITS, [{split: [split] for split in SPLITS}])

    @classmethod
    def by_patient(cls, test_buckets: int = 1) -> "SplitRule":
        """Fold k tests on `test_buckets` buckets from 2k on, and validates on the next."""
        layout = []
        for fold in range(FOLDS):
            *test, validation = (BUCKETS[(2 * fold + step) % len(BUCKETS)] for step in range(test_buckets + 1))
            train = [bucket for bucket in BUCKETS if bucket not in (*test, validation)]
            layout.append({"train": train, "validation": [validation], "test": test})
        shares = f"{90 - 10 * test_buckets}/10/{10 * test_buckets}"
        return cls(f"{shares} by patient, from the SHA-256 of 'seed:patient_id'", BUCKETS, layout)
