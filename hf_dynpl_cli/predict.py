"""`hf-dynpl predict`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli import options


def predict(
    model: options.Model,
    files: options.Files,
    out: Annotated[Path | None, typer.Option(help="Write to this file, and not to standard output.")] = None,
    top_k: options.TopK = None,
    outcome: Annotated[str | None, typer.Option(help="List likely problems by what they add to this risk.")] = None,
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = "id",
    split: options.Split = "test",
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    dtype: options.Dtype = "float32",
) -> None:
    """Score notes, and print one JSON object a line, in input order.

    A diagnosis model also reads a table's `support` and `ruled_out` columns, with codes or names joined by `;`.
    """
    from tqdm import tqdm

    from dataset_builders.private_file import private_file
    from hf_dynpl_cli.scoring import check_outcome, score_files

    pipe = options.open_pipeline(model, device, dtype)
    check_outcome(pipe.model.config, outcome)
    reading = {"text_column": text_column, "id_column": id_column, "split": split, "encoding": encoding, "sheet": sheet}
    asked = {name: value for name, value in {"top_k": top_k, "outcome": outcome}.items() if value is not None}
    if (lines := score_files(pipe, files, _as_line, reading, asked | {"batch_size": batch_size})) is None:
        return
    total = failed = 0
    with nullcontext(sys.stdout) if out is None else private_file(out, files) as stream:
        for line, is_error in tqdm(lines, unit=" notes", delay=1, leave=False, disable=stream.isatty()):
            total, failed = total + 1, failed + is_error
            stream.write(line + "\n")
    if failed:
        raise ValueError(f"{failed} of {total} notes could not be scored. Their lines have an `error`.")


def _as_line(name: str, row: Any, result: Any) -> tuple[str, bool]:
    is_error = isinstance(result, ValueError)
    record = {"error": str(result)} if is_error else result if isinstance(result, dict) else result.record()
    return json.dumps({"id": name, **record}, check_circular=False), is_error
