"""`hf-dynpl synth`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def synth(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write: new, empty, or an earlier output.")],
    patients: Annotated[int, Option(help="How many patients. Full MIMIC-III has 46520.")] = 1000,
    schema: Annotated[Literal["mimic3", "mimic4"], Option(help="Whose tables to imitate.")] = "mimic3",
    seed: Annotated[int, Option(help="The same seed gives the same files.")] = 0,
) -> None:
    """Write synthetic MIMIC tables, with no real patient in them, and their ground truth."""
    from dataset_builders.synth import GroundTruth, synthesize

    truth = GroundTruth(synthesize(folder, patients, schema, seed))
    for table, rows in truth.marker["rows"].items():
        print(f"{rows:>10,}  {table}.csv.gz")
    print(f"\nWrote synthetic {schema} to {folder}")
