"""What the pipelines of the word-level models share: packing notes, and quoting them."""

from typing import Any

import numpy as np
import torch

from .packing import PackedNotes
from .pipeline_base import NotePipeline, text_of
from .word_encoding import encode_notes

# Evidence reuses the features of this many tokens of a batch, at most 768 bytes each, and computes the rest again.
SHARED_TOKENS = 262144


def quote(text: str, start: int, end: int, score: float) -> dict[str, Any]:
    """Without the white space that a new line's token would put at either end."""
    phrase = text[start:end].lstrip()
    start, phrase = end - len(phrase), phrase.rstrip()
    return {"start": start, "end": start + len(phrase), "text": phrase, "score": score}


class WordPipeline(NotePipeline):
    def preprocess(self, input_: list[Any]) -> dict[str, Any]:
        # Some subword tokenizers make tokens of white space.
        texts = ["" if text.isspace() else text for text in map(text_of, input_)]
        return {"texts": texts, "encoded": encode_notes(self.tokenizer, texts, offsets=True)}

    def _pack(self, batch: dict[str, Any]) -> tuple[PackedNotes, list[int]]:
        """What the model reads of each note, and how many tokens it skips before that."""
        token_ids = [note.token_ids for note in batch["encoded"]]
        whole = PackedNotes(
            torch.from_numpy(np.concatenate(token_ids)).to(self.device, torch.long),
            np.array([len(ids) for ids in token_ids]),
        )
        notes = whole.keep_last(self.model.config.max_tokens)
        notes.keep_tokens = SHARED_TOKENS
        return notes, (whole.lengths - notes.lengths).tolist()

    def _quotes(self, batch: dict[str, Any], row: int) -> list[list[dict[str, Any]]]:
        """Each list of spans in a note's `evidence`, as phrases of its text."""
        text, note, skipped, spans = (batch[key][row] for key in ("texts", "encoded", "skipped", "evidence"))
        edges = iter(note.offsets([skipped + token for found in spans for span in found for token in span[:2]]))
        quotes = [[quote(text, next(edges)[0], next(edges)[1], span[2]) for span in found] for found in spans]
        return [[phrase for phrase in found if phrase["text"]] for found in quotes]
