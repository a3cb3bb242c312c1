"""Rows of a dataset to a batch for a `SupportSetModel`, with support sets drawn afresh."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .collation import pad_token_ids
from .configuration_support_set import SupportSetConfig
from .windowed_encoder import note_frame
from .word_encoding import encode_notes

# The mean number of codes that a set of any size confirms, and the mean number that it tries to rule out.
MEAN_CONFIRMED, MEAN_TESTED = 3, 4
# The shares of sets that are where a user starts, that rule codes out and confirm none, and whose size is uniform.
START, ONLY_RULED_OUT, ANY_SIZE = 0.25, 0.25, 0.25


def code_masks(sets: Sequence[Sequence[int]], labels: int) -> np.ndarray:
    """(sets, labels), true at each set's positions."""
    masks = np.zeros((len(sets), labels), dtype=bool)
    for mask, positions in zip(masks, sets, strict=True):
        mask[list(positions)] = True
    return masks


def label_positions(codes: Iterable[str] | None, label_indices: Mapping[str, list[int]]) -> list[int]:
    """The sorted positions of the labels that a dataset's codes count as."""
    if isinstance(codes, str):
        raise ValueError("A row's codes must be a list, not one string. `hf-dynpl build table` splits such cells.")
    return [] if codes is None else sorted({index for code in codes for index in label_indices.get(code, ())})


class SupportSetCollator:
    """Batches rows of a built dataset (`text` or `input_ids`, `codes`, and for readmission `prior_codes`).

    The config says how sets are drawn. A row's `draw` seeds them; a row without one takes a seed from torch's
    generator. Codes of `None` are unknown. The stock Trainer needs `remove_unused_columns=False`.

    Args:
        sets_per_note: With more than one, the batch is (rows, sets, labels), and the encoder's work serves them all.
            Where sets may have any size, the first is then the one that a user starts from: empty, or all prior codes.
    """

    def __init__(self, tokenizer: Any, config: SupportSetConfig, sets_per_note: int = 1) -> None:
        self.tokenizer, self.config, self.sets_per_note = tokenizer, config, sets_per_note
        self.label_indices, self.counts = config.label_indices(), np.array(config.problem_counts, dtype=float)
        self.frame = note_frame(tokenizer, config)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        needed = ["codes", *["prior_codes"] * (self.config.task == "readmission")]
        columns = rows[0].keys()
        if not columns & {"text", "input_ids"} or not columns >= {*needed}:
            raise ValueError(
                f"Expected rows with 'text' or 'input_ids', and with {' and '.join(map(repr, needed))}, but got "
                f"{sorted(columns)}. With the stock Trainer, set remove_unused_columns=False."
            )
        batch = pad_token_ids(self._token_ids(rows), 0)
        for name, arrays in zip(
            ("support", "ruled_out", "labels"), zip(*map(self._sets, rows), strict=True), strict=True
        ):
            batch[name] = torch.from_numpy(np.stack(arrays)).squeeze(1)
        return batch

    def _token_ids(self, rows: Sequence[Mapping[str, Any]]) -> list[Any]:
        if "input_ids" not in rows[0]:
            notes, (before, after) = encode_notes(self.tokenizer, [row["text"] or "" for row in rows]), self.frame
            return [np.concatenate([before, note.token_ids, after]) for note in notes]
        return [np.asarray(row["input_ids"])[np.asarray(row.get("attention_mask", True), bool)].ravel() for row in rows]

    def _sets(self, row: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One row's support, ruled-out codes and labels, each (sets, labels)."""
        config, width = self.config, len(self.counts)
        rng = np.random.default_rng(row["draw"] if "draw" in row else int(torch.randint(2**62, ())))
        own = label_positions(row["codes"], self.label_indices)
        is_diagnosis = config.task == "diagnosis"
        pool = own if is_diagnosis else label_positions(row["prior_codes"], self.label_indices)
        labels = code_masks([own] * self.sets_per_note, width).astype(np.float32)
        support, ruled_out = np.zeros((2, *labels.shape), dtype=bool)
        if row["codes"] is None or not config.reads_support:
            return support, ruled_out, labels * (np.nan if row["codes"] is None else 1)

        for number in range(self.sets_per_note):
            is_start = number == 0 if self.sets_per_note > 1 else rng.random() < START
            size = self._size(rng, len(pool), is_start)
            # A set always leaves a code to predict.
            support[number, self._draw(rng, pool, min(size, len(pool) - is_diagnosis))] = True
            if config.reads_ruled_out and not is_start:
                # Tests are chosen without a look at the answer, so that ruling a code out hints at no other code.
                tests = rng.geometric(1 / (MEAN_TESTED + 1)) - 1
                ruled_out[number, rng.choice(width, tests, p=self.counts / self.counts.sum())] = True
                ruled_out[number, own] = False
            if is_diagnosis and number and size and not support[number].any():
                labels[number] = np.nan  # Else an empty set would come to mean that the admission has one code.
        if config.mask_given_labels:
            labels[ruled_out | support & is_diagnosis] = np.nan
        return support, ruled_out, labels

    def _size(self, rng: np.random.Generator, available: int, is_start: bool) -> int:
        if self.config.support_size is not None:
            return self.config.support_size
        if self.config.task == "readmission" and (is_start or self.sets_per_note == 1):
            return available
        if is_start or (self.config.reads_ruled_out and rng.random() < ONLY_RULED_OUT):
            return 0
        # Mostly a few codes, as a clinician confirms them; now and then any number, so that no size is strange.
        return int(
            rng.integers(max(available, 1)) + 1 if rng.random() < ANY_SIZE else rng.geometric(1 / MEAN_CONFIRMED)
        )

    def _draw(self, rng: np.random.Generator, pool: list[int], size: int) -> np.ndarray:
        if size < 1:
            return np.empty(0, dtype=int)
        weights = self.counts[pool] ** -float(self.config.support_sampling == "inverse-frequency")
        return rng.choice(pool, size, replace=False, p=weights / weights.sum())


__all__ = ["SupportSetCollator"]
