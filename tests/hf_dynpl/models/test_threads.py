"""Several batches at once give what one at a time gives."""

import threading
from itertools import count
from pathlib import Path

import pytest
import torch

import hf_dynpl
from hf_dynpl.models.threads import map_in_threads
from tests import toy

STORED = Path(__file__).parents[2] / "stored/format-2"


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    assert torch.get_num_threads() == 2
    torch.set_num_threads(before)


def test_two_batches_are_under_way_at_once_and_share_torchs_threads():
    both = threading.Barrier(2, timeout=60)

    def work(batch):
        both.wait()
        return batch, torch.get_num_threads()

    assert list(map_in_threads(work, iter(range(6)), 2)) == [(batch, 1) for batch in range(6)]


def test_a_lone_batch_has_all_the_threads():
    assert list(map_in_threads(lambda _: torch.get_num_threads(), iter([0]), 2)) == [2]


def test_an_endless_input_is_read_only_a_little_ahead_and_an_error_comes_in_its_turn():
    batches = count()
    outputs = map_in_threads(lambda batch: 6 // (3 - batch), batches, 2)
    assert [next(outputs) for _ in range(3)] == [2, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(outputs)
    assert next(batches) == 6


def figures(result):
    if isinstance(result, ValueError):
        return [-1]
    return [problem["probability"] for problem in (result["problems"] if isinstance(result, dict) else result)]


@pytest.mark.parametrize("model", ["dynpl", "pooled-attention"])
def test_a_pipelines_workers_change_no_result(model):
    pipe, notes = hf_dynpl.pipeline(STORED / model), [toy.NOTE, "", "septic shock", 3, "renal failure " * 90] * 12
    alone, together = (pipe.stream(notes, batch_size=3, num_workers=workers) for workers in (0, 2))
    for one, other in zip(alone, together, strict=True):
        assert figures(other) == pytest.approx(figures(one), abs=1e-5)
