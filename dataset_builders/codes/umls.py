"""Definitions from the UMLS Metathesaurus. Its files hold gigabytes, so each is streamed once."""

import gzip
import html
import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .systems import vocabulary_code

# The number of fields in a row. A bar ends each, the last one too.
_FIELDS = {"MRCONSO": 18, "MRDEF": 8}
# Their definitions are short and written for clinicians. Any other English source comes after them.
_PREFERRED_SOURCES = ("MSH", "NCI")


class UmlsFiles(NamedTuple):
    concepts: Path
    definitions: Path


def find_umls_files(paths: Sequence[Path]) -> tuple[UmlsFiles | None, list[Path]]:
    """The UMLS files that are among the paths or in their folders, and the paths that are something else."""
    found: dict[str, Path] = {}
    others = []
    for path in paths:
        if path.is_dir():
            files = {table: file for table in _FIELDS if (file := _find(path, table))}
            if not files:
                raise ValueError(f"{path} is a folder without the UMLS's MRCONSO.RRF and MRDEF.RRF. Name a file in it.")
            found |= files
        elif table := _table_of(path):
            found[table] = path
        else:
            others.append(path)
    if len(found) == 1:
        ((table, path),) = found.items()
        (missing,) = _FIELDS.keys() - {table}
        raise ValueError(f"{path} is the UMLS's {table}, which is read together with {missing}.RRF. Pass that too.")
    return (UmlsFiles(found["MRCONSO"], found["MRDEF"]) if found else None), others


def read_umls(files: UmlsFiles, wanted: Container[str]) -> Iterator[tuple[str, str]]:
    """One English definition for each concept that has a wanted ICD code or case-folded English name."""
    keys: dict[str, set[str]] = defaultdict(set)
    english_sources = set()
    for row in _rows(files.concepts, "MRCONSO"):
        concept, language, source, code, name = row[0], row[1], row[11], row[13], row[14]
        if language != "ENG":
            continue
        english_sources.add(source)
        if name.casefold() in wanted:
            keys[concept].add(name.casefold())
        if source.startswith("ICD") and (key := vocabulary_code(source, code)) and key in wanted:
            keys[concept].add(key)

    candidates: dict[str, dict[str, str]] = defaultdict(dict)
    for concept, _, _, _, source, text, suppressed, *_ in _rows(files.definitions, "MRDEF"):
        # MRDEF has no language column, but each translation is a source of its own.
        if concept in keys and source in english_sources and suppressed == "N":
            candidates[concept].setdefault(source, text)
    for concept, texts in candidates.items():
        text = next(texts[source] for source in (*_PREFERRED_SOURCES, *texts) if source in texts)
        yield from ((key, html.unescape(re.sub(r"</?[a-zA-Z][^>]*>", " ", text))) for key in keys[concept])


def _find(folder: Path, table: str) -> Path | None:
    names = (f"{table}.RRF", f"{table}.RRF.GZ")
    return min((file for file in folder.rglob("*") if file.name.upper() in names), default=None)


def _table_of(path: Path) -> str | None:
    with path.open("rb") as file:
        line = file.readline(100_000)
    for table, fields in _FIELDS.items():
        if path.name.upper().startswith(table) or (re.match(rb"C\d{7}\|", line) and line.count(b"|") == fields):
            return table
    return None


def _rows(path: Path, table: str) -> Iterator[list[str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                row = line.split("|")
                if len(row) == _FIELDS[table] + 1:
                    yield row
                elif line.strip():
                    raise ValueError(f"line {number} does not have {_FIELDS[table]} fields")
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is not a whole {table}.RRF in UTF-8: {error}. Unpack it again.") from error
