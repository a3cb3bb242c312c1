"""A split of a dataset with its text tokenised once."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from hf_dynpl.models.pipeline_base import text_batches
from hf_dynpl.models.word_encoding import encode_notes

LABEL_COLUMNS = ("codes", "outcomes", "prior_codes")


def iter_texts(split: Any) -> Iterator[str]:
    for batch in split.select_columns("text").iter(batch_size=32):
        yield from (text or "" for text in batch["text"])


def iter_token_ids(tokenizer: Any, texts: Iterable[str], total: int | None, title: str) -> Iterator[np.ndarray]:
    with tqdm(total=total, desc=title, unit=" notes", leave=False, delay=1) as progress:
        for batch in text_batches(texts, 1024):
            yield from (note.token_ids for note in encode_notes(tokenizer, batch))
            progress.update(len(batch))


@dataclass
class Tokens:
    """The token ids of many notes, end to end."""

    ids: np.ndarray
    starts: np.ndarray  # one more than there are notes

    @classmethod
    def collect(cls, notes: Iterable[np.ndarray], file: Path | None = None) -> "Tokens":
        """In memory or, given a file, on disk, where several processes share them through `open`."""
        with file.open("wb") if file else io.BytesIO() as stream:
            starts = np.cumsum([0, *(stream.write(ids.astype(np.int32).tobytes()) // 4 for ids in notes)])
            if isinstance(stream, io.BytesIO):
                return cls(np.frombuffer(stream.getvalue(), dtype=np.int32), starts)
        assert file is not None
        np.save(file.with_suffix(".npy"), starts)
        return cls.open(file)

    @classmethod
    def open(cls, file: Path) -> "Tokens":
        starts = np.load(file.with_suffix(".npy"))
        return cls(np.asarray(np.memmap(file, np.int32, "r")) if starts[-1] else np.empty(0, np.int32), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.ids[self.starts[row] : self.starts[row + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[row] for row in range(len(self)))


def tokenize_split(tokenizer: Any, split: Any, file: Path | None = None) -> Tokens:
    return Tokens.collect(iter_token_ids(tokenizer, iter_texts(split), len(split), "Tokenising"), file)


class Examples:
    """Rows for a collator: `input_ids`, and those of the label columns that the split has."""

    def __init__(self, split: Any, tokens: Tokens) -> None:
        self.split, self.tokens, self.lengths = split, tokens, np.diff(tokens.starts)
        self.columns = split.select_columns([name for name in LABEL_COLUMNS if name in split.column_names]).to_dict()

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, row: int) -> dict[str, Any]:
        return {"input_ids": self.tokens[row], **{name: column[row] for name, column in self.columns.items()}}

    def patients(self) -> list[str]:
        return self.split["patient_id"][:]

    def groups(self) -> dict[str, np.ndarray]:
        """For each kind of subgroup that the dataset has, each row's."""
        rows = self.split["groups"][:] if "groups" in self.split.column_names else [{}]
        return {name: np.array([str(row[name]) for row in rows]) for name in rows[0]}

    def blank(self) -> dict[str, Any]:
        """A row with no text and no known label, which counts in no loss."""
        return {"input_ids": np.empty(0, np.int32), **dict.fromkeys(self.columns)}
