"""CodiEsp: 1,000 clinical case reports with ICD-10 diagnoses and procedures."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import datasets

from dataset_builders.base import ClinicalBuilder, Cohort, Row, row_features
from dataset_builders.codes import normalize_code
from dataset_builders.manifest import Manifest, fingerprint_files, fingerprint_folder, make_flow
from dataset_builders.splits import SplitRule
from dataset_builders.tables.decoding import read_text

_FOLDERS = {"train": "train", "validation": "dev", "test": "test"}
_TEXT_FOLDERS = {"en": "text_files_en", "es": "text_files"}
_SYSTEMS = {"D": "icd10dx", "P": "icd10pr"}


@dataclass(kw_only=True)
class CodiEspConfig(datasets.BuilderConfig):
    """`path` is the folder that holds train, dev and test."""

    path: str | os.PathLike[str]
    language: str = "en"


class CodiEspBuilder(ClinicalBuilder):
    BUILDER_CONFIG_CLASS = CodiEspConfig

    def read_cohort(self) -> Cohort:
        root, language = Path(self.config.path).expanduser(), self.config.language
        if language not in _TEXT_FOLDERS:
            raise ValueError(f"CodiEsp has no language {language!r}. Choose from: {', '.join(_TEXT_FOLDERS)}.")
        texts = {split: root / name / _TEXT_FOLDERS[language] for split, name in _FOLDERS.items()}
        labels = {
            split: {system: root / name / f"{name}{letter}.tsv" for letter, system in _SYSTEMS.items()}
            for split, name in _FOLDERS.items()
        }
        label_files = [file for files in labels.values() for file in files.values()]
        for needed in (*texts.values(), *label_files):
            if not needed.exists():
                raise FileNotFoundError(
                    f"{needed} is missing. Unpack zenodo.org/records/3837305, and name the folder that holds "
                    "train, dev and test."
                )
        counts: Counter[str] = Counter()
        features = row_features([], [])
        rows = ((split, row) for split in _FOLDERS for row in _cases(texts[split], labels[split], counts))
        read_part = self.spool(rows, features)
        rule = SplitRule.given("as published")
        manifest = Manifest(
            source="codiesp",
            task="table",
            access="open",
            **rule.manifest_fields(),
            flow=make_flow("case reports", counts["cases"], [("no text", counts["no text"])]),
            inputs=[*fingerprint_files(label_files), *(fingerprint_folder(folder, root) for folder in texts.values())],
            options={"language": language},
            remarks=[
                "Source: Barcelona Supercomputing Center, coded by its clinical coders (Miranda-Escalada et al. 2020), "
                "zenodo.org/records/3837305, CC BY 4.0."
            ],
        )
        return Cohort(manifest, features, rule, read_part)


def _cases(folder: Path, labels: dict[str, Path], counts: Counter[str]) -> Iterator[Row]:
    files = {file.stem: file for file in sorted(folder.glob("[!.]*.txt"))}
    codes: dict[str, dict[str, None]] = defaultdict(dict)
    for system, table in labels.items():
        for number, line in enumerate(read_text(table, "utf-8").splitlines(), 1):
            if not line.strip():
                continue
            case, _, code = line.partition("\t")
            if case not in files:
                raise ValueError(f"{table}, line {number}: {folder} has no text for this case. Unpack it again.")
            try:
                codes[case][normalize_code(code, system)] = None
            except ValueError as error:
                raise ValueError(f"{table}, line {number}: {error}") from None
    for case, file in files.items():
        counts["cases"] += 1
        # Unstripped, so that the coders' evidence offsets hold.
        if (text := read_text(file, "utf-8")).strip():
            yield {"id": case, "patient_id": case, "text": text, "codes": list(codes[case])}
        else:
            counts["no text"] += 1
