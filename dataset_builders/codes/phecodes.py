"""Phecodes, from the user's copy of the PheWAS catalogue's files. They state no licence, so none is packaged."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .crosswalk import cross
from .names import name_after
from .systems import normalize_code


@dataclass(frozen=True)
class Phecodes:
    by_code: Mapping[str, tuple[str, ...]]
    titles: Mapping[str, str]

    @classmethod
    def read(cls, map_file: Path | None, definitions_file: Path | None) -> "Phecodes":
        if map_file is None:
            raise ValueError(
                "Phecodes need the PheWAS catalogue's map, which we may not redistribute. Download the phecode 1.2 "
                "map for ICD-9 (phecode_icd9_rolled.csv) from https://phewascatalog.org/phecodes and pass it with "
                "--phecode-map."
            )
        by_code: dict[str, tuple[str, ...]] = {}
        titles = {}
        with Path(map_file).open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                code, label = normalize_code(row["ICD9"], "icd9dx"), f"phecode:{row['PheCode']}"
                by_code[code] = (*by_code.get(code, ()), label)
                titles[label] = row["Phenotype"]
        if definitions_file:
            with Path(definitions_file).open(encoding="utf-8") as file:
                titles |= {f"phecode:{row['phecode']}": row["phenotype"] for row in csv.DictReader(file)}
        return cls(by_code, titles)

    def of(self, code: str, code_counts: Mapping[str, int]) -> tuple[str, ...]:
        """A diagnosis's phecodes. One that the map lacks is looked up as its equivalent in the other ICD version."""
        if code in self.by_code:
            return self.by_code[code]
        parts = cross(code, 9 if code.startswith("icd10") else 10, code_counts)
        return tuple(label for part in parts for label in self.by_code.get(part, ()))

    def name(self, label: str, phecode_counts: Mapping[str, int]) -> str | None:
        """A phecode's title. The map alone titles only some of the rolled ones: the others follow their members."""
        if label in self.titles:
            return self.titles[label]
        members = [member for member in self.titles if roll_phecode(member) == label]
        return name_after(self.titles[member] for member in sorted(members, key=lambda m: -phecode_counts.get(m, 0)))


def roll_phecode(label: str) -> str:
    return label.partition(".")[0]
