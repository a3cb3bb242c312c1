"""Running a model over a split, on one process or several."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.integrity import require_finite as require_finite
from hf_dynpl.processes import gather, rank_and_world

Arrays = dict[str, np.ndarray]


def length_batches(lengths: np.ndarray, batch_tokens: int, batch_rows: int) -> Iterator[np.ndarray]:
    """Row numbers, longest notes first, in batches of at most `batch_tokens` with their padding."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        size = int(np.clip(batch_tokens // max(lengths[order[start]], 1), 1, batch_rows))
        yield order[start : start + size]
        start += size


def own_batches(lengths: np.ndarray, batch_tokens: int, batch_rows: int) -> Iterable[np.ndarray]:
    """This process's share of the batches, with a progress bar."""
    rank, world = rank_and_world()
    batches = list(length_batches(lengths, batch_tokens, batch_rows))[rank::world]
    return tqdm(batches, desc="Scoring", unit=" batches", leave=False, delay=1, disable=rank > 0)


def in_row_order(parts: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """One array from batches, each with its row numbers."""
    first = parts[0][1]
    whole = np.empty((sum(len(rows) for rows, _ in parts), *first.shape[1:]), dtype=first.dtype)
    for rows, values in parts:
        whole[rows] = values
    return whole


def map_examples(
    model: Any,
    examples: Examples,
    step: Callable[[np.ndarray], dict[str, torch.Tensor]],
    *,
    batch_tokens: int = 65536,
    batch_rows: int = 512,
) -> Arrays:
    """Call `step` on batches of row numbers, in eval mode, and join the tensors that it returns in row order.

    Processes share the batches, and each gets the whole result, with every row once.
    """
    model.eval()
    with torch.no_grad():
        parts = [
            (rows, {name: tensor.float().cpu().numpy() for name, tensor in step(rows).items()})
            for rows in own_batches(examples.lengths, batch_tokens, batch_rows)
        ]
    parts = gather(parts)
    return {name: in_row_order([(rows, arrays.pop(name)) for rows, arrays in parts]) for name in list(parts[0][1])}
