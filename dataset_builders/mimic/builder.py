"""The builder for MIMIC-III and MIMIC-IV."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import datasets

from dataset_builders.base import ClinicalBuilder, Cohort, PartReader, row_features
from dataset_builders.groups import GROUPS
from dataset_builders.manifest import Manifest, fingerprint_files
from dataset_builders.mimic import tasks
from dataset_builders.mimic.coding import gather_codes, read_titles
from dataset_builders.mimic.database import Database, literal
from dataset_builders.mimic.files import find_tables, is_synthetic
from dataset_builders.mimic.notes import NoteStore
from dataset_builders.mimic.placement import find_subject_lists, place_patients, read_subject_lists
from dataset_builders.mimic.schemas import SCHEMAS, tables_for
from dataset_builders.splits import SplitRule

logger = logging.getLogger(__name__)

_CHOICES = {"schema": tuple(SCHEMAS), "task": ("icu", "admission", "readmission"), "protocol": ("strict", "paper")}
MIMIC3_PATIENTS = 46_520
_PUBLISHED = {
    "icu": {
        "rows": 45_260,
        "patients": 33_311,
        "bounceback events": 3_413,
        "readmission_30d events": 5_674,
        "mortality_in_hospital events": 1_898,
        "mortality_30d events": 3_761,
    },
    "admission": {"rows": 48_741},
}


@dataclass(kw_only=True)
class MimicConfig(datasets.BuilderConfig):
    """`paths` are the folders that hold the tables. `min_notes` and `protocol` concern the `icu` task."""

    paths: Sequence[str | os.PathLike[str]]
    schema: str = "mimic3"
    task: str = "icu"
    protocol: str = "strict"
    min_notes: int = 3
    seed: int = 0
    splits: str | os.PathLike[str] | None = None
    corpus: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.paths, str | os.PathLike):
            self.paths = [self.paths]
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"Unknown {name} {getattr(self, name)!r}. Choose from: {', '.join(choices)}.")
        if self.min_notes < 0:
            raise ValueError(f"min_notes is {self.min_notes}, and must be 0 or more.")


class MimicBuilder(ClinicalBuilder):
    BUILDER_CONFIG_CLASS = MimicConfig

    def read_cohort(self) -> Cohort:
        config, is_icu = self.config, self.config.task == "icu"
        lists = find_subject_lists(config.splits) if config.splits else {}
        needs = tables_for(config.schema, config.task, config.protocol, config.min_notes, config.corpus)
        files = find_tables(config.paths, *needs)
        database = self.resources.enter_context(closing(Database(config.schema, files, self.scratch)))
        database.load()
        shards = place_patients(database, config.seed, read_subject_lists(lists) if lists else None)
        remarks = gather_codes(database)
        notes = NoteStore(database, shards, summaries_only=not (is_icu or config.corpus))
        inputs = database.inputs() + fingerprint_files(lists.values())
        corpus = database.background.submit(notes.write_corpus, self.folder).result if config.corpus else None

        logger.info("Choosing the cohort")
        options = {"protocol": config.protocol, "min_notes": config.min_notes} if is_icu else {}
        for name, value in {"task": config.task, **options}.items():
            database.execute(f"CREATE MACRO {name}() AS {value if isinstance(value, int) else literal(value)}")
        database.run("icu" if is_icu else "admission")
        rule = SplitRule.given("by the given lists of patients") if lists else SplitRule.by_patient(1 if is_icu else 2)
        outcomes = tasks.ICU_OUTCOMES if is_icu else []
        features = row_features(outcomes, GROUPS, prior_codes=config.task == "readmission")
        read_part: PartReader
        if is_icu:
            read_part = partial(tasks.icu_rows, notes, schema=features.arrow_schema)
            flow = tasks.icu_flow(database, config.min_notes, config.protocol, has_lists=bool(lists))
        else:
            counts: Counter[str] = Counter()
            rows = ((part, row) for part in rule.parts for row in tasks.admission_rows(notes, part, counts))
            read_part = self.spool(rows, features)
            flow = tasks.admission_flow(database, counts, config.task, has_lists=bool(lists))

        synthetic = is_synthetic(list(files.values()))
        [(patients,)] = database.execute("SELECT count(*) FROM patients")
        is_published = config.schema == "mimic3" and patients == MIMIC3_PATIENTS and not synthetic
        manifest = Manifest(
            source=config.schema,
            task=config.task,
            access="synthetic" if synthetic else "credentialed",
            seed=config.seed,
            **rule.manifest_fields(),
            outcomes=outcomes,
            groups=list(GROUPS),
            flow=flow,
            inputs=inputs,
            options=options,
            published_counts=_PUBLISHED.get(config.task, {}) if is_published else {},
            remarks=[*notes.remarks(), *remarks],
        )
        return Cohort(manifest, features, rule, read_part, read_titles(database), corpus)
