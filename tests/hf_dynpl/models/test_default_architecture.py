"""What the default recipe adds to the paper's model: context heads, outcome weights and trimmed evidence."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import hf_dynpl
from benchmarks.baseline import plain_forward
from hf_dynpl.models import packing
from hf_dynpl.models.evidence import Weigher
from hf_dynpl.models.packing import PackedNotes
from hf_dynpl.models.span_trimming import _word_pulls, trim_spans
from tests import toy
from tests.hf_dynpl.models.test_fast_path import DEVICES, LENGTHS, make_batch, make_model


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_context_heads_are_further_problems_that_are_mixed_in(device, lengths):
    layers = {"kernel_sizes": [3], "standardize_features": True}
    model, wide = make_model(9, device, context_heads=4, **layers), make_model(13, device, **layers)
    ours, context, plain = model.extractor, model.extractor.context, wide.extractor
    plain.embeddings, plain.convolutions = ours.embeddings, ours.convolutions
    plain.queries.weight.data = torch.cat([ours.queries.weight, context.queries.weight]).detach()
    plain.readouts.weight.data = torch.cat([ours.readouts.weight, context.readouts.weight]).detach()
    plain.readouts.bias.data = F.pad(ours.readouts.bias, (0, 4)).detach()
    batch = make_batch(model, lengths)
    scores = plain_forward(wide, batch["input_ids"], batch["attention_mask"])[2]
    expected, found = scores[:, :9] + context.shares(scores[:, 9:]), model(**batch).problem_logits
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    shared = [ours.embeddings.weight, context.shares.weight]
    theirs = torch.autograd.grad(expected.square().sum(), [*shared, plain.queries.weight])
    gradients = torch.autograd.grad(found.square().sum(), [*shared, context.queries.weight])
    for one, other in zip(gradients, [*theirs[:2], theirs[2][9:]], strict=True):
        assert (one - other).norm() <= 1e-3 * other.norm()


def test_standardizing_bounds_a_strong_feature_and_leaves_a_faint_one_faint():
    extractor = make_model(standardize_features=True).extractor
    outputs = torch.tensor([0.0, 2.0]).repeat(4) * torch.tensor([[0.01], [1.0], [1000.0]])
    assert extractor.activate(outputs)[:, 1].tolist() == pytest.approx([0.01 * 2**0.5, 1, 2**0.5], rel=1e-3)


def test_an_outcomes_weight_scales_its_own_loss():
    model = make_model(outcome_loss_weights={"b": 0.25})
    batch = make_batch(model, [5, 9, 3])
    del batch["problem_labels"]
    output = model(**batch)
    first, second = F.binary_cross_entropy_with_logits(output.logits, batch["labels"], reduction="none").mean(0)
    torch.testing.assert_close(output.loss, (first + second / 4) / 2)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("gradients", [False, True])
def test_a_note_beyond_the_usual_length_is_read_with_longer_queries(device, gradients, monkeypatch):
    monkeypatch.setattr(packing, "CPU_CHUNK_TOKENS", 101)
    model = make_model(9, device, usual_tokens=16).eval()
    batch = make_batch(model, [5, 256, 16, 64])
    with torch.set_grad_enabled(gradients):
        found = model(**batch).problem_logits
    queries = model.extractor.queries.weight.detach().clone()
    for row, factor in enumerate([1, 2, 1, 1.5]):
        model.extractor.queries.weight.data = queries * factor
        expected = plain_forward(model, batch["input_ids"], batch["attention_mask"])[2]
        torch.testing.assert_close(found[row], expected[row], atol=1e-4, rtol=1e-4)


def test_one_mention_is_found_in_a_note_far_longer_than_any_in_training(toy_model):
    pipe = hf_dynpl.pipeline(toy_model)
    filler = "patient seen today plan continue monitor " * 700
    for code, phrase in toy.PHRASES.items():
        problem = pipe(f"{filler} {phrase} {filler}")["problems"][0]
        assert problem["code"] == code and problem["probability"] > 0.5


@torch.no_grad()
def test_contributions_add_up_to_the_logit_with_its_context():
    extractor = make_model(kernel_sizes=[3], context_heads=4, usual_tokens=20).eval().extractor
    notes, average = PackedNotes(torch.randint(1, 30, (50,)), np.array([50])), torch.full((13,), -100.0)
    scores, log_mass = extractor(notes)
    (chunk,) = extractor.chunks(notes)
    weigh = Weigher(extractor, log_mass, [[2, 7]], average, notes.context, notes.sharpness)
    found = weigh(0, extractor.ngram_features(chunk, torch.float32)).sum(1)
    torch.testing.assert_close(found, (scores[0] - average)[[2, 7]], atol=1e-3, rtol=0)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_words_pull_is_its_input_times_gradient(standardize):
    extractor = make_model(kernel_sizes=[3], standardize_features=standardize).extractor
    ids = torch.tensor([[4, 9, 2], [7, 7, 5]])
    inside = np.array([[True, True, True], [True, True, False]])
    vectors = (extractor.embeddings(ids) * torch.from_numpy(inside)[:, :, None]).detach().requires_grad_()
    features = F.leaky_relu(extractor.convolutions[0](vectors.mT))[:, :, 0]
    features = features - features.mean(1, keepdim=True) * standardize
    (gradient,) = torch.autograd.grad((features * extractor.queries.weight[[3, 8]]).sum(), vectors)
    with torch.no_grad():
        found = _word_pulls(extractor, ids, inside, np.array([3, 8]))
    assert found == pytest.approx((gradient * vectors).sum(2).detach().numpy(), abs=1e-3)


def test_the_default_recipe_quotes_the_problems_words_without_their_neighbours(toy_model):
    pipe = hf_dynpl.pipeline(toy_model)
    for code, phrase in toy.PHRASES.items():
        problem = pipe(f"patient seen today {phrase} plan continue monitor")["problems"][0]
        assert problem["code"] == code
        assert problem["evidence"][0]["text"] in phrase


@torch.no_grad()
def test_words_that_were_joined_into_a_phrase_stay_together():
    notes, evidence = PackedNotes(torch.tensor([4, 9, 2, 7]), np.array([4])), [[[(1, 3, 0.9)]]]
    assert trim_spans(make_model(kernel_sizes=[1]).extractor, notes, [[0]], evidence) == evidence
