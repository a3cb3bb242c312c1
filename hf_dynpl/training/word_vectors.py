"""Word vectors by word2vec."""

import os
from collections.abc import Iterator

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from tqdm.auto import tqdm

from hf_dynpl.evaluation.examples import Tokens

# Several threads give other vectors on each run. They are used only where one would take many minutes.
REPEATABLE_TOKENS = 100_000_000
# Five passes over a small corpus leave all vectors nearly alike.
MOST_EPOCHS, FEWEST_WORDS_READ = 50, 15_000_000
_COUNTING_TOKENS = 1 << 24


def train_word_vectors(
    corpus: list[Tokens], vocab_size: int, size: int, seed: int, fewest_epochs: int = 5
) -> np.ndarray:
    """(vocab_size, size) CBOW vectors. Id 0, the padding, is zero; id 1, the unknown word, stays random."""
    counts = np.zeros(vocab_size, dtype=np.int64)
    for tokens in corpus:
        for start in range(0, len(tokens.ids), _COUNTING_TOKENS):
            counts += np.bincount(tokens.ids[start : start + _COUNTING_TOKENS], minlength=vocab_size)
    counts[:2] = 0
    total, keys = int(counts.sum()), np.arange(vocab_size).astype(str).astype(object)
    epochs = int(np.clip(FEWEST_WORDS_READ // max(total, 1), fewest_epochs, MOST_EPOCHS))
    progress = tqdm(total=epochs * sum(map(len, corpus)), desc="Word vectors", unit=" notes", leave=False, delay=1)

    class Sentences:
        def __iter__(self) -> Iterator[list[str]]:
            for ids in (ids for tokens in corpus for ids in tokens):
                progress.update()
                for start in range(0, len(ids), MAX_WORDS_IN_BATCH):  # gensim ignores the rest of a longer one.
                    yield keys[ids[start : start + MAX_WORDS_IN_BATCH]].tolist()

    workers = 1 if total <= REPEATABLE_TOKENS else min(os.cpu_count() or 1, 8)
    model = Word2Vec(vector_size=size, sg=0, min_count=1, workers=workers, seed=seed)
    seen = np.flatnonzero(counts)
    model.build_vocab_from_freq({keys[index]: int(counts[index]) for index in seen})
    with progress:
        model.train(Sentences(), total_words=sum(len(tokens.ids) for tokens in corpus), epochs=epochs)

    learned = model.wv[keys[seen].tolist()]
    vectors = np.random.default_rng(seed).normal(0, learned.std(), (vocab_size, size)).astype(np.float32)
    vectors[seen], vectors[0] = learned, 0
    return vectors
