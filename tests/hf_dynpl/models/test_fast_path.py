"""The fast path against the paper's equations written plainly."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.baseline import plain_forward
from hf_dynpl import DynPLConfig, DynPLModel
from hf_dynpl.models import label_attention, ngrams, packing
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.ops import dropout

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
LENGTHS = {"short": [1, 2, 3, 40, 7, 90], "long": [1500, 400, 900], "mixed": [1, 2000, 2, 5, 700]}


def make_model(problems=13, device="cpu", **settings):
    torch.manual_seed(0)
    still = {"embedding_dropout": 0, "feature_dropout": 0, "score_dropout": 0, "freeze_embeddings": False}
    config = {"vocab_size": 30, "problem_codes": [f"c{i}" for i in range(problems)], "outcomes": ["a", "b"]}
    model = DynPLModel(DynPLConfig(**config | still | settings))
    with torch.no_grad():
        model.extractor.queries.weight.mul_(8)
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                parameter.normal_(0, 0.3)
    return model.to(device)


def make_batch(model, lengths):
    batch = pad_token_ids([torch.randint(1, 30, (length,)).numpy() for length in lengths], 0)
    batch["labels"] = torch.rand(len(lengths), 2).round()
    batch["problem_labels"] = torch.rand(len(lengths), len(model.config.problem_codes)).round()
    return {name: tensor.to(model.device) for name, tensor in batch.items()}


def assert_matches_baseline(model, batch, tolerance=2e-4, autocast=False):
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    with torch.backends.cudnn.flags(allow_tf32=False):
        loss, logits, scores = plain_forward(model, **batch)
        expected = [loss, logits, scores, *torch.autograd.grad(loss, parameters), scores]
    with torch.autocast(model.device.type, torch.bfloat16, enabled=autocast):
        output = model.train()(**batch)
        with torch.no_grad():
            shared = model.eval()(**batch).problem_logits
    found = [*output.values(), *torch.autograd.grad(output.loss, parameters), shared]
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm()


@pytest.fixture
def small_blocks(monkeypatch):
    """Chunks and blocks that cut notes in many places, with all chunks but the first computed twice."""
    for device in ("CPU", "GPU"):
        monkeypatch.setattr(packing, f"{device}_CHUNK_TOKENS", 701)
        monkeypatch.setattr(label_attention, f"{device}_BLOCK_ROWS", 200)
    monkeypatch.setattr(ngrams, "STORED_TOKENS", 701)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", LENGTHS)
def test_values_and_gradients(kind, device):
    model = make_model(device=device)
    assert_matches_baseline(model, make_batch(model, LENGTHS[kind]))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", LENGTHS)
@pytest.mark.parametrize("widths", [[1, 2, 3], [5, 2], [1]])
def test_notes_cut_across_chunks_and_blocks(kind, widths, device, small_blocks):
    model = make_model(device=device, kernel_sizes=widths)
    assert_matches_baseline(model, make_batch(model, LENGTHS[kind]))


@pytest.mark.parametrize("kind", LENGTHS)
def test_float64_agrees_to_rounding(kind, small_blocks):
    model = make_model().double()
    batch = make_batch(model, LENGTHS[kind])
    assert_matches_baseline(model, batch | {name: batch[name].double() for name in ("labels", "problem_labels")}, 1e-10)


@pytest.mark.parametrize("kind", LENGTHS)
def test_logits_beyond_the_range_of_exp(kind, small_blocks):
    model = make_model()
    with torch.no_grad():
        model.extractor.queries.weight.mul_(60)
        model.extractor.queries.weight[0] = -model.extractor.queries.weight[0].abs()
    assert_matches_baseline(model, make_batch(model, LENGTHS[kind]), tolerance=2e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", LENGTHS)
def test_bfloat16_stays_close(kind, device):
    model = make_model(device=device)
    assert_matches_baseline(model, make_batch(model, LENGTHS[kind]), tolerance=0.08, autocast=True)


@pytest.mark.parametrize("device", DEVICES)
@torch.no_grad()
def test_a_note_scores_the_same_alone_in_any_batch_and_padded_on_either_side(device):
    model = make_model(device=device).eval()
    batch = make_batch(model, [3, 9000, 50, 1, 8000, 600])
    ids, mask = batch["input_ids"], batch["attention_mask"]
    alone = torch.cat([model(row[keep][None]).problem_logits for row, keep in zip(ids, mask, strict=True)])
    left = torch.stack([row.roll(int((~keep).sum())) for row, keep in zip(ids, mask, strict=True)])
    for scores in (
        model(ids, mask).problem_logits,
        model(ids.flip(0), mask.flip(0)).problem_logits.flip(0),
        model(left, mask.flip(1)).problem_logits,
        model(ids.masked_fill(~mask, 7), mask.long()).problem_logits,
    ):
        torch.testing.assert_close(scores, alone, atol=2e-5, rtol=1e-5)


class Sizes(TorchDispatchMode):
    """The sizes of all floating-point tensors that operations make."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.sizes += [t.numel() for t in tree_leaves(result) if torch.is_tensor(t) and t.is_floating_point()]
        return result


def sizes_in_a_step(model, batch):
    with Sizes() as watcher:
        model(**batch).loss.backward()
    model.zero_grad()
    return watcher.sizes


@pytest.mark.parametrize("lengths", [[3000] * 4, [60] * 200])
def test_no_work_on_padding_and_no_tensor_of_all_weights(lengths):
    model = make_model(problems=1000)
    batch = make_batch(model, lengths)
    padded = batch | {name: torch.nn.functional.pad(batch[name], (0, 5000)) for name in ("input_ids", "attention_mask")}
    sizes = sizes_in_a_step(model, batch)
    assert sizes_in_a_step(model, padded) == sizes
    assert max(sizes) <= label_attention.CPU_BLOCK_ROWS * 1000 < 3 * sum(lengths) * 1000 / 8


@pytest.mark.parametrize("device", DEVICES)
def test_recomputed_chunks_reuse_their_dropout_masks(device, small_blocks, monkeypatch):
    model = make_model(device=device, embedding_dropout=0.2, feature_dropout=0.3)
    batch, gradients = make_batch(model, LENGTHS["mixed"]), []
    for stored in (0, 10**9):
        monkeypatch.setattr(ngrams, "STORED_TOKENS", stored)
        torch.manual_seed(1)
        gradients.append(torch.autograd.grad(model(**batch).loss, model.extractor.queries.weight)[0])
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("rate", [0.2, 0.3])
def test_dropout_has_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(100_001, 8), rate)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 8, abs=0.007)
    assert dropped.mean().item() == pytest.approx(1, abs=0.003)
