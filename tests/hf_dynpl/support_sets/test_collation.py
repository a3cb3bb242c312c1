import numpy as np
import pytest
import torch

from hf_dynpl import SupportSetCollator
from tests.hf_dynpl.support_sets.small import CODES, EXTRAS, LABELS, make_config, masks

OWN = [0, 2, 5, 7, 9]


def draw(count=300, own=OWN, sets_per_note=1, row=None, **settings):
    row = {"input_ids": [5, 6], "codes": [CODES[index] for index in own], **(row or {})}
    collate = SupportSetCollator(None, make_config(**settings), sets_per_note)
    return collate([{**row, "draw": (0, epoch, 1)} for epoch in range(count)])


def test_the_paper_draws_three_of_the_rows_own_codes_and_leaves_one():
    batch = draw(support_size=3, mask_given_labels=False)
    assert (batch["support"].sum(1) == 3).all()
    assert len(batch["support"].unique(dim=0)) == 10
    assert (batch["labels"] == masks(OWN)).all()
    assert not (batch["support"] & ~masks(OWN)).any()
    assert not batch["ruled_out"].any()
    assert (draw(own=[1, 2], support_size=3)["support"].sum(1) == 1).all()


def test_the_default_draws_every_size_and_rules_out_only_absent_codes():
    batch = draw(**EXTRAS)
    assert batch["support"].sum(1).unique().tolist() == [0, 1, 2, 3, 4]
    assert (batch["ruled_out"].any(0) == ~masks(OWN)[0]).all()
    assert (batch["labels"].isnan() == batch["support"] | batch["ruled_out"]).all()


def test_a_row_with_one_code_is_not_overweighted_among_empty_sets():
    def empty_sets(own):
        batch = draw(own=own, sets_per_note=4)
        assert not batch["support"][:, 0].any()
        return int((~batch["support"].any(2) & ~batch["labels"].isnan().all(2)).sum())

    assert empty_sets([3]) < 1.25 * empty_sets(OWN)


@pytest.mark.parametrize(("sampling", "share"), [("random", 0.5), ("inverse-frequency", 0.9)])
def test_inverse_frequency_sampling_favours_rare_codes(sampling, share):
    batch = draw(600, [0, 1], support_size=1, support_sampling=sampling, problem_counts=[9] + [1] * (LABELS - 1))
    assert batch["support"][:, 1].float().mean() == pytest.approx(share, abs=0.06)


def test_readmission_gives_the_prior_codes_and_still_predicts_them():
    batch = draw(3, task="readmission", row={"prior_codes": ["c2", "c1", "c2", "unlisted"]})
    assert (batch["support"] == masks([1, 2])).all()
    assert (batch["labels"] == masks(OWN)).all()


def test_a_rows_draw_alone_decides_its_sets():
    collate = SupportSetCollator(None, make_config(**EXTRAS), 4)
    rows = [{"input_ids": np.arange(4, 9), "codes": CODES[row:], "draw": (1, 0, row)} for row in range(4)]
    together = collate(rows)
    torch.manual_seed(99)
    alone = collate([{**rows[2], "codes": CODES[:1:-1] * 2}])
    for name in ("support", "ruled_out", "labels"):
        torch.testing.assert_close(alone[name][0], together[name][2], equal_nan=True)


def test_rows_stripped_by_the_stock_trainer_are_refused():
    with pytest.raises(ValueError, match="remove_unused_columns=False"):
        SupportSetCollator(None, make_config())([{"input_ids": [5]}])


def test_codes_may_be_an_array_but_not_a_string():
    assert (draw(1, row={"codes": np.array(["c1", "c2"])}, support_size=0)["labels"] == masks([1, 2])).all()
    with pytest.raises(ValueError, match="must be a list"):
        draw(1, row={"codes": "c1;c2"})
