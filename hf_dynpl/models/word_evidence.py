"""The words that a problem's attention rests on, where an encoder reads tokens that may be parts of words."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import torch

from .encoder_extractor import EncoderExtractor
from .evidence import CANDIDATES_PER_SPAN, WEAKEST_SHARE, Span, choose_spans
from .packing import PackedNotes

PHRASE_WORDS = 3


def strongest_tokens(
    extractor: EncoderExtractor, notes: PackedNotes, log_mass: torch.Tensor, problems: list[list[int]], limit: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each note, enough tokens for `limit` phrases: their places and attention weights, (its problems, tokens)."""
    queries, count = extractor.scaled_queries(), CANDIDATES_PER_SPAN * PHRASE_WORDS * limit
    logits = [queries.new_empty(len(listed), 0) for listed in problems]
    places = [found.long() for found in logits]
    for part in extractor.read(notes) if limit else ():
        features, tokens = part.features.to(queries.dtype), torch.from_numpy(part.places).to(queries.device)
        windows = zip(part.notes.tolist(), features.split(part.sizes), tokens.split(part.sizes), strict=True)
        for note, window, where in windows:
            with torch.autocast(queries.device.type, enabled=False):
                pool = torch.cat([logits[note], queries[problems[note]] @ window.T], dim=1)
            logits[note], chosen = pool.topk(min(count, pool.shape[1]))
            places[note] = torch.cat([places[note], where.expand(len(pool), -1)], dim=1).gather(1, chosen)
    weights = ((logits[note] - log_mass[note, listed, None]).exp2() for note, listed in enumerate(problems))
    return [
        (where.cpu().numpy(), found.clamp(max=1).cpu().numpy()) for where, found in zip(places, weights, strict=True)
    ]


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
        if weight < WEAKEST_SHARE * next(iter(words.values()), 0):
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
