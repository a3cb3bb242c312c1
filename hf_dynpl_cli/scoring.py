"""From a user's files to a pipeline's results, for `predict` and `report`."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import tee
from pathlib import Path
from typing import Any, TypeVar

from dataset_builders import read_notes
from dataset_builders.manifest import MANIFEST
from hf_dynpl.evaluation.run import model_fold
from hf_dynpl.processes import map_in_order, rank_and_world

Output = TypeVar("Output")


def check_outcome(config: Any, outcome: str | None) -> None:
    if outcome is not None and not hasattr(config, "outcomes"):
        raise ValueError("--outcome does not apply to a diagnosis model. Leave it out.")
    if outcome is not None and outcome not in config.outcomes:
        raise ValueError(f"Unknown outcome {outcome!r}. This model has: {', '.join(config.outcomes) or 'none'}.")


def score_files(
    pipe: Any,
    files: list[Path],
    finish: Callable[[str, dict[str, Any], Any], Output],
    reading: dict[str, Any],
    options: dict[str, Any],
) -> Iterator[Output] | None:
    """`finish(id, row, result)` of each note, in input order. A result may be a `ValueError`.

    `reading` is for `read_notes`, and `options` for the pipeline. Of several processes, only the first gets the
    outputs: the others do their share, and then get `None`.
    """
    fold = max((model_fold(pipe.model, file) for file in files if (file / MANIFEST).exists()), default=0)
    notes = read_notes(files, list_columns=getattr(pipe, "list_columns", ()), fold=fold, keep_going=True, **reading)

    def score(share: Iterable[Any]) -> Iterator[Output]:
        named, inputs = tee((note, _as_row(note, pipe)) for note in share)
        results = pipe.stream((row for _, row in inputs), **options)
        with _fewer_collections():
            for (note, row), result in zip(named, results, strict=True):
                yield finish(note.id, row, result if note.error is None else ValueError(note.error))

    outputs = map_in_order(score, notes)
    if rank_and_world()[0] == 0:
        return outputs
    deque(outputs, maxlen=0)
    return None


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Results are many small objects, and would set off collections over all that torch has loaded."""
    if gc.get_freeze_count():  # The program manages the collector itself.
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _as_row(note: Any, pipe: Any) -> dict[str, Any]:
    """A cell that the reader split at its commas stays whole if it is one name, such as "Anemia, unspecified"."""
    whole = {column: [cell] for column, cell in note.unsplit.items() if cell in pipe.lookup}
    return {"text": note.text, **note.lists, **whole}
