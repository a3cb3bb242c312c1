"""The words that a problem's score rests on, where an encoder reads tokens that may be parts of words."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import torch

from .evidence import Weigher
from .packing import PackedNotes
from .span_choice import CANDIDATES_PER_SPAN, PHRASE_WORDS, WEAKEST_SHARE, Span, choose_spans


def strongest_tokens(weigh: Weigher, notes: PackedNotes, limit: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each note, enough tokens for `limit` phrases: their places and scores, both (its problems, tokens)."""
    count = CANDIDATES_PER_SPAN * PHRASE_WORDS * limit
    scores = [weigh.queries.new_empty(len(listed), 0) for listed in weigh.problems]
    places = [found.long() for found in scores]
    for part in weigh.extractor.read(notes) if limit else ():
        tokens = torch.from_numpy(part.places).to(part.features.device)
        windows = zip(part.notes.tolist(), part.features.split(part.sizes), tokens.split(part.sizes), strict=True)
        for note, window, where in windows:
            pool = torch.cat([scores[note], weigh(note, window)], dim=1)
            scores[note], chosen = pool.topk(min(count, pool.shape[1]))
            places[note] = torch.cat([places[note], where.expand(len(pool), -1)], dim=1).gather(1, chosen)
    return [(where.cpu().numpy(), weigh.shares(note, scores[note].cpu().numpy())) for note, where in enumerate(places)]


def _joins(character: str) -> bool:
    """Whether it is part of a longer word. Chinese and Japanese put no spaces between theirs."""
    return unicodedata.category(character)[0] in "LMN" and unicodedata.east_asian_width(character) != "W"


def whole_word(text: str, start: int, end: int) -> tuple[int, int]:
    """A token's span without the white space that it may hold, widened to the word that it is part of.

    >>> whole_word("no pneumonia.", 2, 6), whole_word("no pneumonia.", 12, 13)
    ((3, 12), (12, 13))
    """
    start = end - len(text[start:end].lstrip())
    end = start + len(text[start:end].rstrip())
    while 0 < start < end and _joins(text[start]) and _joins(text[start - 1]):
        start -= 1
    while start < end < len(text) and _joins(text[end - 1]) and _joins(text[end]):
        end += 1
    return start, end


def choose_phrases(text: str, tokens: Iterable[tuple[tuple[int, int], float]], limit: int) -> list[Span]:
    """From tokens' offsets and weights, strongest first: up to `limit` spans of characters.

    Attended words that stand side by side make a phrase, whose weight is that of its strongest token.
    """
    words: dict[tuple[int, int], float] = {}
    for offsets, weight in tokens:
        if weight == 0 or weight < WEAKEST_SHARE * next(iter(words.values()), 0):
            break
        start, end = whole_word(text, *offsets)
        if start < end:
            words.setdefault((start, end), weight)
    runs: list[list[tuple[int, int]]] = []
    for word in sorted(words):
        if not runs or text[runs[-1][-1][1] : word[0]] not in ("", " "):
            runs.append([])
        runs[-1].append(word)
    phrases = [run[at : at + PHRASE_WORDS] for run in runs for at in range(max(len(run) - PHRASE_WORDS, 0) + 1)]
    phrases.sort(key=lambda phrase: sorted((words[word] for word in phrase), reverse=True), reverse=True)
    spans = [(phrase[0][0], phrase[-1][1] - 1, max(words[word] for word in phrase)) for phrase in phrases]
    return choose_spans(((text[span[0] : span[1] + 1].lower(), span) for span in spans), limit)
