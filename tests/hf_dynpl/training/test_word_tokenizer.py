import datasets
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hf_dynpl.evaluation.examples import Tokens
from hf_dynpl.models.word_encoding import encode_notes
from hf_dynpl.training.word_tokenizer import NEW_LINE, learn_vocabulary, word_tokenizer
from hf_dynpl.training.word_vectors import train_word_vectors

CASES = {
    "BP 120/80, Temp 98.6F": "bp nnn / nn , temp nn . nf",
    "Don't; can't, WON\u2019T isn't": "do not ; can not , will not is not",
    "x-ray ----- a==b ___ *c* **": "x - ray a b * c *",
    "[**2101-3-14**] [**Month (only) 4**] [**2101**]": "[date] [date] [date]",
    "Dr.[**Last Name (STitle) 12**]at[**Hospital1 18**]": "dr . [name] at [location]",
    "[**Telephone/Fax (1) 3**] [**Numeric Identifier 7**] [** open": "[phone] [other] [ open",
    "[PAD] [UNK] <pad>": "[ pad ] [ unk ] < pad >",
    "a\r\n  B\nc\n\n\tA [**Last\nName 1**]": f"a {NEW_LINE} b c {NEW_LINE} a [name]",
    "Caf\u00e9 cafe\u0301\u00a0\ufb01t\u200b": "cafe\u0301 cafe\u0301 fit",
}


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    word_tokenizer(sorted({word for words in CASES.values() for word in words.split()}), 3).save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(("text", "words"), CASES.items())
def test_cleaning(tokenizer, text, words):
    assert tokenizer.convert_ids_to_tokens(tokenizer(text)["input_ids"]) == words.split()


def test_offsets_cover_each_token_whole(tokenizer):
    text = "🙂 12mg [**Known firstname 3**] didn't cafe\u0301"
    spans = tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    assert [text[a:b] for a, b in spans] == ["🙂", "12mg", "[**Known firstname 3**]", "did", "n't", "cafe\u0301"]


PIECES = [*" ".join(CASES).split(), " ", "  ", "\n", "\r\n", "\t", "\0", "[** ", "**]", "3-4", "n", "'t", "\u0130"]
PIECES += ["\nA", "\n \tN", "\r", "\rÉ"] * 3


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), min_size=1, max_size=3))
def test_encoding_each_distinct_word_once_changes_no_token_or_offset(tokenizer, texts):
    expected = tokenizer(texts, return_offsets_mapping=True)
    notes = encode_notes(tokenizer, texts, offsets=True)
    assert [note.token_ids.tolist() for note in notes] == expected["input_ids"]
    assert [note.offsets(list(range(len(note.token_ids)))) for note in notes] == expected["offset_mapping"]


@pytest.mark.parametrize("text", ["A\nB", "A\r\nB\r\n", "A\rB", "\r\n \n  A \n\n\tB"])
def test_line_ends_and_blank_lines_change_no_token(tokenizer, text):
    (note,) = encode_notes(tokenizer, [text])
    assert tokenizer.convert_ids_to_tokens(note.token_ids) == tokenizer.tokenize(text) == ["a", NEW_LINE, "b"]


def test_lines_are_marked_only_for_a_vocabulary_that_has_the_mark():
    (note,) = encode_notes(word_tokenizer(["a", "b"]), ["a\n  B\nA"], offsets=True)
    assert note.token_ids.tolist() == [2, 3, 2] and note.offsets([1, 2]) == [(4, 5), (6, 7)]


def test_truncation_keeps_the_end(tokenizer):
    assert tokenizer.decode(tokenizer("bp temp a b c", truncation=True)["input_ids"]) == "a b c"


def test_a_word_needs_several_patients_however_often_it_is_used():
    rows = [("a", "shared secret secret"), ("a", "secret pair"), ("a", "secret"), ("b", "shared pair"), ("c", "shared")]
    train = datasets.Dataset.from_list([{"patient_id": patient, "text": text} for patient, text in rows])
    assert learn_vocabulary(train, 2) == ["shared", "pair"]
    assert learn_vocabulary(train, 3) == ["shared"]
    with pytest.raises(ValueError, match="min-word-patients"):
        learn_vocabulary(train, 4)


@pytest.mark.parametrize("method", ["cbow", "skip-gram"])
def test_word_vectors_repeat_and_learn_from_the_end_of_a_long_note(method):
    rng = np.random.default_rng(0)
    # Two topics of 200 words each, both beyond gensim's limit on a sentence.
    topics = [rng.integers(low, low + 200, 20_000) for low in (10, 210)]
    corpus = [Tokens.collect([np.concatenate([rng.integers(410, 3000, 12_000), *topics])])]
    vectors = train_word_vectors(corpus, 3000, 16, 1, method)
    assert np.array_equal(vectors, train_word_vectors(corpus, 3000, 16, 1, method))
    unit = vectors[10:410] / np.linalg.norm(vectors[10:410], axis=1, keepdims=True)
    similarity = unit @ unit.T
    assert similarity[:200, :200].mean() > similarity[:200, 200:].mean() + 0.2
    assert not vectors[0].any()
