"""What a DynPL model does when a note is edited: its evidence deleted, or a denial added. No annotation is needed."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from hf_dynpl.evaluation.evidence import Figure, Problems, mean_figure
from hf_dynpl.evaluation.scoring import length_batches
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.word_encoding import encode_notes

BATCH_TOKENS, BATCH_ROWS = 65536, 512


@torch.no_grad()
def _probabilities(model: Any, notes: Sequence[np.ndarray]) -> np.ndarray:
    """(notes, problems), from token ids."""
    found = np.empty((len(notes), len(model.config.problem_codes)))
    for rows in length_batches(np.array([len(ids) for ids in notes]), BATCH_TOKENS, BATCH_ROWS):
        batch = pad_token_ids([notes[row] for row in rows], model.config.pad_token_id or 0)
        output = model.eval()(**{name: tensor.to(model.device) for name, tensor in batch.items()})
        found[rows] = output.problem_logits.float().sigmoid().cpu().numpy()
    return found


def _quoted_tokens(ids: np.ndarray, offsets: np.ndarray, evidence: list[dict[str, Any]]) -> np.ndarray:
    """A mask of the phrases' tokens, wherever they recur: notes are copied forward, and a phrase is quoted once."""
    quoted = np.zeros(len(ids), bool)
    for phrase in evidence:
        if len(wording := ids[(offsets[:, 0] < phrase["end"]) & (offsets[:, 1] > phrase["start"])]):
            starts = np.flatnonzero((sliding_window_view(ids, len(wording)) == wording).all(axis=1))
            quoted[starts[:, None] + np.arange(len(wording))] = True
    return quoted


def _moved_at_random(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same runs of tokens, anywhere in the note."""
    runs = np.diff(np.flatnonzero(np.diff(mask, prepend=False, append=False)))[::2]
    parts = rng.permutation(np.r_[runs, np.zeros(len(mask) - runs.sum(), int)])
    return np.repeat(parts > 0, parts.clip(min=1))


def deletion_effect(pipe: Any, texts: Sequence[str], lists: Sequence[Problems], seed: int = 0) -> dict[str, Figure]:
    """The mean fall in a listed problem's probability when tokens are deleted from its note.

    - `evidence_fall`: its evidence, and every repeat of it.
    - `random_fall`: as many spans, of the same lengths, at random places.
    - `excess_fall`: the first less the second, with a paired interval.
    """
    if len(texts) != len(lists):
        raise ValueError(f"Expected a list of problems for each of {len(texts)} notes, but got {len(lists)}.")
    config, rng = pipe.model.config, np.random.default_rng(seed)
    cases: dict[str, list] = {"evidence_fall": [], "random_fall": [], "excess_fall": []}
    for number, (text, problems) in enumerate(zip(texts, lists, strict=True)):
        if not problems:
            continue
        [note] = encode_notes(pipe.tokenizer, [text], offsets=True)
        read = range(len(note.token_ids))[-(config.max_tokens or 0) :]
        ids, offsets = note.token_ids[read.start :], np.array(note.offsets(read))
        masks = [_quoted_tokens(ids, offsets, problem["evidence"]) for problem in problems]
        masks += [_moved_at_random(mask, rng) for mask in masks]
        whole, *edited = _probabilities(pipe.model, [ids, *(ids[~mask] for mask in masks)])
        for place, problem in enumerate(problems):
            column = config.problem_codes.index(problem["code"])
            own, random = (whole[column] - edited[row][column] for row in (place, place + len(problems)))
            for found, fall in zip(cases.values(), (own, random, own - random), strict=True):
                found.append((number, fall))
    return {name: mean_figure(found, lowest=-1) for name, found in cases.items()}


def wording_errors(
    pipe: Any,
    texts: Sequence[str],
    phrases: Mapping[str, str],
    wordings: Mapping[str, Sequence[str]],
    affirmed: str = "The patient has {}.",
    seed: int = 0,
) -> dict[str, Figure]:
    """For each group of `wordings`, how often one of its sentences, added to a note, gets a problem listed.

    `phrases` has a name for some of the model's labels, which goes in each sentence's `{}`. A note is tried with one
    problem that it does not list by itself, and does list with the `affirmed` sentence.
    """
    model, rng = pipe.model, np.random.default_rng(seed)
    if unknown := phrases.keys() - set(model.config.problem_codes):
        raise ValueError(f"{min(unknown)!r} is not a label of this model. See its config's problem_codes.")
    if blank := [form for forms in ([affirmed], *wordings.values()) for form in forms if "{}" not in form]:
        raise ValueError(f"The sentence {blank[0]!r} has no {{}} for the problem's name.")
    names = {model.config.problem_codes.index(label): name for label, name in phrases.items()}
    thresholds = model.problem_thresholds.cpu().numpy()

    def is_listed(text: str, sentences: list[str]) -> np.ndarray:
        own, *added = (note.token_ids for note in encode_notes(pipe.tokenizer, [text, *sentences]))
        return _probabilities(model, [np.r_[own, ids] for ids in added]) >= thresholds

    cases: dict[str, list] = {group: [] for group in wordings}
    for number, note in enumerate(texts):
        text, tried = note.rstrip().removesuffix(".") + ".", rng.permutation(list(names))[:4].tolist()
        alone, *told = is_listed(text, ["", *(affirmed.replace("{}", names[column]) for column in tried)])
        usable = (column for column, row in zip(tried, told, strict=True) if row[column] and not alone[column])
        for column in islice(usable, 1):
            forms = [rng.choice(forms).replace("{}", names[column]) for forms in wordings.values()]
            for found, row in zip(cases.values(), is_listed(text, forms), strict=True):
                found.append((number, row[column]))
    return {group: mean_figure(found) for group, found in cases.items()}
