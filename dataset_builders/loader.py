"""Load a built dataset without the network, and without copying its text out of its folder."""

import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from dataset_builders.limits import PARQUET_ROWS
from dataset_builders.manifest import part_file, read_manifest
from dataset_builders.output import CACHE

if TYPE_CHECKING:
    import datasets

logger = logging.getLogger(__name__)

IN_MEMORY_BYTES = 128 << 20
"""A dataset with more Parquet than this is memory-mapped from an Arrow copy in its own folder."""


def load_dataset(path: str | os.PathLike[str], fold: int = 0) -> "datasets.DatasetDict":
    """The `train`, `validation` and `test` rows of one fold. A split that no patient fell into is there, empty."""
    import datasets
    from datasets.table import InMemoryTable, concat_tables

    folder, manifest = Path(path).expanduser(), read_manifest(path)
    layout = manifest.fold(fold)
    files = {part: folder / part_file(part) for part in manifest.parts}
    with _parquet(next(iter(files.values()))) as parquet:
        no_rows = InMemoryTable(parquet.schema_arrow.empty_table())
    large = sum(file.stat().st_size for file in files.values() if file.exists()) > IN_MEMORY_BYTES
    splits = {}
    for split, parts in layout.items():
        tables = [_load_part(files[part], folder / CACHE if large else None) for part in parts]
        stamps = [_stamp(files[part]) for part in parts]
        splits[split] = datasets.Dataset(
            concat_tables(tables) if tables else no_rows,
            split=datasets.NamedSplit(split),
            fingerprint=xxhash.xxh3_64_hexdigest(f"{manifest.fingerprint} {stamps}".encode()),
        )
    return datasets.DatasetDict(splits)


def iter_corpus(path: str | os.PathLike[str], fold: int = 0) -> Iterator[tuple[str, str]] | None:
    """Stream (patient_id, text) for each note of the corpus that is not a test patient's; None if there is none."""
    manifest = read_manifest(path)
    manifest.fold(fold)
    if not manifest.corpus_parts:
        return None
    # Whole parts are left out, so this covers patients who have notes and no row in the cohort as well.
    parts = [part for part in manifest.corpus_parts if part not in manifest.layout[fold]["test"]]
    rows = _stream(path, [part_file(part, corpus=True) for part in parts], ["patient_id", "text"])
    return ((row["patient_id"], row["text"]) for row in rows)


def iter_rows(path: str | os.PathLike[str], split: str, fold: int, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Stream one split in `load_dataset`'s order, with those of `columns` that the dataset has."""
    layout = read_manifest(path).fold(fold)
    if split not in layout:
        raise ValueError(f"There is no split {split!r}. Choose from: {', '.join(layout)}.")
    return _stream(path, [part_file(part) for part in layout[split]], columns)


def _stream(path: str | os.PathLike[str], files: list[str], columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    for file in files:
        with _parquet(Path(path).expanduser() / file) as parquet:
            present = [name for name in parquet.schema_arrow.names if name in columns]
            for batch in parquet.iter_batches(PARQUET_ROWS, columns=present, use_threads=False):
                yield from batch.to_pylist()


@contextmanager
def _parquet(file: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(file, pre_buffer=False) as parquet:
            yield parquet
    except (pa.ArrowInvalid, FileNotFoundError):
        raise ValueError(f"{file} is missing or damaged. Build the dataset again.") from None


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{file.stem}-{status.st_size}-{status.st_mtime_ns}"


def _load_part(file: Path, cache: Path | None) -> "datasets.table.Table":
    from datasets.table import InMemoryTable, MemoryMappedTable

    with _parquet(file) as parquet:
        if cache is not None:
            copy = cache / f"{_stamp(file)}.arrow"
            try:
                if not copy.exists():
                    _write_arrow(parquet, copy)
                return MemoryMappedTable.from_file(str(copy))
            except OSError as error:
                logger.debug("Reading %s into memory, as %s cannot be written: %s", file.name, cache, error)
        return InMemoryTable(parquet.read())


def _write_arrow(parquet: pq.ParquetFile, copy: Path) -> None:
    # Processes that load at once each write their own file, and the rename shows only whole ones: no lock is needed.
    copy.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=copy.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream, pa.ipc.new_stream(stream, parquet.schema_arrow) as writer:
            for batch in parquet.iter_batches(batch_size=256):
                writer.write_batch(batch)
        Path(name).replace(copy)
    finally:
        Path(name).unlink(missing_ok=True)
