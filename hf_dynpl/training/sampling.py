"""The order of the training rows, which depends on the seed, the epoch and the global batch size alone."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from torch.utils.data import Dataset, Sampler

from hf_dynpl.evaluation.examples import Examples

BLANK = -1
# Grouping by length sorts within this many batches, so that a batch's members still change from epoch to epoch.
GROUPED_BATCHES = 50


class EpochSampler(Sampler[tuple[int, int]]):
    """Yields (epoch, row). Blanks fill the last step, where Accelerate would repeat rows to even the processes out."""

    def __init__(self, lengths: np.ndarray, step_rows: int, seed: int, step: Callable[[], int], grouped: bool) -> None:
        self.lengths, self.step_rows, self.seed, self.step, self.grouped = lengths, step_rows, seed, step, grouped
        self.steps = -(-len(lengths) // step_rows)

    def __len__(self) -> int:
        return self.steps * self.step_rows

    def __iter__(self) -> Iterator[tuple[int, int]]:
        epoch = self.step() // self.steps
        rng = np.random.default_rng([self.seed, epoch])
        order = rng.permutation(len(self.lengths))
        if self.grouped:
            groups = np.arange(len(order)) // (GROUPED_BATCHES * self.step_rows)
            order = order[np.lexsort((self.lengths[order], groups))]
        batches = np.pad(order, (0, len(self) - len(order)), constant_values=BLANK).reshape(self.steps, -1)
        if self.grouped:
            rng.shuffle(batches)
        return ((epoch, row) for row in batches.ravel().tolist())


class SampledRows(Dataset):
    """Examples by the sampler's keys. A row's `draw` seeds whatever its collator draws at random."""

    def __init__(self, examples: Examples, seed: int) -> None:
        self.examples, self.seed = examples, seed

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, key: tuple[int, int]) -> dict[str, Any]:
        epoch, row = key
        return {**(self.examples.blank() if row == BLANK else self.examples[row]), "draw": (self.seed, epoch, row + 1)}
