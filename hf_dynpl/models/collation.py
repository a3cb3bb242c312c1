"""Collators: rows of a dataset to a batch, for our Trainer and the stock one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .configuration_outcomes import OutcomeConfig
from .word_encoding import encode_notes


def pad_token_ids(notes: Sequence[Sequence[int] | np.ndarray], pad_token_id: int) -> dict[str, torch.Tensor]:
    """`input_ids` and `attention_mask`, padded on the right."""
    lengths = np.array([len(note) for note in notes])
    mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    input_ids = np.full(mask.shape, pad_token_id, dtype=np.int64)
    input_ids[mask] = np.concatenate(notes)
    return {"input_ids": torch.from_numpy(input_ids), "attention_mask": torch.from_numpy(mask)}


class DynPLCollator:
    """Batches rows of a built dataset (`text`, `codes`, `outcomes`) for a `DynPLModel` or a `BaselineModel`.

    A row may hold `input_ids`, `problem_labels` or `labels` instead, ready made. Codes of `None` are unknown. The
    stock Trainer needs `remove_unused_columns=False` to pass the dataset's columns on.
    """

    def __init__(self, tokenizer: Any, config: OutcomeConfig) -> None:
        self.tokenizer, self.config = tokenizer, config
        self.label_indices = config.label_indices()

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        columns = rows[0].keys()
        if "input_ids" in columns:
            token_ids = [self._unpadded(row) for row in rows]
        elif "text" in columns:
            token_ids = [note.token_ids for note in encode_notes(self.tokenizer, [row["text"] or "" for row in rows])]
        else:
            raise ValueError(
                f"Expected rows with 'text' or 'input_ids', but got {sorted(columns)}. With the stock Trainer, set "
                "remove_unused_columns=False."
            )
        batch = pad_token_ids(token_ids, self.config.pad_token_id or 0)
        for name, source, convert in (
            ("labels", "outcomes", self._outcomes),
            ("problem_labels", "codes", self.problem_labels),
        ):
            if name in columns or source in columns:
                values = [row[name] if name in columns else convert(row[source]) for row in rows]
                batch[name] = torch.from_numpy(np.array(values, dtype=np.float32))
        widths = {"labels": len(self.config.outcomes), "problem_labels": len(self.config.problem_codes)}
        if batch.keys() & widths:  # The stock Trainer evaluates nothing unless a batch has every kind of label.
            for name in widths.keys() - batch.keys():
                batch[name] = torch.full((len(rows), widths[name]), torch.nan)
        return batch

    @staticmethod
    def _unpadded(row: Mapping[str, Any]) -> np.ndarray:
        ids = np.asarray(row["input_ids"])
        return ids[np.asarray(row["attention_mask"], dtype=bool)] if "attention_mask" in row else ids

    def _outcomes(self, outcomes: Mapping[str, int | None] | None) -> list[int | None]:
        return [(outcomes or {}).get(name) for name in self.config.outcomes]

    def problem_labels(self, codes: Sequence[str] | None) -> np.ndarray:
        labels = np.full(len(self.config.problem_codes), np.nan if codes is None else 0, dtype=np.float32)
        labels[[index for code in codes or () for index in self.label_indices.get(code, ())]] = 1
        return labels


__all__ = ["DynPLCollator"]
