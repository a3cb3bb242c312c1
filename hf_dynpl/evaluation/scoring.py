"""Running a model over a split, on one process or several."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.processes import gather, rank_and_world

Arrays = dict[str, np.ndarray]


def length_batches(lengths: np.ndarray, batch_tokens: int, batch_rows: int) -> Iterator[np.ndarray]:
    """Row numbers, longest notes first, in batches of at most `batch_tokens` with their padding."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        size = int(np.clip(batch_tokens // max(lengths[order[start]], 1), 1, batch_rows))
        yield order[start : start + size]
        start += size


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
    rank, world = rank_and_world()
    batches = list(length_batches(examples.lengths, batch_tokens, batch_rows))[rank::world]
    model.eval()
    with torch.no_grad():
        parts = [
            (rows, {name: tensor.float().cpu().numpy() for name, tensor in step(rows).items()})
            for rows in tqdm(batches, desc="Scoring", unit=" batches", leave=False, delay=1, disable=rank > 0)
        ]
    parts = gather(parts)
    order = np.argsort(np.concatenate([rows for rows, _ in parts]))
    return {name: np.concatenate([arrays[name] for _, arrays in parts])[order] for name in parts[0][1]}


def require_finite(*scores: np.ndarray) -> None:
    if not all(np.isfinite(array).all() for array in scores):
        raise ValueError("The model gives scores that are not finite numbers: its weights are damaged.")
