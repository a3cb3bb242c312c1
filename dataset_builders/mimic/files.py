"""Find MIMIC's files, and check that they are whole."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from threading import Event
from typing import IO

from isal import igzip, isal_zlib

from dataset_builders.manifest import Input, fingerprint_files

_SUFFIXES = (".parquet", ".csv", ".csv.gz")
_MODULES = ("hosp", "icu", "note", "core")
_SYNTHETIC_MARKER = "synthetic.json"


def find_tables(
    paths: Sequence[str | os.PathLike[str]], required: Sequence[str], optional: Sequence[str]
) -> dict[str, Path]:
    """Each table's file, in any letter case, in the folders given or in their `hosp`, `icu` and `note`."""
    files: list[Path] = []
    for path in (Path(given).expanduser().absolute() for given in paths):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist. Name the folder that holds MIMIC's tables.")
        entries = sorted(path.iterdir()) if path.is_dir() else [path]
        modules = [entry for entry in entries if entry.name.lower() in _MODULES and entry.is_dir()]
        files += [*entries, *(file for module in modules for file in sorted(module.iterdir()))]
    found = {}
    for table in (*required, *optional):
        # A folder may hold a table both packed and unpacked; the one that is quickest to read comes first.
        copies = [file for suffix in _SUFFIXES for file in files if file.name.lower() == table + suffix]
        if len(folders := sorted({str(file.parent.resolve()) for file in copies})) > 1:
            raise ValueError(f"The table {table} is in several folders ({', '.join(folders)}). Name only one of them.")
        if copies:
            found[table] = copies[0]
    if missing := [table for table in required if table not in found]:
        hint = "Name every folder that holds tables."
        if {"discharge", "radiology"}.intersection(missing):
            hint = "MIMIC-IV's notes are a download of their own, MIMIC-IV-Note: name its folder too."
        names = ", ".join(f"{table}.csv.gz ({table.upper()})" for table in missing)
        raise FileNotFoundError(f"Missing from {', '.join(map(str, paths))}: {names}, or its .csv or .parquet. {hint}")
    return found


def is_synthetic(files: Sequence[Path]) -> bool:
    """Whether `synth` wrote all of them. One real table makes the whole build credentialed."""
    roots = {file.parent.parent if file.parent.name.lower() in _MODULES else file.parent for file in files}
    return all((root / _SYNTHETIC_MARKER).is_file() for root in roots)


def verify(file: Path, stop: Event, sink: IO[bytes] | None = None) -> Input:
    """Fingerprint a file and, if it is gzipped, check its CRC, which DuckDB skips: flipped bits would alter notes.

    The unpacked bytes go to `sink`, which is then closed, whatever happens.
    """
    if file.suffix.lower() == ".gz":
        try:
            with sink or nullcontext(), igzip.open(file) as stream:  # as gzip.open, and several times as fast
                while not stop.is_set() and (block := stream.read(1 << 20)):
                    if sink:
                        sink.write(block)
        except EOFError:
            raise ValueError(f"{file} is cut off: the gzip file is truncated. Download it again.") from None
        except (igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]  # its stub is wrong
            raise ValueError(f"{file} is a corrupt gzip file ({error}). Download it again.") from None
    return fingerprint_files([file])[0]
