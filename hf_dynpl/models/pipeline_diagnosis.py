"""The `diagnosis-prediction` pipeline: a differential from a note and what is known so far."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .code_lookup import CodeLookup, is_missing
from .collation import pad_token_ids
from .pipeline_base import EmptyNoteError, NotePipeline, text_of
from .results import Differential
from .support_fusion import EncodedNotes
from .what_if import Question, probabilities, rank_checks
from .windowed_encoder import note_frame
from .word_encoding import encode_notes
from .wording import notices

Codes = Iterable[str] | str | None
# A row may have any other columns. But under one of these names, its codes would go unread without a word.
_NEAR_MISS = re.compile(r"supports?([\W_]?(set|codes))?|ruled?[\W_]?out([\W_]?codes)?", re.IGNORECASE)


class DiagnosisPipeline(NotePipeline):
    """Takes a note, or a row with `text` and, if any, `support` and `ruled_out`. A call's `top_k` is 10 by default;
    `None` lists all.

    To ask about one note many times, `encode` it and pass the result to `what_if` and `check_next`. Nothing of a note
    stays in the pipeline, so threads can share one.
    """

    task_name = "diagnosis-prediction"
    default_batch_size = 64

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model.eval()
        config = self.model.config
        self.lookup, self.frame = CodeLookup(config), note_frame(self.tokenizer, config)
        self.notices = notices(config)
        # The lists that a row may hold beside its text.
        self.list_columns = ("support", "ruled_out", *["prior_codes"] * (config.task == "readmission"))

    def encode(self, text: str) -> EncodedNotes:
        """Read one note, which is nearly all the work of a prediction."""
        (token_ids,) = self._tokenize([text])
        self._require_words(token_ids)
        return self._encode([token_ids])

    def what_if(
        self, note: EncodedNotes, support: Codes = None, ruled_out: Codes = None, *, top_k: int | None = 10
    ) -> Differential:
        """What a call with this note's text and these codes would give."""
        self.check_count("top_k", top_k)
        question = self._question({"support": support, "ruled_out": ruled_out})
        (row,) = probabilities(self.model, self._one(note), [question], np.zeros(1, dtype=int))
        return self._differential(row, question, note.truncated[0], top_k)

    def check_next(
        self,
        note: EncodedNotes,
        support: Codes = None,
        ruled_out: Codes = None,
        *,
        top_k: int | None = 5,
        candidates: int | None = None,
    ) -> list[dict[str, Any]]:
        """The open diagnoses whose confirming or ruling out would move the rest of the list most.

        `shift_if_confirmed` and `shift_if_ruled_out` add up how far the other open diagnoses' probabilities would
        move. The list is sorted by `expected_shift`, which weighs the two by the diagnosis's own probability. Only the
        `candidates` likeliest are tried: by default 20, or fewer where that would take much over a second.
        """
        self.check_count("top_k", top_k)
        self.check_count("candidates", candidates)
        question = self._question({"support": support, "ruled_out": ruled_out})
        checks = rank_checks(self.model, self._one(note), question, candidates)
        return [self._named(label) | figures for label, figures in checks[:top_k]]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        if unknown := options.keys() - {"top_k"}:
            raise TypeError(f"Unknown options {sorted(unknown)}. This pipeline takes top_k; codes go in the input row.")
        self.check_count("top_k", options.get("top_k"))
        return {}, {}, options

    def preprocess(self, input_: list[Any]) -> dict[str, Any]:
        token_ids, questions = self._tokenize(input_), list[Question | ValueError]()
        for row, ids in zip(input_, token_ids, strict=True):
            try:
                self._require_words(ids)
                questions.append(self._question(row if isinstance(row, Mapping) else {}))
            except ValueError as error:
                questions.append(error)
        return {"token_ids": token_ids, "questions": questions}

    def _forward(self, input_tensors: dict[str, Any]) -> dict[str, Any]:
        encoded, questions = self._encode(input_tensors["token_ids"]), input_tensors["questions"]
        asked = [question if isinstance(question, Question) else Question([], []) for question in questions]
        rows = probabilities(self.model, encoded, asked, np.arange(len(asked)))
        return {"questions": questions, "probabilities": rows, "truncated": encoded.truncated}

    def postprocess(self, model_outputs: dict[str, Any], top_k: int | None = 10) -> list[Differential | ValueError]:
        return [
            self._differential(row, question, truncated, top_k) if isinstance(question, Question) else question
            for row, question, truncated in zip(
                *(model_outputs[name] for name in ("probabilities", "questions", "truncated")), strict=True
            )
        ]

    def _tokenize(self, notes: Sequence[Any]) -> list[np.ndarray]:
        texts = [text_of(note) for note in notes]
        if not self.model.config.reads_text:
            return [np.empty(0, dtype=np.int32) for _ in texts]
        # Some tokenizers have tokens for white space, which must not pass for a note.
        encoded = encode_notes(self.tokenizer, ["" if text.isspace() else text for text in texts])
        return [note.token_ids for note in encoded]

    def _require_words(self, token_ids: np.ndarray) -> None:
        if self.model.config.reads_text and not len(token_ids):
            raise EmptyNoteError

    def _encode(self, token_ids: list[np.ndarray]) -> EncodedNotes:
        before, after = self.frame
        batch = pad_token_ids([np.concatenate([before, ids, after]) for ids in token_ids], 0)
        with torch.inference_mode():
            return self.model.encode(**{name: tensor.to(self.device) for name, tensor in batch.items()})

    @staticmethod
    def _one(note: Any) -> EncodedNotes:
        # By name, since transformers imports a folder's code twice: once for the model, once for the pipeline.
        if type(note).__name__ != EncodedNotes.__name__ or len(note) != 1:
            raise ValueError("Expected one encoded note. Pass what `pipe.encode(text)` returns.")
        return note

    def _question(self, row: Mapping[str, Any]) -> Question:
        config, find = self.model.config, self.lookup.find
        for key in row:
            if key not in self.list_columns and _NEAR_MISS.fullmatch(str(key)):
                raise ValueError(f"Nothing reads a row's {key!r}. Name it 'support' or 'ruled_out'.")
        support, ruled_out = find(row.get("support")), find(row.get("ruled_out"))
        if config.task == "readmission":
            if is_missing(row.get("support")):
                support = self.lookup.find_recorded(row.get("prior_codes"))
            return Question(support, ruled_out)
        if both := sorted({*support} & {*ruled_out}):
            raise ValueError(f"{config.problem_codes[both[0]]} is both in support and ruled out. Give it as one only.")
        return Question(support, ruled_out)

    def _differential(self, row: np.ndarray, question: Question, truncated: bool, top_k: int | None) -> Differential:
        listed = question.open_labels(row, self.model.config.task)[:top_k].tolist()
        result = Differential(self._named(label) | {"probability": float(row[label])} for label in listed)
        result.truncated, result.notices = truncated, self.notices
        return result

    def _named(self, label: int) -> dict[str, Any]:
        return {"code": self.lookup.codes[label], "name": self.lookup.names[label]}


__all__ = ["DiagnosisPipeline", "Differential"]
