"""Annotations for a built dataset's rows, from the raw folder that it was built from."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from dataset_builders.codes import normalize_code
from dataset_builders.synth import GroundTruth, locate_mentions
from dataset_builders.tables.decoding import read_text
from hf_dynpl.evaluation.evidence import Annotation

_CODIESP_SYSTEMS = {"DIAGNOSTICO": "icd10dx", "PROCEDIMIENTO": "icd10pr"}


def codiesp_annotations(folder: str | os.PathLike, rows: Any) -> list[list[Annotation]]:
    """The coders' evidence for rows of `hf-dynpl build codiesp --language es`. Each part of a split span is one."""
    root, texts = Path(folder).expanduser(), dict(zip(rows["id"], rows["text"], strict=True))
    found: dict[str, list[Annotation]] = defaultdict(list)
    matching = total = 0
    for split in ("train", "dev", "test"):
        table = root / split / f"{split}X.tsv"
        if not table.is_file():
            raise FileNotFoundError(f"{table} is missing. Name CodiEsp's folder that holds train, dev and test.")
        for number, line in enumerate(read_text(table, "utf-8").splitlines(), 1):
            if line.partition("\t")[0] not in texts:
                continue
            try:
                case, system, code, words, places = line.split("\t")
                label = normalize_code(code, _CODIESP_SYSTEMS[system])
                spans = [(int(start), int(end)) for start, end in map(str.split, places.split(";"))]
            except (ValueError, KeyError):
                raise ValueError(f"{table}, line {number}: not a case, type, code, text and offsets.") from None
            found[case] += [Annotation(start, end, label) for start, end in spans]
            matching += texts[case][slice(*spans[0])].lower() in words.lower()
            total += 1
    if matching <= total / 2:
        raise ValueError("CodiEsp's offsets do not fit these texts. Use `hf-dynpl build codiesp --language es`.")
    return [found[case] for case in rows["id"]]


def synthetic_annotations(folder: str | os.PathLike, rows: Any) -> list[list[Annotation]]:
    """The planted mentions in rows of the `icu` task, each under its admission's version of ICD."""
    truth = GroundTruth(folder)
    stays = {str(stay_id): stay for stay_id, stay in truth.stays().items()}
    patients = set(rows["patient_id"])
    owners = {stay["hadm_id"]: str(stay["subject_id"]) for stay in stays.values()}
    notes = defaultdict(list)
    for note in truth.notes(admission for admission, patient in owners.items() if patient in patients):
        notes[owners[note.hadm_id]].append(note)
    found = []
    for row in rows:
        version = int(any(code.startswith("icd10") for code in row["codes"] or ()))
        mentions = locate_mentions(row["text"], notes[row["patient_id"]])
        found.append([Annotation(m.start, m.end, truth.codes(m.condition)[version], m.kind) for m in mentions])
    if not any(found):
        raise ValueError(f"These rows hold no note of {folder}. Build its `icu` task, and give a split of that.")
    return found
