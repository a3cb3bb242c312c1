"""The `datasets` builder that every source extends."""

import hashlib
import json
import os
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.compute as pc
from datasets.builder import Key
from datasets.exceptions import DatasetGenerationError

from dataset_builders.card import write_card
from dataset_builders.codes import CODE_SYSTEMS, unmapped_counts
from dataset_builders.codes.systems import split_code
from dataset_builders.manifest import MANIFEST, TITLES, Manifest, part_file
from dataset_builders.output import staged_folder
from dataset_builders.splits import SplitRule, seed_that_fills
from dataset_builders.tally import Tally

Row = dict[str, Any]
PartReader = Callable[[str], Iterable[pa.Table]]
_BATCH_ROWS, _BATCH_CHARACTERS = 1000, 1 << 24
_FEW_ROWS = 10


@dataclass
class Cohort:
    """What a source hands over: its account of itself, and a function that streams the rows of one part.

    A source with notes for word vectors writes them itself; `finish_corpus` gives their rows by part, and a hash.
    """

    manifest: Manifest
    features: datasets.Features
    rule: SplitRule
    read_part: PartReader
    titles: dict[str, str] = field(default_factory=dict)
    finish_corpus: Callable[[], tuple[dict[str, int], str]] | None = None


def row_features(outcomes: Sequence[str], groups: Sequence[str], *, prior_codes: bool = False) -> datasets.Features:
    string = datasets.Value("string")
    columns: dict[str, Any] = {"id": string, "patient_id": string, "text": string, "codes": datasets.List(string)}
    if outcomes:
        columns["outcomes"] = dict.fromkeys(outcomes, datasets.Value("int8"))
    if prior_codes:
        columns["prior_codes"] = datasets.List(string)
    if groups:
        columns["groups"] = dict.fromkeys(groups, string)
    return datasets.Features(columns)


class ClinicalBuilder(datasets.ArrowBasedBuilder):
    """Turns one source's raw files into a built dataset. A subclass reads the source, in `read_cohort`.

    The builder's splits are the dataset's stored parts; the card's YAML then composes folds from them. Use `build`,
    which gives each run a fresh cache inside the output folder: the stock cache is world-readable and does not
    notice changed files.
    """

    resources: ExitStack
    """What `read_cohort` opens and the build must close."""

    @abstractmethod
    def read_cohort(self) -> Cohort:
        """Read and check the raw files that `self.config` names."""

    @classmethod
    def build(cls, out: str | os.PathLike[str], **options: Any) -> Manifest:
        """Write the dataset to the folder `out`. The options are the fields of the builder's config class."""
        with staged_folder(out, MANIFEST) as folder:
            scratch = folder / "scratch"
            builder = cls(cache_dir=str(scratch), dataset_name="rows", **options)
            with ExitStack() as builder.resources:
                manifest = builder._write()
            shutil.rmtree(scratch)
        return manifest

    @property
    def folder(self) -> Path:
        """Where the dataset is being staged."""
        return self.scratch.parent

    @property
    def scratch(self) -> Path:
        """A private folder for intermediate files, gone when the build ends."""
        return Path(self._cache_dir_root)

    def spool(self, rows: Iterator[tuple[str, Row]], features: datasets.Features) -> PartReader:
        """Run through (part, row) pairs once, in flat memory, and return a reader of each part."""
        schema = features.arrow_schema.append(pa.field("part", pa.string()))
        file = str(self.scratch / "spool.arrows")
        with pa.ipc.new_stream(file, schema) as writer:
            while batch := _next_batch(rows):
                writer.write_table(pa.Table.from_pylist(batch, schema))

        def read_part(part: str) -> Iterator[pa.Table]:
            with pa.OSFile(file) as stream:
                for batch in pa.ipc.open_stream(stream):
                    yield pa.table(batch).filter(pc.equal(batch["part"], part)).drop_columns("part")

        return read_part

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo()  # the columns are known once the source is open

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        self.cohort = self.read_cohort()
        flow = self.cohort.manifest.flow
        if not flow[-1]["remaining"]:
            drops = "".join(f"; {step['step']}: {step['dropped']:,}" for step in flow if step["dropped"])
            raise ValueError(f"No rows are left to build from ({flow[0]['step']}: {flow[0]['remaining']:,}{drops}).")
        self.info.features = self.cohort.features
        self._tally = Tally(self.cohort.rule.parts)
        return [datasets.SplitGenerator(name=part, gen_kwargs={"part": part}) for part in self.cohort.rule.parts]

    def _generate_tables(self, part: str) -> Iterator[tuple[Key, pa.Table]]:
        for number, rows in enumerate(self.cohort.read_part(part)):
            if len(rows):
                self._tally.add(part, rows)
                yield Key(0, number), rows

    def _write(self) -> Manifest:
        folder, prepared = self.folder, self.scratch / "prepared"
        try:
            self.download_and_prepare(str(prepared), file_format="parquet", max_shard_size=2**62)
        except DatasetGenerationError as error:
            raise (error.__cause__ or error) from None  # the wrapper says only that an error occurred
        (folder / "data").mkdir()
        for part in self.cohort.rule.parts:
            (prepared / f"rows-{part}.parquet").rename(folder / part_file(part))

        manifest, titles, tally = self.cohort.manifest, self.cohort.titles, self._tally
        manifest.parts, manifest.counts = tally.parts, tally.counts()
        manifest.remarks += _split_remarks(manifest, tally.patients)
        systems = {split_code(code)[0] for code in tally.codes}
        manifest.code_systems = [system for system in CODE_SYSTEMS if system in systems]
        if systems - {"free"}:
            manifest.unmapped_codes = unmapped_counts(tally.codes)
        manifest.corpus_parts, corpus_hash = self.cohort.finish_corpus() if self.cohort.finish_corpus else ({}, "")
        content = [tally.content.hexdigest(), corpus_hash, manifest.parts, manifest.layout, titles]
        manifest.fingerprint = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        if titles:
            (folder / TITLES).write_text(json.dumps(titles, indent=0, sort_keys=True), encoding="utf-8")
        write_card(folder, manifest)
        manifest.save(folder)
        return manifest


def _next_batch(rows: Iterator[tuple[str, Row]]) -> list[Row]:
    batch, characters = [], 0
    for part, row in rows:
        batch.append({**row, "part": part})
        characters += len(row["text"])
        if len(batch) == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            break
    return batch


def _split_remarks(manifest: Manifest, patients: set[str]) -> list[str]:
    """What a small dataset's user must know. Patients are never moved to fill a split: another seed does that."""
    sizes = manifest.split_sizes()
    if empty := [split for split, size in sizes.items() if not size]:
        remedy = "Add patients, or give a split of your own."
        splits = [(patients, buckets) for buckets in manifest.layout[0].values()]
        if manifest.folds > 1 and (seed := seed_that_fills(splits)) is not None:
            remedy = f"Build with --seed {seed}, which puts patients in every split, or add patients."
        user = "`evaluate`" if empty == ["test"] else "`train`"
        return [f"No row fell into {' or '.join(empty)}, so {user} will refuse this dataset. {remedy}"]
    remarks = []
    if small := [split for split, size in sizes.items() if size < _FEW_ROWS]:
        remarks.append(f"With under {_FEW_ROWS} rows in {' and in '.join(small)}, figures will be mostly chance.")
    if gaps := [str(fold) for fold in range(manifest.folds) if not all(manifest.split_sizes(fold).values())]:
        remarks.append(f"Folds with an empty split, for want of patients: {', '.join(gaps)}.")
    return remarks
