"""Phecodes, from the user's copy of the PheWAS catalogue's files. They state no licence, so none is packaged."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from dataset_builders.tables import Record, open_table
from dataset_builders.tables.cells import as_name
from dataset_builders.tables.records import CellError, shown

from .cells import as_icd_code
from .crosswalk import cross
from .names import name_after
from .systems import split_code

WHERE_TO_GET = "Download the phecode 1.2 map (phecode_icd9_rolled.csv) from https://phewascatalog.org/phecodes"

# The catalogue has a map for each ICD version, and one for both, in which `Flag` gives each row's version.
_CODE_COLUMNS = {"icd9": "icd9dx", "icd10cm": "icd10dx", "icd10": "icd10dx", "icd": None}
_TITLE_COLUMNS = ("phenotype", "phecode_str", "phecode_string")


class Phecodes:
    """With no files, there are no phecodes."""

    def __init__(self, map_file: Path | None = None, definitions_file: Path | None = None) -> None:
        self.by_code: dict[str, list[str]] = {}
        self._titles: dict[str, str] = {}
        if map_file:
            self._read_map(map_file)
        if definitions_file:
            for record in open_table(definitions_file, ["phecode", "phenotype"]):
                self._add_title(record)
        self.systems = {split_code(code)[0] for code in self.by_code}

    def of(self, code: str, code_counts: Mapping[str, int]) -> list[str]:
        """A diagnosis's phecodes, as the map lists them. It is crossed over only if the map lacks its version."""
        if split_code(code)[0] in self.systems:
            return self.by_code.get(code, [])
        parts = cross(code, 9 if "icd9dx" in self.systems else 10, code_counts)
        return [label for part in parts for label in self.by_code.get(part, [])]

    def name(self, label: str, phecode_counts: Mapping[str, int]) -> str | None:
        """A phecode's title. The map alone titles only some of the rolled ones: the others follow their members."""
        if label in self._titles:
            return self._titles[label]
        members = sorted(member for member in self._titles if roll_phecode(member) == label)
        return name_after(self._titles[member] for member in sorted(members, key=lambda m: -phecode_counts.get(m, 0)))

    def _read_map(self, path: Path) -> None:
        table = open_table(path, ["phecode"], [*_CODE_COLUMNS, "flag", *_TITLE_COLUMNS])
        column = next((name for name in _CODE_COLUMNS if name in table.columns), "icd9")
        by_code = defaultdict(set)
        for record in table:
            if (label := self._add_title(record)) and record.get(column, as_name):
                system = _CODE_COLUMNS[column] or record.get("flag", _flagged_system)
                by_code[record.get(column, partial(as_icd_code, system=system))].add(label)
        if not by_code:
            raise ValueError(f"{path} maps no codes: it needs an ICD9 or ICD10CM column, and rows. {WHERE_TO_GET}.")
        self.by_code = {code: sorted(labels) for code, labels in by_code.items()}

    def _add_title(self, record: Record) -> str | None:
        """Keep the title of a row's phecode, and return its label."""
        label = record.get("phecode", _phecode)
        for column in _TITLE_COLUMNS:
            if label and (title := record.get(column, as_name)):
                self._titles[label] = title
        return label


def roll_phecode(code: str) -> str:
    return code.partition(".")[0]


def _phecode(value: Any) -> str | None:
    """Unlike ICD codes, no two phecodes are the same number, so zeros that a spreadsheet dropped can be put back."""
    if not (written := as_name(value)):
        return None
    if not (found := re.fullmatch(r"(\d{1,4})(?:[.,](\d*))?", written)):
        raise CellError(f"{shown(written)} is not a phecode of version 1.2, such as 008.5. {WHERE_TO_GET}.")
    return f"phecode:{int(found[1]):03}.{(found[2] or '').rstrip('0')}".rstrip(".")


def _flagged_system(value: Any) -> str:
    if (version := as_name(value)) not in ("9", "10"):
        raise CellError("a map with an ICD column needs a Flag column that says 9 or 10 in each row.")
    return f"icd{version}dx"
