"""Turns the patterns in `data/wording.yaml` into text.

Expanding a pattern is too slow to do for each of two million notes, so each paragraph and each sentence about a
condition is expanded a limited number of times, on first use, and notes are put together from those.
"""

import re
from random import Random

from dataset_builders.synth.vocabulary import Condition, read_data

KINDS = ("affirmed", "negated", "family", "indirect")
PARAGRAPH_VARIANTS = 400
SENTENCE_VARIANTS = 24
TYPO_CHANCE = 0.08  # of each paragraph

# Text, and where in it the condition is: (text, start, end, condition index, kind index).
Sentence = tuple[str, int, int, int, int]

_CHOICE = re.compile(r"\{([^{}]*)\}")
_RANGE = re.compile(r"(\d+)(\.\d+)?-([\d.]+)")
_TAG = re.compile(r"\[\*\*.*?\*\*\]")
_LONG_LINE = re.compile(r"(?=.{79})(.{30,78}) (?![^\[]*\*\*\])")  # breaks at a space that is not inside a tag
_LONG_WORD = re.compile(r"\b[a-z]{7,}\b")


class Wording:
    def __init__(self, rng: Random, blank: str | None) -> None:
        data = read_data("wording")
        self.words: dict[str, list[str]] = data["words"]
        self.paragraphs: dict[str, list[str]] = read_data("paragraphs")
        self.frames: dict[str, dict] = data["frames"]
        self._rng, self._blank = rng, blank
        self._paragraphs: dict[str, list[str | None]] = {}
        self._sentences: dict[str, dict[Condition, list[Sentence]]] = {frame: {} for frame in self.frames}

    def expand(self, pattern: str) -> str:
        """Resolve `{a|b}`, `{60-110}`, `{3.2-5.1}` and `{word_list}`, innermost first."""
        while "{" in pattern:
            pattern = _CHOICE.sub(self._choose, pattern)
        return _TAG.sub(self._blank, pattern) if self._blank else pattern

    def paragraph(self, name: str) -> str:
        """Routine text that names no condition."""
        variants = self._paragraphs.get(name) or self._paragraphs.setdefault(name, [None] * PARAGRAPH_VARIANTS)
        index = int(self._rng.random() * PARAGRAPH_VARIANTS)
        text = variants[index]
        if text is None:
            text = variants[index] = self._write_paragraph(name)
        return text

    def sentence(self, frame: str, condition: Condition) -> Sentence | None:
        """A sentence about the condition, or None if it has no phrase of the sort that the frame takes."""
        variants = self._sentences[frame].get(condition)
        if variants is None:
            variants = self._sentences[frame][condition] = self._write_sentences(self.frames[frame], condition)
        return variants[int(self._rng.random() * SENTENCE_VARIANTS)] if variants else None

    def _choose(self, match: re.Match[str]) -> str:
        body = match[1]
        options = body.split("|") if "|" in body else self.words.get(body)
        if options:
            return options[int(self._rng.random() * len(options))]
        bounds = _RANGE.fullmatch(body)
        if not bounds:
            raise KeyError(f"{{{body}}} is not a choice, a range or a word list")
        low, decimals = float(bounds[1] + (bounds[2] or "")), len(bounds[2] or ".") - 1
        return f"{self._rng.uniform(low, float(bounds[3])):.{decimals}f}"

    def _write_paragraph(self, name: str) -> str:
        rng = self._rng
        kept = [line.removeprefix("?") for line in self.paragraphs[name] if line[0] != "?" or rng.random() < 0.55]
        text = self.expand(" ".join(kept)).replace("\n ", "\n")
        # Misspellings give the vocabulary the long tail that real notes have. Labels keep theirs, for section rules.
        if ":" not in text and rng.random() < TYPO_CHANCE and (words := list(_LONG_WORD.finditer(text))):
            word = rng.choice(words)
            at = rng.randrange(word.start() + 1, word.end() - 1)
            text = text[:at] + rng.choice((text[at + 1] + text[at], text[at + 1])) + text[at + 2 :]
        return _LONG_LINE.sub("\\1\n", text)

    def _write_sentences(self, frame: dict, condition: Condition) -> list[Sentence]:
        phrases = condition.phrases.get(frame["says"], [])
        kind = KINDS.index(frame["kind"])
        sentences = []
        for number in range(SENTENCE_VARIANTS if phrases else 0):
            phrase = phrases[number % len(phrases)]
            before, after = self.expand(self._rng.choice(frame["forms"])).split("@")
            if not before and frame.get("capital") != "no":
                phrase = phrase[0].upper() + phrase[1:]
            sentences.append((before + phrase + after, len(before), len(before) + len(phrase), condition.index, kind))
        return sentences
