"""Give each patient a part of the dataset, and a shard within it."""

import os
import re
from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from dataset_builders.mimic.database import Database
from dataset_builders.splits import SPLITS, bucket_of
from dataset_builders.tables import open_table
from dataset_builders.tables.cells import SPLIT_WORDS, as_id

# Text is sorted one shard at a time, about 100 MB of it in MIMIC-III.
_SHARDS, _FEWEST_PATIENTS = 40, 1200


def find_subject_lists(folder: str | os.PathLike[str]) -> dict[str, Path]:
    """The file for each split: the one with its word in the name, such as mimic_val.csv."""
    found = defaultdict(list)
    for file in sorted(Path(folder).expanduser().glob("[!.]*.[ct]sv")):
        for split in {SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", file.stem.lower())}:
            found[split].append(file)
    for split in SPLITS:
        if len(found[split]) != 1:
            raise ValueError(
                f"{folder} has {len(found[split])} lists for {split}. --splits takes a folder with one each, such as "
                "mimic_train.csv, mimic_val.csv and mimic_test.csv, that have a SUBJECT_ID column."
            )
    return {split: found[split][0] for split in SPLITS}


def read_subject_lists(files: dict[str, Path]) -> dict[str, str]:
    """Each listed subject's split."""
    split_of: dict[str, str] = {}
    for split, file in files.items():
        for record in open_table(file, ["subject_id"]):
            subject = record.get("subject_id", as_id)
            if split_of.setdefault(subject, split) != split:
                other = files[split_of[subject]].name
                raise record.error("subject_id", f"this patient is in {other} too. Keep each patient in one split.")
    return split_of


def place_patients(database: Database, seed: int, split_of: dict[str, str] | None) -> dict[str, list[int]]:
    """Make the table `placement`, and return each part's shards.

    A shard is a run of consecutive ids, so rows come out in the same order however many shards there are. A patient
    whom given lists leave out gets no row, and, being no test patient, is in the corpus's training part.
    """
    subjects = [subject for (subject,) in database.execute("SELECT subject_id FROM patients ORDER BY subject_id")]
    members = defaultdict(list)
    for subject in subjects:
        part = bucket_of(str(subject), seed) if split_of is None else split_of.get(str(subject), "train")
        members[part].append(subject)
    size = max(_FEWEST_PATIENTS, len(subjects) // _SHARDS)
    runs = [(part, ids[at : at + size]) for part, ids in sorted(members.items()) for at in range(0, len(ids), size)]
    rows = [
        {"subject_id": subject, "shard": shard, "listed": split_of is None or str(subject) in split_of}
        for shard, (_, ids) in enumerate(runs)
        for subject in ids
    ]
    schema = pa.schema({"subject_id": pa.int64(), "shard": pa.int32(), "listed": pa.bool_()})
    database.connection.from_arrow(pa.Table.from_pylist(rows, schema)).create("placement")
    return {part: [shard for shard, run in enumerate(runs) if run[0] == part] for part in sorted(members)}
