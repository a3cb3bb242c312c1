"""Match the columns that were asked for with the names in a file."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset_builders.tables.records import shown

SEARCHED_ROWS = 50


def fold_name(name: object) -> str:
    """
    >>> {fold_name(name) for name in ("patient_id", " Patient ID", "PatientID")}
    {'patientid'}
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold()) or str(name).strip()


@dataclass
class Header:
    """A row of names, where it is, and each wanted column's position in it."""

    index: int
    names: list[str]
    positions: dict[str, int]

    @property
    def others(self) -> list[str]:
        return [name for at, name in enumerate(self.names) if name and at not in self.positions.values()]


@dataclass
class Wanted:
    path: Path
    required: Sequence[str]
    optional: Sequence[str]

    @property
    def all(self) -> list[str]:
        return list(dict.fromkeys([*self.required, *self.optional]))

    def match(self, cells: Iterable[Any], index: int = 0) -> Header:
        names = [str(cell).strip() for cell in cells]
        folded = [fold_name(name) if len(name) < 200 else "" for name in names]
        positions = {name: folded.index(fold_name(name)) for name in self.all if fold_name(name) in folded}
        return Header(index, names, positions)

    def rank(self, header: Header) -> tuple[bool, int]:
        return all(name in header.positions for name in self.required), len(header.positions)

    def best(self, rows: Sequence[Sequence[Any]]) -> Header:
        """The first of the rows that names the most wanted columns; if none names any, the first of the widest."""
        headers = [self.match(cells, index) for index, cells in enumerate(rows)] or [self.match([])]
        return max(headers, key=lambda header: (self.rank(header), 0 if header.positions else len(header.others)))

    def check(self, header: Header) -> Header:
        if missing := [name for name in self.required if name not in header.positions]:
            found = ", ".join(shown(name) for name in header.names[:20] if name)
            if not found:
                raise ValueError(f"{self.path} is empty.")
            raise ValueError(
                f"{self.path} has no column {' or '.join(map(repr, missing))}. Its header seems to be: {found}. "
                "Rename the column, or name yours with the matching option, such as --text-column."
            )
        for name in header.positions:
            if sum(fold_name(other) == fold_name(name) for other in header.names) > 1:
                raise ValueError(f"{self.path} has several columns called {name!r}. Rename or remove all but one.")
        return header
