"""Attention times input gradient (AttInGrad, Edin et al. 2024), which the pipeline's methods are compared with.

It is written plainly, with a backward pass for each problem. An n-gram scores its attention times the L2 norm of its
words' vectors times their gradients, and phrases are then chosen as the pipeline chooses them.
"""

import numpy as np
import torch

from hf_dynpl.models.label_attention import LN2
from hf_dynpl.models.packing import PackedNotes
from hf_dynpl.models.pipeline_words import quote
from hf_dynpl.models.span_choice import choose_ngrams
from hf_dynpl.models.word_encoding import encode_notes


def _features(extractor, ids):
    """A note's n-gram features, and for each chunk the word vectors that they come from."""
    vectors, lookup = [], extractor.word_vectors

    def watched(token_ids):
        vectors.append(lookup(token_ids).detach().requires_grad_())
        return vectors[-1]

    extractor.word_vectors = watched
    try:
        notes = PackedNotes(torch.tensor(ids, device=extractor.queries.weight.device), np.array([len(ids)]))
        features = [extractor.ngram_features(chunk, torch.float32) for chunk in extractor.chunks(notes)]
    finally:
        del extractor.word_vectors
    return torch.cat(features), vectors


def _token_squares(score, vectors, reach):
    """For each token and `reach` more, the squared norm of vector times gradient. Chunks overlap by `reach`."""
    parts = [
        v.detach() * g for v, g in zip(vectors, torch.autograd.grad(score, vectors, retain_graph=True), strict=True)
    ]
    joined = parts[0]
    for part in parts[1:]:
        part[:reach] += joined[len(joined) - reach :]
        joined = torch.cat([joined[: len(joined) - reach], part])
    return joined.square().sum(1)


def gradient_evidence(pipe, text, problems, limit=2):
    """One note's `problems`, with this method's evidence in place of their own."""
    if not problems:
        return []
    config, extractor = pipe.model.config, pipe.model.extractor
    [note] = encode_notes(pipe.tokenizer, [text], offsets=True)
    ids = tuple(note.token_ids[-(config.max_tokens or 0) :].tolist())
    features, vectors = _features(extractor, ids)
    firsts, lengths = np.repeat(np.arange(len(ids)), len(config.kernel_sizes)), np.tile(config.kernel_sizes, len(ids))
    lengths, skipped, found = np.minimum(lengths, len(ids) - firsts), len(note.token_ids) - len(ids), []
    sharpness = extractor.sharpness(np.array([len(ids)])).item()
    for problem in problems:
        index = config.problem_codes.index(problem["code"])
        attention = (features @ extractor.scaled_queries()[index] * LN2 * sharpness).softmax(0)
        squares = _token_squares(attention @ features @ extractor.readouts.weight[index], vectors, extractor.reach)
        sums = np.r_[0, squares.double().cumsum(0).cpu().numpy()]
        scores = attention.detach().cpu().numpy() * np.sqrt(sums[firsts + lengths] - sums[firsts])
        best = np.argsort(-scores, kind="stable")[:1000]
        candidates = zip(
            (scores[best] / scores.sum()).tolist(), firsts[best].tolist(), lengths[best].tolist(), strict=True
        )
        phrases = []
        for first, last, score in choose_ngrams(list(candidates), ids, limit, join=True):
            (start, _), (_, end) = note.offsets([skipped + first, skipped + last])
            phrases.append(quote(text, start, end, score))
        found.append(problem | {"evidence": phrases})
    return found
