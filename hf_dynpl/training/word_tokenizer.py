"""The word-level tokenizer, which holds the DynPL paper's text cleaning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from hf_dynpl.evaluation.examples import iter_texts, iter_token_ids
from hf_dynpl.models.pipeline_base import text_batches
from hf_dynpl.models.word_encoding import BLANK_START, LINE_START, split_words

SPECIAL_WORDS = PAD, UNKNOWN = "[PAD]", "[UNK]"
# A tokenizer that has this word gives it before each line that starts with a capital: most often an item of a list.
NEW_LINE = "\N{SYMBOL FOR NEWLINE}"

# What marks each kind of de-identification tag, tried in this order.
_TAGS = {
    "date": r"date|month|year|holiday|(?<=\*)[\s\x00]*\d+[-/]\d|(?<=\*)\d{4}(?=\*)",
    "phone": r"phone|pager|fax",
    "location": r"hospital|location|address|state|country|university|company",
    "name": r"name",
    "other": r"",
}
_TAG_TEXT = r"[^\[\]]"
# A replacement takes the offsets of the last character that it replaces. So each rule leaves a token's first and
# last characters in their own places (a tag keeps its brackets), and every token's offsets are exact.
_REPLACEMENTS = [
    *((rf"(?<=\[)\*\*(?={_TAG_TEXT}*?(?:{hint})){_TAG_TEXT}{{0,200}}\*\*(?=\])", kind) for kind, hint in _TAGS.items()),
    (r"(?<=\bw)o(?=n['’]t\b)", "ill"),  # noqa: RUF001
    (r"(?<=\bca)n(?=['’]t\b)", "nn"),  # noqa: RUF001
    (r"n(?=['’]t\b)", " n"),  # noqa: RUF001
    (r"(?<= n)['’](?=t\b)", "o"),  # noqa: RUF001
    (r"\d", "n"),
]
_LINE_RULES = [(BLANK_START, " "), (LINE_START, NEW_LINE)]
_TOKEN = "|".join(
    [
        r"[\p{L}\p{M}\p{N}]+",
        rf"\[(?:{'|'.join(_TAGS)})\]",
        r"(?<![-=_*])[-=_*](?![-=_*])",  # Runs of these are rulers, and are dropped.
        r"[^\s\p{C}=_*-]",
    ]
)


def _backend(words: Iterable[str]) -> Tokenizer:
    vocabulary = {word: i for i, word in enumerate([*SPECIAL_WORDS, *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, UNKNOWN))
    lines, replacements = (
        [normalizers.Replace(Regex(pattern), text) for pattern, text in rules]
        for rules in (_LINE_RULES if NEW_LINE in vocabulary else [], _REPLACEMENTS)
    )
    # Decomposing, unlike composing, keeps an accent inside its letter's offsets.
    tokenizer.normalizer = normalizers.Sequence([*lines, normalizers.NFKD(), normalizers.Lowercase(), *replacements])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    return tokenizer


def word_tokenizer(words: Iterable[str], max_tokens: int | None = None) -> PreTrainedTokenizerFast:
    """A tokenizer for these words. Asked to truncate, it keeps a note's last `max_tokens`."""
    return PreTrainedTokenizerFast(
        tokenizer_object=_backend(words),
        pad_token=PAD,
        unk_token=UNKNOWN,
        truncation_side="left",
        model_max_length=max_tokens,
        split_special_tokens=True,
        model_input_names=["input_ids", "attention_mask"],
    )


def learn_vocabulary(train: Any, min_patients: int) -> list[str]:
    """The words that at least `min_patients` training patients' notes hold, the most widespread first.

    The vocabulary ships with the model, so a word that could point to one patient must not be in it.
    """
    counter = _backend([])
    trainer = trainers.WordLevelTrainer(vocab_size=2**31, show_progress=False)
    distinct = (
        {word for text in batch for word in split_words(text)} for batch in text_batches(iter_texts(train), 1024)
    )
    counter.train_from_iterator(map(list, distinct), trainer)
    candidates = sorted(counter.get_vocab())

    # For each word, the first few patients who use it, and then only a count of its notes.
    patients = np.unique(np.array(train["patient_id"][:]), return_inverse=True)[1]
    seen = np.full((len(candidates) + 2, min_patients), -1)
    users, notes = np.zeros((2, len(seen)), dtype=np.int64)
    token_ids = iter_token_ids(word_tokenizer(candidates), iter_texts(train), len(train), "Counting words")
    for patient, ids in zip(patients, token_ids, strict=True):
        notes[ids] += 1
        scarce = ids[users[ids] < min_patients]
        new = scarce[(seen[scarce] != patient).all(axis=1)]
        seen[new, users[new]] = patient
        users[new] += 1

    kept = [index for index in np.argsort(-notes[2:], kind="stable") if users[index + 2] >= min_patients]
    if not kept:
        raise ValueError(
            f"No word is in the notes of {min_patients} different training patients, so there is no vocabulary. "
            "Train on more patients, or lower --min-word-patients."
        )
    return [candidates[index] for index in kept]
