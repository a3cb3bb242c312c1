"""Room for the dozen (rows, labels) tables of a diagnosis model's answers, of which a figure needs one or two."""

import io
from collections import defaultdict
from tempfile import SpooledTemporaryFile
from typing import Any, Self

import numpy as np

from hf_dynpl.evaluation.scoring import Arrays, in_row_order
from hf_dynpl.processes import gather

MEMORY_BYTES = 1 << 26


class ScoreTables:
    """Named arrays that are written a batch of rows at a time, and read whole.

    Beyond `MEMORY_BYTES` they move to a temporary file, which has no name and so outlives no crash. Each process keeps
    its own batches, so all must read the same tables in the same order.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._batches: dict[str, list[tuple[np.ndarray, int]]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._file.close()

    def add(self, rows: np.ndarray, arrays: Arrays) -> None:
        for name, values in arrays.items():
            self._batches[name].append((rows, self._file.seek(0, io.SEEK_END)))
            try:
                np.save(self._file, values)
            except OSError as error:
                raise OSError(f"Scores could not be put in the temporary folder ({error}). Set TMPDIR.") from None

    def _read(self, offset: int) -> np.ndarray:
        self._file.seek(offset)
        return np.load(self._file)

    def __getitem__(self, name: str) -> np.ndarray:
        return in_row_order(gather([(rows, self._read(offset)) for rows, offset in self._batches[name]]))
