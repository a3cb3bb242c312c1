"""Runs that share their preparation give the models that they would give alone."""

import stat
from collections import Counter

import pytest

from hf_dynpl.evaluation.examples import Tokens
from hf_dynpl.training import outcome_family, run
from hf_dynpl.training.shared_work import SharedWork
from hf_dynpl.training.word_tokenizer import word_tokenizer
from tests import toy


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(module, name):
        work = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, **options: counts.update([name]) or work(*args, **options))

    count(outcome_family, "learn_vocabulary")
    count(outcome_family, "train_word_vectors")
    count(run, "tokenize_split")
    return counts


def test_a_fold_is_prepared_once_and_the_model_is_the_same(toy_dataset, tmp_path, calls):
    def train(name, shared=tmp_path / "shared", **more):
        calls.clear()
        options = toy.QUICK | {"num_train_epochs": 1, "dataset": str(toy_dataset)} | more
        return run.train(shared, output_dir=str(tmp_path / name), **options)

    everything = {"learn_vocabulary": 1, "train_word_vectors": 1, "tokenize_split": 2}
    train("first", outcomes="died")
    assert calls == everything
    second = train("second")
    assert not calls
    alone = train("alone", shared=None)
    for name in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        assert (second / name).read_bytes() == (alone / name).read_bytes()
    train("seed", seed=1)
    assert calls == {"train_word_vectors": 1}
    train("fold", fold=1)
    assert calls == everything
    assert stat.S_IMODE((tmp_path / "shared").stat().st_mode) == 0o700


def test_a_hit_leaves_truncation_and_padding_off_and_other_words_miss(tmp_path):
    shared, made = SharedWork(tmp_path / "shared"), []

    def tokenize(file):
        made.append(file)
        return Tokens.collect([], file)

    for words, truncates in ((["a"], False), (["a"], True), (["b"], False)):
        backend = (tokenizer := word_tokenizer(words)).backend_tokenizer
        if truncates:
            backend.enable_truncation(3)
            backend.enable_padding()
        shared.tokens("notes", tokenizer, tokenize, tmp_path / "train.tokens")
        assert backend.truncation is None and backend.padding is None
    assert len(made) == 2
