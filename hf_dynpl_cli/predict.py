"""`hf-dynpl predict`."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.options import Device, Dtype, Model, open_pipeline


def predict(
    model: Model,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help=".txt files, folders of them, tables, or a built dataset.")
    ],
    out: Annotated[Path | None, typer.Option(help="Write to this file, and not to standard output.")] = None,
    top_k: Annotated[int | None, typer.Option(min=0, help="How many labels to list for a note.")] = None,
    outcome: Annotated[str | None, typer.Option(help="List likely problems by what they add to this risk.")] = None,
    text_column: Annotated[str, typer.Option(help="A table's column of notes.")] = "text",
    id_column: Annotated[str, typer.Option(help="A table's column of ids. Without one, rows are numbered.")] = "id",
    split: Annotated[str, typer.Option(help="A built dataset's split, in the model's own fold.")] = "test",
    encoding: Annotated[str | None, typer.Option(help="The files' encoding. By default it is detected.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="How many notes to score at once.")] = None,
    device: Device = None,
    dtype: Dtype = "float32",
) -> None:
    """Score notes, and print one JSON object a line, in input order.

    A diagnosis model also reads a table's `support` and `ruled_out` columns, with codes or names joined by `;`.
    """
    from tqdm import tqdm

    from dataset_builders import read_notes
    from dataset_builders.manifest import MANIFEST
    from dataset_builders.private_file import private_file
    from hf_dynpl.evaluation.run import model_fold
    from hf_dynpl.processes import map_in_order, rank_and_world

    pipe = open_pipeline(model, device, dtype)
    if outcome is not None and not hasattr(pipe.model.config, "outcomes"):
        raise ValueError("--outcome does not apply to a diagnosis model. Leave it out.")
    fold = max((model_fold(pipe.model, file) for file in files if (file / MANIFEST).exists()), default=0)
    columns: Any = {
        "text_column": text_column,
        "id_column": id_column,
        "list_columns": getattr(pipe, "list_columns", ()),
    }
    notes = read_notes(files, **columns, encoding=encoding, split=split, fold=fold, sheet=sheet)
    options = {name: value for name, value in {"top_k": top_k, "outcome": outcome}.items() if value is not None}

    def score(share: Iterable[Any]) -> Iterator[tuple[str, bool]]:
        named, inputs = tee(share)
        results = pipe.stream((_as_row(note, pipe) for note in inputs), batch_size=batch_size, **options)
        for note, result in zip(named, results, strict=True):
            yield (
                json.dumps({"id": note.id, **_as_record(result)}, check_circular=False),
                isinstance(result, ValueError),
            )

    lines = map_in_order(score, notes)
    if rank_and_world()[0] > 0:
        deque(lines, maxlen=0)  # The first process writes what all have scored.
        return
    total = failed = 0
    with nullcontext(sys.stdout) if out is None else private_file(out, files) as stream:
        for line, is_error in tqdm(lines, unit=" notes", delay=1, leave=False, disable=stream.isatty()):
            total, failed = total + 1, failed + is_error
            stream.write(line + "\n")
    if failed:
        raise ValueError(f"{failed} of {total} notes could not be scored. Their lines have an `error`.")


def _as_row(note: Any, pipe: Any) -> dict[str, Any]:
    """A cell that the reader split at its commas stays whole if it is one name, such as "Anemia, unspecified"."""
    whole = {column: [cell] for column, cell in note.unsplit.items() if cell in pipe.lookup}
    return {"text": note.text, **note.lists, **whole}


def _as_record(result: Any) -> dict[str, Any]:
    if isinstance(result, ValueError):
        return {"error": str(result)}
    return result if isinstance(result, dict) else result.record()
