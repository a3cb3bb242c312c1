"""Generates a database, one patient at a time."""

import logging
import os
from contextlib import ExitStack
from pathlib import Path
from random import Random

from dataset_builders.output import staged_folder
from dataset_builders.synth.charting import Charting
from dataset_builders.synth.schemas import SCHEMAS
from dataset_builders.synth.tables import Tables
from dataset_builders.synth.timeline import draw_patient
from dataset_builders.synth.truth import MARKER, write_marker

logger = logging.getLogger(__name__)
_PROGRESS_EVERY = 2_000


def synthesize(folder: str | os.PathLike[str], patients: int, schema: str = "mimic3", seed: int = 0) -> Path:
    """Write raw tables in the `mimic3` or `mimic4` schema, with their ground truth, and return the folder.

    The folder may be new, empty, or an earlier output. The same arguments give the same files, and a smaller
    database is the first patients of a larger one.
    """
    if schema not in SCHEMAS:
        raise ValueError(f"No schema is named {schema!r}. Choose from: {', '.join(SCHEMAS)}.")
    if patients < 1:
        raise ValueError(f"Expected at least 1 patient, but got {patients}. Full MIMIC-III has 46520.")
    layout = SCHEMAS[schema]
    # A stream for each job, so that rewording the notes changes nobody's conditions or outcomes.
    lives, prose, clerks = (Random(f"{seed} {job}") for job in ("lives", "notes", "tables"))
    with staged_folder(folder, MARKER) as staging:
        with ExitStack() as stack:
            charting, tables = Charting(prose, layout), Tables(staging, layout, clerks, stack)
            for number in range(patients):
                if number and number % _PROGRESS_EVERY == 0:
                    logger.info("Synthesised %s of %s patients", f"{number:,}", f"{patients:,}")
                patient = draw_patient(lives, layout)
                tables.write(number, patient, charting.notes(patient))
        rows = {layout.tables[role][0]: writer.rows for role, writer in tables.writers.items()}
        write_marker(staging, {"schema": schema, "patients": patients, "seed": seed}, rows, layout.icd_versions)
    return Path(folder).expanduser()
