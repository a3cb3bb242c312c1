"""`hf-dynpl report`."""

import logging
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli import options

logger = logging.getLogger(__name__)


def report(
    model: options.Model,
    files: options.Files,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write. It quotes the notes.")],
    top_k: options.TopK = None,
    outcome: Annotated[str | None, typer.Option(help="The risk that the page opens with, and sorts by.")] = None,
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = "id",
    split: options.Split = "test",
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    dtype: options.Dtype = "float32",
) -> None:
    """Write one self-contained page: each patient's risks, problem lists and evidence, or their differential.

    It reads the same files as `predict`.
    """
    # A shell's `--out notes/*.txt`, or a slip of the hand, must not cost a note or a model's file.
    if out.is_file() and out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out {out} exists, and is not an HTML file. Name another file, such as report.html.")
    pipe = options.open_pipeline(model, device, dtype)
    reading = {"text_column": text_column, "id_column": id_column, "split": split, "encoding": encoding, "sheet": sheet}
    report_files(pipe, files, out, reading, outcome=outcome, top_k=top_k, batch_size=batch_size)


def report_files(
    pipe: Any,
    files: list[Path],
    out: Path,
    reading: dict[str, Any],
    *,
    outcome: str | None = None,
    top_k: int | None = None,
    batch_size: int | None = None,
) -> None:
    from tqdm import tqdm

    from hf_dynpl.reporting.patient_report import patient_page, write_report
    from hf_dynpl.reporting.patient_view import view_options
    from hf_dynpl_cli.scoring import check_outcome, score_files

    config = pipe.model.config
    check_outcome(config, outcome)
    finish = partial(patient_page, pipe, outcome=outcome, top_k=top_k)
    pages = score_files(pipe, files, finish, reading, view_options(config, top_k) | {"batch_size": batch_size})
    if pages is None:
        return
    with tqdm(pages, unit=" notes", delay=1, leave=False) as counting:
        worklist = write_report(out, config, counting, outcome=outcome, inputs=files)
    logger.info("Wrote %s.", out)
    if worklist.unscored:
        raise ValueError(f"{worklist.unscored} of {len(worklist.entries)} notes could not be scored. {out} says why.")
