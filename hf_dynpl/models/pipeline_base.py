"""What the pipelines of both families share: input handling, batching, and the way to the Hub."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any, ClassVar

import torch
from transformers import Pipeline

from .integrity import check_vocabulary
from .limits import NOTE_CHARACTERS, WORD_CHARACTERS
from .results import Result, ResultList

# Keeps a batch of long notes small, whatever its size in notes.
BATCH_CHARACTERS = 1_000_000
_ENDLESS_WORD = re.compile(rf"(?<![^\W_])[^\W_]{{{WORD_CHARACTERS + 1}}}")


class EmptyNoteError(ValueError):
    """A note in which the model can read nothing."""

    def __init__(self, message: str = "The note is empty: it has no words to read.") -> None:
        super().__init__(message)


def text_of(note: Any) -> str:
    """The text of a pipeline input: a string, or a row with a `text`. A missing value is an empty note."""
    if isinstance(note, Mapping) and "text" not in note:
        raise ValueError(f"A note given as a row needs a 'text', but this one has {list(note)}.")
    text = note["text"] if isinstance(note, Mapping) else note
    if text is None or (not isinstance(text, str) and str(text) in ("nan", "<NA>")):
        return ""
    if not isinstance(text, str):
        raise ValueError(f"A note must be a string, but this one is of type {type(text).__name__}.")
    if len(text) > NOTE_CHARACTERS:
        raise ValueError(f"The note has over {NOTE_CHARACTERS:,} characters. If it is several notes, split it.")
    return text


def _as_input(note: Any) -> Any:
    """A pandas row, from `iloc`, `iterrows` or `itertuples`, as a dict. Anything else, a column too, stays as it is."""
    if isinstance(note, (str, Mapping)):
        return note
    if isinstance(note, tuple) and "text" in getattr(note, "_fields", ()):
        return note._asdict()  # type: ignore[attr-defined]
    is_row = hasattr(note, "to_dict") and getattr(note, "ndim", None) == 1 and "text" in note
    return note.to_dict() if is_row else note


def _checked(note: Any) -> Any:
    """The note, or the `ValueError` that says why no model can read it."""
    try:
        text = text_of(note := _as_input(note))
    except ValueError as error:
        return error
    if len(text) > WORD_CHARACTERS and _ENDLESS_WORD.search(text):
        return ValueError(f"The note has a word of over {WORD_CHARACTERS:,} characters. Remove what is not text.")
    return note


def text_batches(notes: Iterable[Any], batch_size: int) -> Iterator[list[Any]]:
    batch, characters = list[Any](), 0
    for note in notes:
        size = 0 if isinstance(note, ValueError) else len(text_of(note))
        if batch and size >= BATCH_CHARACTERS:  # Or an encoder's batch would be padded to its length.
            yield batch
            batch, characters = [], 0
        batch.append(note)
        characters += size
        if len(batch) >= batch_size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def take_push_options(folder: str | os.PathLike, options: dict[str, Any]) -> dict[str, Any]:
    """Take the arguments of `push_to_hub` out of those of a `save_pretrained(folder, push_to_hub=True, ...)`."""
    saving = {"is_main_process", "state_dict", "max_shard_size", "variant", "save_original_format"}
    return {"repo_id": Path(folder).resolve().name} | {name: options.pop(name) for name in options.keys() - saving}


class _Results:
    """A dataset's results, computed as they are read."""

    def __init__(self, results: Iterator[Any], size: int) -> None:
        self.results, self.size = results, size

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> "_Results":
        return self

    def __next__(self) -> Any:
        return next(self.results)


class NotePipeline(Pipeline):
    """A pipeline whose three stages each take a whole batch, so that no note is padded or tokenised alone.

    `preprocess` gets a list of inputs. `postprocess` gives one result for each, or the `ValueError` that says why
    there is none.
    """

    task_name: ClassVar[str]
    default_batch_size: ClassVar[int] = 256
    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, device: Any = None, **kwargs: Any) -> None:
        if device is None and not torch.cuda.is_available():
            device = None if hasattr(kwargs.get("model"), "hf_device_map") else "cpu"  # Not an untested accelerator.
        super().__init__(*args, device=device, **kwargs)
        if self.tokenizer is not None:
            check_vocabulary(self.model.config, self.tokenizer.backend_tokenizer)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **kwargs: Any) -> Any:
        """One result for a note, a list for a list, and results as they come for a dataset or a generator."""
        kwargs.pop("num_workers", None)  # Batches are tokenised on all cores as it is.
        inputs = _as_input(inputs)
        if isinstance(inputs, (str, bytes, Mapping)) or not isinstance(inputs, (Iterable, Sized)):
            result = next(self.stream([inputs], **kwargs))
            if isinstance(result, ValueError):
                raise result
            return result
        if hasattr(inputs, "columns"):
            raise ValueError("Pass the table's text column, such as `frame['text']`, or a `datasets.Dataset`.")
        notes: Any = inputs  # Perhaps only indexed, as a torch dataset is.
        results = self._raising(self.stream(map(_as_input, notes), batch_size=batch_size, **kwargs))
        if not isinstance(inputs, Sized):
            return results
        is_dataset = isinstance(inputs, torch.utils.data.Dataset) or hasattr(inputs, "column_names")
        return _Results(results, len(inputs)) if is_dataset else ResultList(results, self.model.config)

    def stream(self, notes: Any, *, batch_size: int | None = None, **kwargs: Any) -> Iterator[Any]:
        """Results in input order. A note that cannot be scored gives its `ValueError`, and the rest go on."""
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        before, during, after = ({**a, **b} for a, b in zip(defaults, self._sanitize_parameters(**kwargs), strict=True))
        for batch in text_batches(map(_checked, notes), batch_size or self._batch_size or self.default_batch_size):
            results: Iterator[Any] = iter(())
            if readable := [note for note in batch if not isinstance(note, ValueError)]:
                with self.device_placement(), torch.inference_mode():
                    outputs = self._forward(self.preprocess(readable, **before), **during)
                results = iter(self.postprocess(outputs, **after))
            for note in batch:
                result = note if isinstance(note, ValueError) else next(results)
                yield Result(result, self.model.config) if isinstance(result, dict) else result

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """The model's own `push_to_hub`, with this pipeline's tokenizer."""
        return self.model.push_to_hub(repo_id, **{"tokenizer": self.tokenizer} | options)

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **options: Any) -> None:
        """The model saves the pipeline's code. The stock method would push the tokenizer by itself, unguarded."""
        push = take_push_options(save_directory, options) if push_to_hub else None
        self.model.save_pretrained(save_directory, **options)
        self.tokenizer.save_pretrained(save_directory)
        if push is not None:
            self.push_to_hub(**push)

    @staticmethod
    def _raising(results: Iterator[Any]) -> Iterator[Any]:
        for index, result in enumerate(results):
            if isinstance(result, ValueError):
                raise type(result)(f"Input {index}: {result}")
            yield result

    @staticmethod
    def check_count(name: str, value: Any) -> None:
        if value is not None and (not hasattr(value, "__index__") or value < 0):
            raise ValueError(f"{name} must be a whole number from 0, not {value!r}.")
