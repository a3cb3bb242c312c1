"""Seeded properties of offsets, where a note is tokenised in parts."""

from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from hf_dynpl.models import word_encoding
from hf_dynpl.training.word_tokenizer import NEW_LINE, word_tokenizer

WORDS = ["renal", "Renals", "café", "cafe\u0301", "🙂", "心", "bp", "1.5", ","]
SPACES = [" ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u3000"]


def subword_tokenizer():
    pieces = ["[UNK]", "renal", "##s", "caf", "##e", "b", "##p", "心", "1", "5", ".", ","]
    backend = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}))
    backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    return PreTrainedTokenizerFast(tokenizer_object=backend)


TOKENIZERS = pytest.mark.parametrize(
    "tokenizer", [word_tokenizer(["renal", "bp", "n", ","]), word_tokenizer(["renal", NEW_LINE]), subword_tokenizer()]
)


def encode_in_small_parts(tokenizer, text):
    with patch.object(word_encoding, "PART_CHARACTERS", 12):
        _, note = word_encoding.encode_notes(tokenizer, [text[::-1], text], offsets=True)
    return note.token_ids.tolist(), note.offsets(list(range(len(note.token_ids))))


@TOKENIZERS
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(SPACES)).map("".join), max_size=30).map("".join))
def test_parts_change_no_token_or_offset(tokenizer, text):
    expected = tokenizer(text, return_offsets_mapping=True)
    assert encode_in_small_parts(tokenizer, text) == (expected["input_ids"], expected["offset_mapping"])


@TOKENIZERS
@given(st.lists(st.sampled_from(["renal" * 9, "bp," * 20, "心", "🙂", " ", "\n", "\t"]), max_size=12).map("".join))
def test_a_stretch_without_a_space_is_cut_and_no_character_is_lost(tokenizer, text):
    _, offsets = encode_in_small_parts(tokenizer, text)
    assert "".join(text[start:end] for start, end in offsets) == "".join(text.split())
