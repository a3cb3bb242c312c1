"""Generated notes: words drawn independently by Zipf's law, with a phrase planted for each of a note's problems."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

import numpy as np
from scipy.special import ndtri

WORDS, FULL_LENGTH = 60_000, 8_000


@dataclass(frozen=True)
class Kind:
    """Lengths are log-normal, in tokens, and cut at `FULL_LENGTH`."""

    median: int
    sigma: float
    problems: int
    codes_a_note: int
    batch: int


# Like the DynPL paper's narratives, of which a quarter are full length, and like VAERS's reports.
KINDS = {"long": Kind(3600, 1.15, 560, 24, 8), "short": Kind(50, 0.9, 249, 4, 32)}


def zipf_notes(rng, lengths):
    """Token ids from 1, the lowest the commonest."""
    weights = np.arange(1, WORDS) ** -1.05
    return np.split(1 + rng.choice(WORDS - 1, size=sum(lengths), p=weights / weights.sum()), np.cumsum(lengths)[:-1])


def note_lengths(rng, kind, count):
    """Evenly spaced quantiles, shuffled: a short run then has the workload's true mean length."""
    lengths = kind.median * np.exp(kind.sigma * ndtri((np.arange(count) + 0.5) / count))
    return rng.permutation(lengths.clip(1, FULL_LENGTH).astype(int))


@cache
def _spellings():
    """A word for each id, the commonest the shortest. Some are what the paper's cleaning has rules for."""
    syllables = [consonant + vowel for consonant in "bdfgklmprstv" for vowel in "aeiou"]
    words = ["".join(parts) for size in (1, 2, 3) for parts in islice(product(syllables, repeat=size), WORDS)]
    words[1:3], words[20:24] = ".,", ["no", "12", "98.6", "Pt"]
    words[200:204] = "[**2101-3-4**]", "[**Name (NI) 12**]", "don't", "-----"
    return np.array(words[:WORDS], dtype=object)


def generate(kind, split, count):
    """Rows for `hf-dynpl build table`. Notes take the problems in turn, so that a few of them cover all."""
    rng, words = np.random.default_rng([kind.median, *split.encode()]), _spellings()
    order = np.concatenate(
        [rng.permutation(kind.problems) for _ in range(count * kind.codes_a_note // kind.problems + 1)]
    )
    for row, ids in enumerate(zipf_notes(rng, note_lengths(rng, kind, count))):
        own = np.unique(order[row * kind.codes_a_note :][: kind.codes_a_note])
        phrases = words[1000 + own] + " " + words[2000 + own]
        text = " ".join(np.insert(words[ids], rng.integers(len(ids), size=len(own)), phrases))
        codes = [f"p{problem}" for problem in own]
        yield {"id": f"{split}-{row}", "split": split, "text": text, "codes": codes, "died": int(row % 3 == 0)}


def write_rows(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
