"""The n-grams that a problem's score rests on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .ops import compute_dtype
from .packing import PackedNotes
from .span_choice import CANDIDATES_PER_SPAN, Span, choose_ngrams


@dataclass
class Weigher:
    """Scores features as evidence for each note's `problems`: by attention or, given `average`, by contribution.

    A problem's logit is the mean of its features' readouts, weighted by attention. So its excess over the `average`
    patient's is exactly the sum of each weight times that readout's excess, which is the feature's contribution.
    What `context` heads add to a note's logits, (notes, problems), counts as part of every readout.
    Once a whole note is weighed, `shares` divides scores by the sum of its positive ones.
    """

    extractor: Any
    log_mass: torch.Tensor
    problems: list[list[int]]
    average: torch.Tensor | None = None
    context: torch.Tensor | None = None
    sharpness: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.queries = self.extractor.scaled_queries()
        if self.average is not None:
            readouts = self.extractor.readouts
            offsets = readouts.bias - self.average + (0 if self.context is None else self.context)
            self.readouts, self.offsets = readouts.weight.to(self.queries), offsets.expand_as(self.log_mass)
        self.totals: list[Any] = [0] * len(self.problems)

    def __call__(self, note: int, features: torch.Tensor, counts: torch.Tensor | None = None) -> torch.Tensor:
        """(the note's problems, features), with 0 for what argues against one. `counts` are the features' repeats."""
        listed = torch.tensor(self.problems[note], dtype=torch.long, device=features.device)
        features = features.to(self.queries.dtype).T
        with torch.autocast(features.device.type, enabled=False):
            queries = self.queries[listed] * (1.0 if self.sharpness is None else self.sharpness[note].item())
            logits = (queries @ features).sub_(self.log_mass[note, listed, None])
            # Numbers too small to be normal are slow.
            weights = logits.clamp_(-100, 0).exp2_()
            if self.average is None:
                return weights
            scores = weights.mul_((self.readouts[listed] @ features).add_(self.offsets[note, listed, None]).relu_())
            self.totals[note] += scores.sum(1) if counts is None else scores @ counts.to(scores)
            return scores

    def shares(self, note: int, scores: np.ndarray) -> np.ndarray:
        if self.average is None or not scores.size:
            return scores
        return (scores / self.totals[note].cpu().numpy().clip(min=1e-37)[:, None]).clip(max=1)


def find_evidence(weigh: Weigher, notes: PackedNotes, limit: int) -> list[list[list[Span]]]:
    """For each note and each of its problems, up to `limit` spans, strongest first.

    Spans do not overlap, and a phrase that the note repeats is given once, where it first stands.
    """
    extractor, problems = weigh.extractor, weigh.problems
    widths = np.array(extractor.config.kernel_sizes)
    found: list[list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = [[] for _ in problems]
    for chunk in extractor.chunks(notes) if limit else ():
        features, rows, counts, sizes = extractor.distinct_ngrams(chunk, compute_dtype(extractor.queries.weight))
        tokens, kinds = np.divmod(rows, len(widths))
        remaining = chunk.remaining[tokens]
        lengths = np.minimum(widths[kinds], remaining)
        start, repeats = 0, torch.from_numpy(counts).split(sizes)
        for note, piece, repeated in zip(chunk.notes.tolist(), features.split(sizes), repeats, strict=True):
            best = weigh(note, piece, repeated).topk(min(len(piece), CANDIDATES_PER_SPAN * limit))
            chosen = best.indices.cpu().numpy() + start
            found[note].append((best.values.cpu().numpy(), notes.lengths[note] - remaining[chosen], lengths[chosen]))
            start += len(piece)

    token_ids = np.split(notes.token_ids.cpu().numpy(), np.cumsum(notes.lengths)[:-1])
    evidence: list[list[list[Span]]] = []
    for note, pieces in enumerate(found):
        if not pieces:
            evidence.append([[] for _ in problems[note]])
            continue
        scores, firsts, lengths = (np.concatenate(column, axis=1) for column in zip(*pieces, strict=True))
        lists = zip(weigh.shares(note, scores).tolist(), firsts.tolist(), lengths.tolist(), strict=True)
        ids, join = tuple(token_ids[note].tolist()), weigh.average is not None and 1 in widths
        evidence.append([choose_ngrams(list(zip(*row, strict=True)), ids, limit, join) for row in lists])
    return evidence
