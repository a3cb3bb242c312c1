import math

import datasets
import pytest
import torch

from hf_dynpl.evaluation.examples import Examples, Tokens
from hf_dynpl.training.support_start import start_from_counts, start_from_names
from tests.hf_dynpl.support_sets.small import CODES, EXTRAS, LABELS, make_model, notes


def test_labels_start_from_their_names_and_their_members_titles():
    model, phrases = make_model(**EXTRAS | {"state_scale": None}), [*CODES, "common", "rare"]
    states = dict(zip(phrases, 3 * torch.eye(24), strict=False))
    members = [{"common": 9}, {"rare": 1}, *[{}] * (LABELS - 2)]
    start_from_names(model, lambda texts: torch.stack([states[text] for text in texts]), CODES, members)
    queries = model.label_attention.queries
    assert queries[:, :LABELS].argmax(1).tolist() == list(range(LABELS))
    assert queries[:3, LABELS].sign().tolist() == [1, -1, 0]
    assert model.config.state_scale == 4


def test_pairs_start_from_how_often_they_meet_unless_they_are_rare():
    rows = [["c0", "c1"]] * 20 + [["c2"]] * 77 + [["c3", "c4"]] * 3
    model = make_model(**EXTRAS)
    start_from_counts(model, Examples(datasets.Dataset.from_dict({"codes": rows}), Tokens.collect(notes(*[1] * 100))))
    pairs = (model.pair_term.target.weight @ model.pair_term.source.weight).detach()
    assert pairs[1, 0].item() == pytest.approx(0.55 * math.log((20 + 2) / (4 + 2)))
    assert pairs[2, 0] < 0
    assert not pairs[3:].any()
    assert not pairs[:, 3:].any()
