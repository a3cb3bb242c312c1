"""VAERS: narratives of adverse events after vaccination, with MedDRA terms and outcomes."""

import csv
import os
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import datasets

from dataset_builders.base import ClinicalBuilder, Cohort, Row, row_features
from dataset_builders.groups import GROUPS, demographic_groups
from dataset_builders.manifest import Manifest, fingerprint_files, make_flow
from dataset_builders.splits import SplitRule

OUTCOMES = {"hospitalized": "HOSPITAL", "died": "DIED", "er_visit": "ER_VISIT", "life_threatening": "L_THREAT"}
# A report is written after the event, so its text and terms often state the outcome outright.
OUTCOME_WORDS = re.compile(
    r"\b(die[ds]?|dying|death\w*|dead|deceased|expired?|fatal\w*|autops\w*|sids|coroner\w*|hosp\w*|admit\w*"
    r"|admission\w*|adm|discharg\w*|inpatient|icu|picu|nicu|er|ed|emergency|threatening|serious\w*)\b",
    re.IGNORECASE,
)
OUTCOME_TERMS = re.compile("death|autopsy|intensive care|hospitali", re.IGNORECASE)
_TERM_COLUMNS = [f"SYMPTOM{number}" for number in range(1, 6)]
_COLUMNS = {
    "DATA": ["VAERS_ID", "SYMPTOM_TEXT", "SEX", "AGE_YRS", *OUTCOMES.values()],
    "SYMPTOMS": ["VAERS_ID", *_TERM_COLUMNS],
}
_EMPTY, _REPEAT, _FOLLOW_UP = _DROPS = ("no text", "repeats an earlier text", "follows up an earlier report")


@dataclass(kw_only=True)
class VaersConfig(datasets.BuilderConfig):
    """`path` is a folder of the yearly zips, or of the CSV files in them."""

    path: str | os.PathLike[str]
    train_years: Sequence[int] = (2001, 2002, 2003)
    validation_years: Sequence[int] = (2004,)
    test_years: Sequence[int] = (2005,)


class VaersBuilder(ClinicalBuilder):
    BUILDER_CONFIG_CLASS = VaersConfig

    def read_cohort(self) -> Cohort:
        config = self.config
        years = {"train": config.train_years, "validation": config.validation_years, "test": config.test_years}
        split_of: dict[int, str] = {}
        for split in years:
            for year in years[split]:
                if split_of.setdefault(year, split) != split:
                    raise ValueError(f"{year} is both a {split_of[year]} year and a {split} year. Choose one.")
        files = _find_files(Path(config.path).expanduser(), sorted(split_of))
        counts: Counter[str] = Counter()
        features = row_features(list(OUTCOMES), GROUPS)
        read_part = self.spool(((split_of[year], row) for year, row in _reports(files, counts)), features)
        listed = "; ".join(f"{split} {', '.join(map(str, sorted(years[split])))}" for split in years)
        rule = SplitRule.given(f"by year ({listed})")
        manifest = Manifest(
            source="vaers",
            task="table",
            access="open",
            **rule.manifest_fields(),
            outcomes=list(OUTCOMES),
            groups=list(GROUPS),
            flow=make_flow("reports", counts["reports"], [(reason, counts[reason]) for reason in _DROPS]),
            inputs=fingerprint_files(dict.fromkeys(file for year in files.values() for file in year.values())),
            options={f"{split}_years": sorted(years[split]) for split in years},
            remarks=[
                "Source: US CDC and FDA, vaers.hhs.gov. A report does not show that a vaccine caused an event.",
                "Words that state an outcome are blanked, and terms that state one are removed.",
            ],
        )
        return Cohort(manifest, features, rule, read_part)


def _find_files(folder: Path, years: list[int]) -> dict[int, dict[str, Path]]:
    """For each year, the file that holds each of its two tables: the CSV itself, or else the zip."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. Name the one that holds the yearly VAERS zips.")
    found = {file.name.lower(): file for file in sorted([*folder.glob("*/*"), *folder.glob("*")], key=_depth_first)}
    files: dict[int, dict[str, Path]] = defaultdict(dict)
    for year in years:
        for table in _COLUMNS:
            file = found.get(f"{year}vaers{table.lower()}.csv") or found.get(f"{year}vaersdata.zip")
            if file is None:
                raise FileNotFoundError(
                    f"{folder} has neither {year}VAERSData.zip nor {year}VAERS{table}.csv. Download that year from "
                    "vaers.hhs.gov, or choose others with --train-years, --validation-years and --test-years."
                )
            files[year][table] = file
    return files


def _depth_first(file: Path) -> tuple[int, Path]:
    return -len(file.parts), file


def _read(file: Path, year: int, table: str) -> Iterator[dict[str, str]]:
    name = f"{year}VAERS{table}.csv"
    try:
        with ExitStack() as stack:
            source: Path | zipfile.Path = file
            if file.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(file))
                members = [member for member in archive.namelist() if member.lower().split("/")[-1] == name.lower()]
                if not members:
                    raise ValueError(f"{file} does not hold {name}. Download it again.")
                source = zipfile.Path(archive, members[0])
            # The publisher's files are cp1252, but for the odd byte that cp1252 leaves undefined.
            stream = stack.enter_context(source.open("r", encoding="cp1252", errors="replace", newline=""))
            reader = csv.DictReader(stream, strict=True)
            if missing := [column for column in _COLUMNS[table] if column not in (reader.fieldnames or ())]:
                raise ValueError(f"{file}: {name} lacks the column {', '.join(missing)}. Use the file as published.")
            for row in reader:
                if any(row[column] is None for column in _COLUMNS[table]):
                    raise csv.Error(f"line {reader.line_num} is cut short")
                yield row
    except (zipfile.BadZipFile, zlib.error, EOFError, csv.Error) as error:
        raise ValueError(f"{file} is damaged ({error}). Download it again.") from None


def _reports(files: dict[int, dict[str, Path]], counts: Counter[str]) -> Iterator[tuple[int, Row]]:
    seen_texts: set[str] = set()
    seen_ids: set[str] = set()
    for year, tables in files.items():
        terms: dict[str, set[str]] = defaultdict(set)
        for row in _read(tables["SYMPTOMS"], year, "SYMPTOMS"):
            terms[row["VAERS_ID"]].update(row[column].strip() for column in _TERM_COLUMNS)
        for row in _read(tables["DATA"], year, "DATA"):
            report, text = row["VAERS_ID"], row["SYMPTOM_TEXT"].strip()
            counts["reports"] += 1
            if not text or text in seen_texts or report in seen_ids:
                counts[_EMPTY if not text else _REPEAT if text in seen_texts else _FOLLOW_UP] += 1
                continue
            seen_texts.add(text)
            seen_ids.add(report)
            outcomes = {name: int(row[column] == "Y") for name, column in OUTCOMES.items()}
            # The form of 2017 moved emergency visits to a column of their own.
            outcomes["er_visit"] |= row.get("ER_ED_VISIT") == "Y"
            age = row["AGE_YRS"].strip()
            yield (
                year,
                {
                    "id": report,
                    "patient_id": report,
                    "text": OUTCOME_WORDS.sub(" ", text),
                    "codes": sorted(term for term in terms[report] if term and not OUTCOME_TERMS.search(term)),
                    "outcomes": outcomes,
                    "groups": demographic_groups(row["SEX"], float(age) if age else None),
                },
            )
