"""A user's own table of notes and codes."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import datasets

from dataset_builders.base import ClinicalBuilder, Cohort, Row, row_features
from dataset_builders.codes import CODE_SYSTEMS
from dataset_builders.groups import UNKNOWN
from dataset_builders.limits import LABELS
from dataset_builders.manifest import Manifest, fingerprint_files, make_flow
from dataset_builders.splits import BUCKETS, SplitRule, bucket_of, seed_that_fills
from dataset_builders.tables import Record, Table, open_table
from dataset_builders.tables.cells import SPLIT_WORDS, as_id, as_name, as_note, as_outcome, as_split, as_word
from dataset_builders.tables.header import fold_name
from dataset_builders.tables.lists import FreeLabels, free_label, icd_codes
from dataset_builders.tables.records import shown

# Where a table's split has no validation rows, the training patients in this bucket become those. It is fold 0's too.
_VALIDATION_BUCKET = BUCKETS[1]


@dataclass(kw_only=True)
class TableConfig(datasets.BuilderConfig):
    """A column that is named must exist. Left as None, `id`, `patient_id` and `split` are used if they are there."""

    path: str | os.PathLike[str]
    text_column: str = "text"
    codes_column: str = "codes"
    id_column: str | None = None
    patient_column: str | None = None
    split_column: str | None = None
    outcome_columns: Sequence[str] = ()
    group_columns: Sequence[str] = ()
    code_system: str = "free"
    titles: str | os.PathLike[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.code_system not in CODE_SYSTEMS:
            raise ValueError(f"Unknown code system {self.code_system!r}. Choose from: {', '.join(CODE_SYSTEMS)}.")


class TableBuilder(ClinicalBuilder):
    BUILDER_CONFIG_CLASS = TableConfig

    def read_cohort(self) -> Cohort:
        config = self.config
        source = _Source(config)
        table = source.table
        outcomes, groups = list(dict.fromkeys(config.outcome_columns)), list(dict.fromkeys(config.group_columns))
        features = row_features(outcomes, groups)
        read_part = self.spool(source.rows(), features)
        rule = SplitRule.given("as given in the table") if source.split in table.columns else SplitRule.by_patient()
        remarks = []
        if source.draws_validation:
            rule = SplitRule.given(
                "as given in the table, which has no validation rows: those are a tenth of its training patients, "
                f"chosen by the SHA-256 of 'seed:patient_id' with seed {config.seed}"
            )
            remarks += source.validation_remedy()
        if table.encoding == "cp1252" and not config.encoding:
            remarks.append("The file is not Unicode, and was taken for Windows-1252. --encoding names another.")
        if source.patient not in table.columns:
            remarks.append(
                "There is no patient column, so each row is its own patient. If a patient can have several rows, "
                "name the column with --patient-column, or test figures will flatter the model."
            )
        if table.other_columns:
            remarks.append(f"Columns not used: {', '.join(map(shown, table.other_columns))}.")
        if source.counts["no codes"]:
            remarks.append(f"Rows with no code, which are kept: {source.counts['no codes']:,}.")
        titles = open_table(config.titles, ["code", "title"]) if config.titles else None
        dropped = [("empty row or repeated header", table.skipped), ("no text", source.counts["no text"])]
        manifest = Manifest(
            source="table",
            task="table",
            access="private",
            seed=config.seed,
            **rule.manifest_fields(),
            outcomes=outcomes,
            groups=groups,
            flow=make_flow("rows", source.counts["rows"] + table.skipped, dropped),
            inputs=fingerprint_files(file.path for file in (table, titles) if file is not None),
            options={"columns": table.columns, "patient_column": source.patients_from},
            remarks=remarks,
        )
        return Cohort(manifest, features, rule, read_part, _read_titles(titles, config.code_system) if titles else {})


class _Source:
    """Turns a table's records into rows, and checks them against each other."""

    def __init__(self, config: TableConfig) -> None:
        self.config = config
        named = [config.id_column, config.patient_column, config.split_column]
        optional = [name or usual for name, usual in zip(named, ("id", "patient_id", "split"), strict=True)]
        self.id, self.patient, self.split = optional
        required = [config.text_column, config.codes_column, *config.outcome_columns, *config.group_columns]
        required += filter(None, named)
        self.table = open_table(config.path, required, optional, encoding=config.encoding, sheet=config.sheet)
        # With neither column, a row's number is its patient.
        self.patients_from = next(
            (fold_name(name) for name in (self.patient, self.id) if name in self.table.columns), None
        )
        self.counts: Counter[str] = Counter()
        self._codes: set[str] = set()
        self._place_of_id: dict[str, str] = {}
        self._split_of_patient: dict[str, tuple[str, str]] = {}
        self.draws_validation = self.split in self.table.columns and not any(
            SPLIT_WORDS.get(record.get(self.split, as_word)) == "validation" for record in self.table
        )

    def validation_remedy(self) -> list[str]:
        """Once the rows are read: a better seed, if this one left no patient for validation or none for training."""
        patients = [patient for patient, (split, _) in self._split_of_patient.items() if split == "train"]
        if len({bucket_of(patient, self.config.seed) == _VALIDATION_BUCKET for patient in patients}) == 2:
            return []
        seed = seed_that_fills([(patients, {_VALIDATION_BUCKET}), (patients, {*BUCKETS} - {_VALIDATION_BUCKET})])
        remedy = f"With so few patients, build with --seed {seed}, which puts some in train and some in validation."
        return [] if seed is None else [remedy]

    def rows(self) -> Iterator[tuple[str, Row]]:
        config = self.config
        read_codes: Callable[[Any], list[str]] = partial(icd_codes, system=config.code_system)
        if config.code_system == "free":
            read_codes = FreeLabels(record.cells.get(config.codes_column) for record in self.table)
        for record in self.table:
            self.counts["rows"] += 1
            text = record.get(config.text_column, as_note)
            if not text.strip():
                self.counts["no text"] += 1
                continue
            row_id = self._identifier(record, self.id, default=str(record.number))
            if (first := self._place_of_id.setdefault(row_id, record.place)) != record.place:
                raise record.error(self.id, f"{first} has the id {shown(row_id)} too. Give each row its own.")
            row: Row = {
                "id": row_id,
                "patient_id": self._identifier(record, self.patient, default=row_id),
                # Saving a CSV on Windows changes the line ends inside its cells as well.
                "text": text.replace("\r\n", "\n") if self.table.delimited else text,
                "codes": list(dict.fromkeys(record.get(config.codes_column, read_codes))),
                "outcomes": {name: record.get(name, as_outcome) for name in config.outcome_columns},
                "groups": {name: record.get(name, as_name) or UNKNOWN for name in config.group_columns},
            }
            self.counts["no codes"] += not row["codes"]
            self._codes.update(row["codes"])
            if len(self._codes) > LABELS:
                raise record.error(
                    config.codes_column, f"over {LABELS:,} different codes so far. Check --codes-column."
                )
            yield self._part(record, row["patient_id"]), row

    def _identifier(self, record: Record, column: str, default: str) -> str:
        if column not in self.table.columns:
            return default
        if not (value := record.get(column, as_id)):
            raise record.error(column, "the id is missing. Fill it in.")
        return value

    def _part(self, record: Record, patient: str) -> str:
        if self.split not in self.table.columns:
            return bucket_of(patient, self.config.seed)
        split = record.get(self.split, as_split)
        first_split, first_place = self._split_of_patient.setdefault(patient, (split, record.place))
        if split != first_split:
            raise record.error(
                self.split,
                f"patient {shown(patient)} is in {split} here and in {first_split} at {first_place}. "
                "Keep each patient in one split, or remove the column to split by patient.",
            )
        if self.draws_validation and split == "train" and bucket_of(patient, self.config.seed) == _VALIDATION_BUCKET:
            return "validation"
        return split


def _read_titles(table: Table, system: str) -> dict[str, str]:
    titles: dict[str, str] = {}
    for record in table:
        codes = (
            [record.get("code", free_label)]
            if system == "free"
            else record.get("code", partial(icd_codes, system=system))
        )
        title = record.get("title", as_name)
        for code in codes:
            if code and title and titles.setdefault(code, title) != title:
                raise record.error("code", f"{shown(code)} has another title in an earlier row. Keep one.")
    return titles
