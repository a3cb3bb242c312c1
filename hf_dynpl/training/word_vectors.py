"""Word vectors by word2vec."""

import os
from collections.abc import Iterator
from typing import Literal

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from tqdm.auto import tqdm

from hf_dynpl.evaluation.examples import Tokens

# Several threads give other vectors on each run. They are used only where one would take many minutes.
REPEATABLE_TOKENS = 100_000_000
# A few passes over a small corpus leave all vectors nearly alike, so it is read again, up to a number of words.
MOST_EPOCHS = 50
CBOW_EPOCHS, CBOW_WORDS_READ = 5, 15_000_000
SKIP_GRAM_WORDS_PER_VECTOR = 4500
# With a wide window and few frequent words, a problem's rare wordings lie closer together than by the paper's CBOW.
SKIP_GRAM = {"sg": 1, "window": 8, "sample": 3e-5, "alpha": 0.05}
_COUNTING_TOKENS = 1 << 24


def train_word_vectors(
    corpus: list[Tokens], vocab_size: int, size: int, seed: int, method: Literal["cbow", "skip-gram"]
) -> np.ndarray:
    """(vocab_size, size) vectors. Id 0, the padding, is zero; id 1, the unknown word, stays random."""
    counts = np.zeros(vocab_size, dtype=np.int64)
    for tokens in corpus:
        for start in range(0, len(tokens.ids), _COUNTING_TOKENS):
            counts += np.bincount(tokens.ids[start : start + _COUNTING_TOKENS], minlength=vocab_size)
    counts[:2] = 0
    total, keys = int(counts.sum()), np.arange(vocab_size).astype(str).astype(object)
    if method == "cbow":
        fewest_epochs, fewest_words, settings = CBOW_EPOCHS, CBOW_WORDS_READ, {}
    else:
        fewest_epochs, fewest_words, settings = 1, SKIP_GRAM_WORDS_PER_VECTOR * vocab_size, SKIP_GRAM
    epochs = int(np.clip(fewest_words // max(total, 1), fewest_epochs, MOST_EPOCHS))
    progress = tqdm(total=epochs * sum(map(len, corpus)), desc="Word vectors", unit=" notes", leave=False, delay=1)

    class Sentences:
        def __iter__(self) -> Iterator[list[str]]:
            for ids in (ids for tokens in corpus for ids in tokens):
                progress.update()
                for start in range(0, len(ids), MAX_WORDS_IN_BATCH):  # gensim ignores the rest of a longer one.
                    yield keys[ids[start : start + MAX_WORDS_IN_BATCH]].tolist()

    workers = 1 if total <= REPEATABLE_TOKENS else min(os.cpu_count() or 1, 8)
    model = Word2Vec(vector_size=size, min_count=1, workers=workers, seed=seed, **settings)
    seen = np.flatnonzero(counts)
    model.build_vocab_from_freq({keys[index]: int(counts[index]) for index in seen})
    with progress:
        model.train(Sentences(), total_words=sum(len(tokens.ids) for tokens in corpus), epochs=epochs)

    if model.sg:  # With its context vector added, a word also lies near the words that it goes with.
        model.wv.vectors += model.syn1neg
    learned = model.wv[keys[seen].tolist()]
    vectors = np.random.default_rng(seed).normal(0, learned.std(), (vocab_size, size)).astype(np.float32)
    vectors[seen], vectors[0] = learned, 0
    return vectors
