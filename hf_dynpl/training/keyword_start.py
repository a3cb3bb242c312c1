"""Starting each problem's attention on the words that go with it in the training notes.

In a note of thousands of words, uniform attention gives a problem's few phrases almost no gradient, and a head can
spend most of a short run before it finds them.
"""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.modeling_dynpl import DynPLModel
from hf_dynpl.models.packing import PackedNotes
from hf_dynpl.models.windowed_encoder import run_starts

KEYWORDS = 3
# One keyword gets about this share of the attention in a note of the mean length. So in short notes the start is
# faint: they need no help, and a strong one keeps a head from finding a problem's other phrases.
KEYWORD_SHARE = 0.01
SAMPLED_NOTES, SAMPLED_TOKENS = 256, 256
CONTEXT_TOKENS = 32


def find_keywords(model: DynPLModel, train: Examples) -> tuple[np.ndarray, np.ndarray]:
    """For each problem, the ids of the words that a note's having correlates with it most, and those correlations."""

    def presence(rows: list[np.ndarray], columns: int) -> sparse.csr_array:
        starts = np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(starts[-1], np.float32), np.concatenate(rows), starts), (len(rows), columns))

    collate = DynPLCollator(None, model.config)
    words = presence([np.unique(ids) for ids in train.tokens], model.config.vocab_size)
    problems = [np.flatnonzero(collate.problem_labels(codes) == 1) for codes in train.columns["codes"]]
    labels = presence(problems, len(model.config.problem_codes))
    word_rates, together = words.mean(axis=0), (labels.T @ words).tocsr()
    ids, correlations = [], []
    for problem, rate in enumerate(labels.mean(axis=0)):
        covariance = together[[problem]].toarray()[0] / len(train) - rate * word_rates
        correlation = covariance / np.sqrt((rate * (1 - rate) * word_rates * (1 - word_rates)).clip(min=1e-12))
        ids.append(np.argsort(-correlation, kind="stable")[:KEYWORDS])
        correlations.append(correlation[ids[-1]].clip(min=0))
    return np.array(ids), np.array(correlations)


def _in_context(words: np.ndarray, train: Examples) -> tuple[list[np.ndarray], np.ndarray]:
    """A passage around each word's first use, and where the words stand when the passages lie end to end."""
    found = {word: (np.array([word]), 0) for word in words.tolist()}
    wanted = np.unique(words)
    for ids in train.tokens:
        met = np.isin(wanted, ids)
        for word in wanted[met].tolist():
            place = int((ids == word).argmax())
            found[word] = ids[max(place - CONTEXT_TOKENS, 0) : place + CONTEXT_TOKENS], min(place, CONTEXT_TOKENS)
        if not len(wanted := wanted[~met]):
            break
    passages, places = zip(*(found[word] for word in words.tolist()), strict=True)
    return list(passages), run_starts(np.array([len(ids) for ids in passages])) + places


@torch.no_grad()
def start_on_keywords(model: DynPLModel, train: Examples) -> None:
    """Point each query and readout along the direction that best tells its keywords from other n-grams."""
    extractor: Any = model.eval().extractor
    token_rows = len(extractor.convolutions) if model.encoder is None else 1

    def features(notes: list[np.ndarray]) -> torch.Tensor:
        packed = PackedNotes(torch.from_numpy(np.concatenate(notes)).long(), np.array([len(ids) for ids in notes]))
        if model.encoder is not None:
            return extractor.token_features(packed)
        return torch.cat([extractor.ngram_features(chunk, torch.float32) for chunk in extractor.chunks(packed)])

    longest = np.argsort(-train.lengths.clip(max=SAMPLED_TOKENS), kind="stable")[:SAMPLED_NOTES]
    usual = features([train.tokens[row][:SAMPLED_TOKENS] for row in longest])
    mean, spread = usual.mean(0), usual.T.cov(correction=0)
    ids, correlation = find_keywords(model, train)
    if model.encoder is None:  # Each keyword alone, through the first convolution.
        keywords = features(list(ids.reshape(-1, 1)))[::token_rows]
    else:  # To an encoder, a word alone is not the word that it meets in notes.
        passages, places = _in_context(ids.ravel(), train)
        keywords = features(passages)[places]
    keywords = keywords.view(*ids.shape, -1) - mean
    shares = F.normalize(torch.from_numpy(correlation).float() ** 4, p=1, dim=1)
    targets = (shares[:, :, None] * keywords).sum(1)
    ridge = (0.1 * spread.diag().mean() + 1e-6) * torch.eye(len(spread))
    directions = torch.linalg.solve(spread + ridge, targets.T).T
    directions /= (directions * keywords[:, 0]).sum(1, keepdim=True).clamp(min=len(spread) / 4)
    logit = math.log1p(KEYWORD_SHARE * train.lengths.mean() * token_rows)
    extractor.queries.weight.copy_(directions * logit * math.sqrt(len(spread)))
    extractor.readouts.weight.copy_(directions * logit / 2)
    extractor.readouts.bias.sub_(extractor.readouts.weight @ mean)
