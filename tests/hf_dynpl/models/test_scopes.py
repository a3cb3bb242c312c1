"""Negated and family-history words: which are marked, and what the model makes of it."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_dynpl import DynPLConfig
from hf_dynpl.models import ngrams, packing
from hf_dynpl.models.scopes import FAMILY, NEGATED, TOKENS_AHEAD, ScopeFinder
from hf_dynpl.training.scope_cues import missing_cue_words, scope_cues
from hf_dynpl.training.word_tokenizer import word_tokenizer
from tests.hf_dynpl.models.test_fast_path import DEVICES, make_batch, make_model

TOKENIZER = word_tokenizer(["x", "y", "z", *missing_cue_words(word_tokenizer([]))])
FIND = ScopeFinder(scope_cues(TOKENIZER))
CUES = {"negates_next": ["1", "2 3"], "family_previous": ["4"], "stop": ["5", "1 6"]}


def marked(*notes):
    ids = [TOKENIZER(note)["input_ids"] for note in notes]
    flat = np.array([token for note in ids for token in note], dtype=np.int64)
    return TOKENIZER.convert_ids_to_tokens(flat), FIND(flat, np.array([len(note) for note in ids]))


@pytest.mark.parametrize(
    ("note", "negated", "family"),
    [
        ("No history of x, y or z.", "xyz", ""),
        ("Denies x but has y. z", "x", ""),
        ("She doesn't have x; y", "x", ""),
        ("x, y was ruled out. z", "y", ""),
        ("x was ruled out for y", "y", ""),
        ("x was not ruled out", "", ""),
        ("No change in x", "", ""),
        ("Mother had x and y. z", "", "xy"),
        ("Mother reports x", "", ""),
        ("Per mom, x. Seen with his father for y", "", ""),
        ("Lives with his mother who has x", "", "x"),
        ("Family history of x with father having y", "", "xy"),
        ("No x in his mother", "", "x"),
        ("There is no\nX. Denies\nY. Smoker: no\nZ", "xy", ""),
        ("Not known to have x, y or z", "xyz", ""),
        ("No observed x", "x", ""),
        ("Sin x\nÚlcera de y", "x", ""),
        ("Not eating, x", "", ""),
        ("Not x, y. Did not experience z, z or z", "xzzz", ""),
        ("No x, only y. No z and a history of y", "xz", ""),
        ("No known drug allergies, x", "", ""),
        ("No x\r\n  Y\nZ", "x", ""),
        ("No evidence of\nX,\nY or\nz", "xyz", ""),
        ("Denies:\nX, y", "xy", ""),
        ("Family history:\nX\nY", "", "xy"),
        ("Family History:\nx, y\nExam: z", "", "xy"),
        ("No family history of x", "", "x"),
        ("x. y in his father", "", "y"),
        ("Se descartó x, pero presenta y", "x", ""),
        ("Sin embargo x. Sin y ni z", "yz", ""),
        ("Tía con x. Son y", "", "x"),
        ("no " + "word " * TOKENS_AHEAD + "x", "", ""),
        ("", "", ""),
    ],
)
def test_cues_mark_the_words_that_they_govern(note, negated, family):
    words, scopes = marked(note)
    for scope, expected in ((NEGATED, negated), (FAMILY, family)):
        assert "".join(w for w, s in zip(words, scopes, strict=True) if s == scope and w in "xyz") == expected


WORDS = ["no", "change", "x", "was", "ruled", "out", "for", "mother", "in", "his", ",", ".", "has"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), min_size=1, max_size=4))
def test_no_cue_or_scope_crosses_into_another_note(notes):
    assert marked(*notes)[1].tolist() == [scope for note in notes for scope in marked(note)[1]]


@pytest.mark.parametrize("device", DEVICES)
def test_a_marked_word_is_another_word_with_a_scaled_and_shifted_vector(device, monkeypatch):
    monkeypatch.setattr(packing, "CPU_CHUNK_TOKENS", 101)
    monkeypatch.setattr(ngrams, "STORED_TOKENS", 101)
    model, plain = make_model(13, device, mark_scopes=True, scope_cues=CUES), make_model(13, device, vocab_size=90)
    scopes, words = model.extractor.scopes, model.extractor.embeddings.weight
    with torch.no_grad():
        scopes.scale.normal_(), scopes.shift.normal_()
    table = torch.cat([words, *(words * scopes.scale[:, None] + scopes.shift[:, None])])
    weights = {name: value for name, value in model.state_dict().items() if "scopes" not in name}
    plain.load_state_dict(weights | {"extractor.embeddings.weight": table})

    batch = make_batch(model, [1, 300, 40])
    ids = batch["input_ids"].cpu().numpy()
    marks = np.zeros_like(ids)
    marks[ids > 0] = scopes.find(ids[ids > 0], (ids > 0).sum(axis=1))
    assert {NEGATED, FAMILY} < set(marks.ravel())
    expected = plain(**batch | {"input_ids": batch["input_ids"] + 30 * torch.from_numpy(marks).to(device)})
    (d_table,) = torch.autograd.grad(expected.loss, plain.extractor.embeddings.weight)
    parameters = [words, scopes.scale, scopes.shift]
    found = torch.autograd.grad(model(**batch).loss, parameters)
    torch.testing.assert_close(found, torch.autograd.grad(table, parameters, d_table), atol=1e-5, rtol=1e-3)
    with torch.no_grad():
        torch.testing.assert_close(model.eval()(**batch).problem_logits, expected.problem_logits, atol=1e-4, rtol=1e-3)


def test_an_id_beyond_the_vocabulary_does_not_pass_for_a_marked_word():
    with pytest.raises(ValueError, match="own tokenizer"):
        make_model(mark_scopes=True, scope_cues=CUES)(torch.tensor([[7, 31]]))


def test_an_unknown_role_is_refused():
    with pytest.raises(ValueError, match="negates_next"):
        DynPLConfig(scope_cues={"denies": ["4"]})
