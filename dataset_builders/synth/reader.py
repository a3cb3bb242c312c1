"""Reads the ground truth of a synthetic database."""

import csv
import gzip
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from dataset_builders.synth.schemas import SCHEMAS
from dataset_builders.synth.truth import ADMISSIONS, FORMAT_VERSION, MARKER, MENTIONS, STAYS


class Mention(NamedTuple):
    """`text[start:end]` is one of the condition's phrases."""

    start: int
    end: int
    condition: str
    kind: str  # affirmed, negated, family, or indirect: a symptom, finding or drug that does not name it


@dataclass(frozen=True)
class TrueNote:
    note_id: str  # MIMIC-III's ROW_ID, MIMIC-IV's note_id
    hadm_id: int | None
    text: str
    mentions: list[Mention]


class GroundTruth:
    """What `synthesize` planted in a folder. `marker` is its `synthetic.json`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / MARKER).is_file():
            raise FileNotFoundError(f"{self.folder} has no {MARKER}. Name a folder that `hf-dynpl synth` wrote.")
        self.marker: dict[str, Any] = json.loads((self.folder / MARKER).read_text(encoding="utf-8"))
        if self.marker["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{self.folder} was written by a newer hf-dynpl. Upgrade, or run `hf-dynpl synth` again.")

    def weights(self, outcome: str) -> dict[str, float]:
        """The planted log-odds by code, such as `icd9dx:4280`, largest in size first. Any other code has none."""
        outcomes = self.marker["outcomes"]
        if outcome not in outcomes:
            raise ValueError(f"No outcome is named {outcome!r}. Choose from: {', '.join(outcomes)}.")
        return dict(sorted(outcomes[outcome]["weights"].items(), key=lambda item: -abs(item[1])))

    def codes(self, condition: str) -> list[str]:
        """A condition's ICD-9 and ICD-10 code."""
        return self.marker["conditions"][condition]["codes"]

    def admissions(self) -> dict[int, list[str]]:
        """Each admission's true conditions, the reason for admission first."""
        return {row["hadm_id"]: row["conditions"] for row in self._rows(ADMISSIONS)}

    def stays(self) -> dict[int, dict[str, Any]]:
        """`subject_id`, `hadm_id`, the `outcomes` drawn and their true `risks`, for each stay that has outcomes."""
        return {row["stay_id"]: row for row in self._rows(STAYS)}

    def notes(self, hadm_ids: Iterable[int] | None = None) -> Iterator[TrueNote]:
        """Stream the notes with their mentions: all, or those of some admissions."""
        wanted = None if hadm_ids is None else {int(hadm_id) for hadm_id in hadm_ids}
        conditions, kinds = list(self.marker["conditions"]), self.marker["mention_kinds"]
        tables = SCHEMAS[self.marker["schema"]].tables
        texts = {role: self._texts(tables[role][0]) for role in ("notes", "discharge") if role in tables}
        # The truth lists the notes in the order of their tables, so neither has to be held in memory.
        for row in self._rows(MENTIONS):
            text = next(texts["discharge" if "-DS-" in row["note_id"] or "-AD-" in row["note_id"] else "notes"])
            if wanted is None or row["hadm_id"] in wanted:
                spans = zip(row["start"], row["end"], row["condition"], row["kind"], strict=True)
                mentions = [Mention(start, end, conditions[index], kinds[kind]) for start, end, index, kind in spans]
                yield TrueNote(row["note_id"], row["hadm_id"], text, mentions)

    def _rows(self, name: str) -> Iterator[dict[str, Any]]:
        with pq.ParquetFile(self.folder / name) as file:
            for batch in file.iter_batches(batch_size=2048):
                yield from batch.to_pylist()

    def _texts(self, table: str) -> Iterator[str]:
        with gzip.open(self.folder / f"{table}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            next(rows)
            yield from (row[-1] for row in rows)


def locate_mentions(text: str, notes: Iterable[TrueNote]) -> list[Mention]:
    """The mentions in a text made of whole notes, such as an ICU row's, with offsets into that text."""
    found = set()
    for note in notes:
        body = note.text.strip()
        at = text.find(body) if body else -1
        while at >= 0:
            shift = at - note.text.index(body)
            found |= {
                mention._replace(start=mention.start + shift, end=mention.end + shift) for mention in note.mentions
            }
            at = text.find(body, at + len(body))
    return sorted(found)
