"""Which words stand in the scope of a negation or of a relative's mention, found from token ids.

An n-gram cannot see from "no history of" to the third condition after it. So cue phrases mark the words that they
govern, in the manner of NegEx and ConText, and training decides what a mark does to a word's vector.
"""

import numpy as np
import torch
from torch import nn

PLAIN, NEGATED, FAMILY = range(3)
# A cue opens a scope, and ends any other. For each kind that looks ahead: its scope, and the cues that it runs past.
# A `pause` is a comma, which a list has and a negated verb has not. A `clause` is the "has" of "mother has".
_FORWARDS = {
    "family_next": (FAMILY, ("pause", "clause")),
    "negates_next": (NEGATED, ("pause",)),
    "negates_verb": (NEGATED, ()),
}
_BACKWARDS = {"family_previous": FAMILY, "negates_previous": NEGATED}
ROLES = (*_FORWARDS, *_BACKWARDS, "stop", "clause", "pause")
# Notes leave out full stops, so a scope must also end by itself.
TOKENS_AHEAD, TOKENS_BEHIND = 12, 5
# A marked word starts faint. Few notes deny any one problem, and a small dataset would not teach it.
STARTING_SCALE = 0.3


class ScopeFinder:
    """`cues` has, for some of `ROLES`, phrases as token ids joined by spaces."""

    def __init__(self, cues: dict[str, list[str]]) -> None:
        phrases = {
            tuple(map(int, phrase.split())): ROLES.index(role) for role, listed in cues.items() for phrase in listed
        }
        words = sorted({word for phrase in phrases for word in phrase})
        # A trie, as a table from a state and a word's column to the next state. 0 is a dead end, and any other word.
        self.columns = np.zeros(max(words, default=0) + 2, np.int16)
        self.columns[words] = np.arange(1, len(words) + 1)
        prefixes = sorted({phrase[:size] for phrase in phrases for size in range(len(phrase) + 1)} | {()})
        states = {prefix: state for state, prefix in enumerate(prefixes, start=1)}
        self.steps = np.zeros((len(states) + 1, len(words) + 1), np.int32)
        for prefix in prefixes[1:]:
            self.steps[states[prefix[:-1]], self.columns[prefix[-1]]] = states[prefix]
        self.roles = np.array([-1, *(phrases.get(prefix, -1) for prefix in prefixes)])
        self.opens = self.steps[1, self.columns] > 0

    def _cues(self, ids: np.ndarray, note_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cues' starts, ends and roles. Of cues that overlap, the first counts, at its longest."""
        starts = np.flatnonzero(self.opens.take(ids, mode="clip"))
        limits = note_ends[note_ends.searchsorted(starts, "right")]
        ends, roles = starts.copy(), np.full(len(starts), -1)
        alive, states, size = np.arange(len(starts)), np.ones(len(starts), np.int32), 0
        while len(alive):
            states = self.steps[states, self.columns.take(ids[starts[alive] + size], mode="clip")]
            size += 1
            whole = self.roles[states] >= 0
            ends[alive[whole]], roles[alive[whole]] = starts[alive[whole]] + size, self.roles[states[whole]]
            going = (states > 0) & (starts[alive] + size < limits[alive])
            alive, states = alive[going], states[going]
        kept = (roles >= 0) & (starts >= np.maximum.accumulate(np.r_[0, ends])[:-1])
        return starts[kept], ends[kept], roles[kept]

    def __call__(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Each token's scope, for notes that lie end to end."""
        note_ends, scopes = np.cumsum(lengths), np.zeros(len(ids), np.int8)
        starts, ends, roles = self._cues(ids, note_ends)
        notes = note_ends.searchsorted(starts, "right")

        def mark(scope: int, firsts: np.ndarray, stops: np.ndarray) -> None:
            places = firsts[:, None] + np.arange(max(TOKENS_AHEAD, TOKENS_BEHIND))
            scopes[places[places < stops[:, None]]] = scope

        behind = np.maximum.reduce([np.r_[0, ends][:-1], starts - TOKENS_BEHIND, (note_ends - lengths)[notes]])
        ahead = np.minimum(ends + TOKENS_AHEAD, note_ends[notes])
        for role, (scope, passed) in _FORWARDS.items():
            is_barrier, opening = np.array([name not in passed for name in ROLES]), roles == ROLES.index(role)
            barriers = np.append(starts[is_barrier[roles]], len(ids))
            mark(scope, ends[opening], np.minimum(ahead[opening], barriers[barriers.searchsorted(ends[opening])]))
        for role, scope in _BACKWARDS.items():
            closing = roles == ROLES.index(role)
            mark(scope, behind[closing], starts[closing])
        return scopes


class Scopes(nn.Module):
    """A marked word's vector is scaled and shifted, alike for every word, so one problem's lesson serves them all.

    A mark travels in the token's id, as a multiple of the vocabulary's size. So equal ids still mean equal n-grams.
    """

    def __init__(self, cues: dict[str, list[str]], width: int) -> None:
        super().__init__()
        self.find = ScopeFinder(cues)
        self.scale = nn.Parameter(torch.empty(FAMILY, width))
        self.shift = nn.Parameter(torch.empty(FAMILY, width))

    def mark(self, token_ids: torch.Tensor, lengths: np.ndarray, vocab_size: int) -> torch.Tensor:
        ids = token_ids.cpu().numpy()
        if ids.max(initial=0) >= vocab_size:  # It would pass for a marked word.
            raise ValueError(f"The token id {ids.max()} is not among the model's {vocab_size}. Use its own tokenizer.")
        return token_ids.add(torch.from_numpy(self.find(ids, lengths)).to(token_ids.device), alpha=vocab_size)

    def forward(self, embeddings: nn.Embedding, marked_ids: torch.Tensor) -> torch.Tensor:
        words = len(embeddings.weight)
        places = (marked_ids >= words).nonzero()[:, 0]
        rows, plain = marked_ids[places] // words - 1, marked_ids[places] % words
        vectors = embeddings(marked_ids.index_put((places,), plain))
        scale, shift = (weight.index_select(0, rows) for weight in (self.scale, self.shift))
        return vectors.index_copy_(0, places, torch.addcmul(shift, scale, vectors[places]))
