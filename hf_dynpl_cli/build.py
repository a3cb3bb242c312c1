"""`hf-dynpl build`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import dataset_builders

app = typer.Typer(help="Build a dataset from raw files.", no_args_is_help=True)

Out = Annotated[Path, Option(help="The folder to write: new, empty, or an earlier build.")]
Seed = Annotated[int, Option(help="Chooses which patient goes to which split.")]
Years = Annotated[str, Option(help="Years, joined by commas.")]


class CodeSystem(StrEnum):
    free = "free"
    icd9dx = "icd9dx"
    icd9pr = "icd9pr"
    icd10dx = "icd10dx"
    icd10pr = "icd10pr"


def _build(builder: Any, out: Path, **options: Any) -> None:
    import sys

    import datasets

    from dataset_builders.card import summary

    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    print(summary(builder.build(out, **options)))
    print(f"\nWrote {out}")


def _names(joined: str | None) -> list[str]:
    return [name.strip() for name in (joined or "").split(",") if name.strip()]


def _years(joined: str) -> list[int]:
    if not all(year.isdecimal() for year in _names(joined)):
        raise ValueError(f"Expected years joined by commas, such as 2001,2002, but got {joined!r}.")
    return [int(year) for year in _names(joined)]


@app.command()
def table(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON Lines, Parquet or xlsx, one note a row.")],
    out: Out,
    text_column: str = "text",
    codes_column: str = "codes",
    id_column: Annotated[str | None, Option(help="Default: `id` if there is one, else the row's number.")] = None,
    patient_column: Annotated[
        str | None, Option(help="Default: `patient_id` if there is one, else each row is its own patient.")
    ] = None,
    split_column: Annotated[
        str | None, Option(help="Default: `split` if there is one, else five folds by patient.")
    ] = None,
    outcome_columns: Annotated[str | None, Option(help="Columns of 0/1, yes/no or true/false: a,b.")] = None,
    group_columns: Annotated[str | None, Option(help="Columns to report subgroup figures by: sex,site.")] = None,
    code_system: Annotated[CodeSystem, Option(help="`free` keeps labels as they are given.")] = CodeSystem.free,
    titles: Annotated[Path | None, Option(help="A table with the columns `code` and `title`.")] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252. Default: detected.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet to read, where a workbook has several.")] = None,
    seed: Seed = 0,
) -> None:
    """Build from your own table of notes and codes."""
    _build(
        dataset_builders.TableBuilder,
        out,
        path=file,
        text_column=text_column,
        codes_column=codes_column,
        id_column=id_column,
        patient_column=patient_column,
        split_column=split_column,
        outcome_columns=_names(outcome_columns),
        group_columns=_names(group_columns),
        code_system=code_system.value,
        titles=titles,
        encoding=encoding,
        sheet=sheet,
        seed=seed,
    )


@app.command()
def vaers(
    path: Annotated[Path, Argument(help="A folder of the yearly zips, or of their CSV files.")],
    out: Out,
    train_years: Years = "2001,2002,2003",
    validation_years: Years = "2004",
    test_years: Years = "2005",
) -> None:
    """Build from VAERS, the open reports of adverse events after vaccination."""
    years = {"train_years": train_years, "validation_years": validation_years, "test_years": test_years}
    _build(dataset_builders.VaersBuilder, out, path=path, **{name: _years(value) for name, value in years.items()})


@app.command()
def codiesp(
    path: Annotated[Path, Argument(help="The unpacked download: the folder that holds train, dev and test.")],
    out: Out,
    language: Annotated[Literal["en", "es"], Option(help="The English text is machine-translated.")] = "en",
) -> None:
    """Build from CodiEsp, the open case reports with ICD-10 codes."""
    _build(dataset_builders.CodiEspBuilder, out, path=path, language=language)


@app.command("mimic3", help="Build a cohort from MIMIC-III.")
@app.command("mimic4", help="Build a cohort from MIMIC-IV and its notes.")
def mimic(
    context: typer.Context,
    paths: Annotated[list[Path], Argument(help="Folders that hold the tables, as .csv, .csv.gz or Parquet.")],
    out: Out,
    task: Annotated[
        Literal["icu", "admission", "readmission"], Option(help="One row an ICU stay, or a hospital admission.")
    ] = "icu",
    min_notes: Annotated[int, Option(min=0, help="Usable notes that an ICU stay needs; 0 needs no note table.")] = 3,
    protocol: Annotated[
        Literal["strict", "paper"], Option(help="`paper` follows the authors' program, to compare with their counts.")
    ] = "strict",
    seed: Seed = 0,
    splits: Annotated[Path | None, Option(help="A folder of train, val and test lists of subject ids.")] = None,
    corpus: Annotated[bool, Option(help="Also keep all notes, for word vectors.")] = True,
) -> None:
    options = {"task": task, "min_notes": min_notes, "protocol": protocol, "splits": splits, "corpus": corpus}
    _build(dataset_builders.MimicBuilder, out, schema=context.info_name, paths=paths, seed=seed, **options)
