"""`hf-dynpl predict`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Any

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
    total, failed, first_error = 0, 0, None
    with _standard_output(lambda: total) if out is None else private_file(out, files) as stream:
        for line, error in tqdm(lines, unit=" notes", delay=1, leave=False, disable=stream.isatty()):
            total, failed, first_error = total + 1, failed + bool(error), first_error or error
            stream.write(line + "\n")
    if failed:
        raise ValueError(
            f"{failed} of {total} notes could not be scored. Their lines have an `error`. The first:\n{first_error}"
        )


@contextmanager
def _standard_output(written: Callable[[], int]) -> Iterator[IO[str]]:
    """A shell's `>` has named its file already, so only a last line can say that it is not whole."""
    from dataset_builders.output import naming_full_disk
    from dataset_builders.private_file import orderly_stop

    with orderly_stop(), naming_full_disk("the results"):
        try:
            yield sys.stdout
            sys.stdout.flush()
        except BaseException:
            if written():
                with suppress(OSError):
                    print(json.dumps({"id": None, "error": "The run stopped here, before its last note."}), flush=True)
            raise


def _as_line(name: str, row: Any, result: Any) -> tuple[str, str | None]:
    error = str(result) if isinstance(result, ValueError) else None
    record = {"error": error} if error else result if isinstance(result, dict) else result.record()
    return json.dumps({"id": name, **record}, check_circular=False), error
