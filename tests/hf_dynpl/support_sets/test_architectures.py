"""Each architecture against the paper's equations, written for one note at a time with torch's own layers."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from transformers import AutoModel

from hf_dynpl import SupportSetCollator, SupportSetConfig, SupportSetModel
from hf_dynpl.models import linear, support_layers
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.configuration_support_set import ARCHITECTURES
from tests.hf_dynpl.support_sets.small import CLS, EXTRAS, LABELS, PAD, SEP, make_examples, make_model, masks, notes

every_architecture = pytest.mark.parametrize("architecture", ARCHITECTURES)
both_encoders = pytest.mark.parametrize("encoder", ["bert", "modernbert"])
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


def plain_transformer(stack, states):
    for layer in stack.layers:
        width = states.shape[1]
        stock = nn.TransformerEncoderLayer(width, layer.heads, 4 * width).eval()
        stock.self_attn.in_proj_weight.data = torch.cat([layer.query.weight, layer.key_value.weight])
        stock.self_attn.in_proj_bias.data = torch.cat([layer.query.bias, layer.key_value.bias])
        stock.self_attn.out_proj, stock.linear1, stock.linear2 = layer.output, layer.expand, layer.contract
        stock.norm1, stock.norm2 = layer.attention_norm, layer.output_norm
        states = stock(states)
    return states


def plain_logits(model, note, support, ruled_out=()):
    config, fusion, sets = model.config, model.fusion, model.set_embeddings
    logits = model.label_bias
    if config.reads_text:
        tokens = model.encoder.model(input_ids=torch.tensor([[CLS, *note, SEP]])).last_hidden_state[0]
        pooled = tokens.mean(0) if config.pooling == "mean" else tokens[0]
        if config.label_attention:
            scaled = tokens * config.state_scale
            found = (model.label_attention.queries @ scaled.T).softmax(1) @ scaled
            logits = logits + (found * model.label_attention.readouts).sum(1)
    if config.reads_support:
        table = sets.codes.weight
        if config.set_embeddings == "semantic":
            table = table + sets.descriptions @ sets.projection.weight.T
        given = [*(table[code] for code in support), *(table[code] + sets.ruled_out for code in ruled_out)]
        codes = sets.norm(torch.stack([sets.null, *given]))
        if config.pair_rank:
            pairs = model.pair_term.target.weight @ model.pair_term.source.weight
            against = sum(pairs[:, code] * logits[code].sigmoid() for code in ruled_out)
            logits = logits + sum(pairs[:, code] / len(support) ** 0.5 for code in support) - against

    def scores(text, codes):
        return text @ fusion.query.weight.T @ (codes @ fusion.key.weight.T).T / config.hidden_size**0.5

    match config.architecture:
        case "text-only":
            joined = pooled
        case "set-only":
            joined = plain_transformer(fusion.transformer, codes)[0]
        case "dual-stack":
            joined = torch.cat([pooled, plain_transformer(fusion.transformer, codes)[0]])
        case "pooled-attention":
            codes = plain_transformer(fusion.transformer, codes)
            joined = torch.cat([pooled, scores(pooled, codes).sigmoid() @ (codes @ fusion.value.weight.T)])
        case "full-text-attention":
            codes = codes[1:] if given else codes
            attended = scores(tokens, codes).softmax(1) @ (codes @ fusion.value.weight.T)
            projection = torch.cat([fusion.from_text.weight, fusion.from_codes.weight], dim=1)
            states = torch.cat([tokens, attended], dim=1) @ projection.T + fusion.from_text.bias
            joined = plain_transformer(fusion.transformer, states)[0]
    return logits + model.classifier.weight @ joined


@every_architecture
@both_encoders
@pytest.mark.parametrize("extras", [{}, EXTRAS | {"set_embeddings": "semantic"}], ids=["paper", "default"])
@torch.no_grad()
def test_a_batch_agrees_with_the_plain_equations(architecture, encoder, extras, monkeypatch):
    monkeypatch.setattr(linear, "MANY_ROWS", 8)
    monkeypatch.setattr(support_layers, "BLOCK_CELLS", 500)
    model, texts = make_model(architecture, encoder, **extras), notes(14, 3, 9, 1)
    support, ruled_out = [[7, 1, 4], [], [0], []], [[2], [], [], [5, 11]] if extras else [[]] * 4
    labels = masks([1, 3], [], [0, 5], [2]).float()
    output = model(**pad_token_ids(texts, PAD), support=masks(*support), ruled_out=masks(*ruled_out), labels=labels)
    expected = torch.stack([plain_logits(model, *row) for row in zip(texts, support, ruled_out, strict=True)])
    assert_close(output.logits, expected, **CLOSE)
    assert_close(output.loss, nn.functional.binary_cross_entropy_with_logits(expected, labels), **CLOSE)


@every_architecture
@both_encoders
@torch.no_grad()
def test_padding_special_tokens_and_other_rows_change_nothing(architecture, encoder):
    model, texts = make_model(architecture, encoder, **EXTRAS), notes(50, 2, 1500, 0)
    support, ruled_out = masks([1], range(9), [], [3]), masks([], [10], [2, 3], [])
    together = model(**pad_token_ids(texts, PAD), support=support, ruled_out=ruled_out).logits
    for row, text in enumerate(texts):
        ids = torch.tensor([[9, 9, CLS, *text, SEP, 9]])
        mask = torch.tensor([[0, 0, *[1] * (len(text) + 2), 0]])
        alone = model(ids, mask, torch.zeros_like(ids), support[row, None], ruled_out[row, None])
        assert_close(alone.logits[0], together[row], **CLOSE)


@every_architecture
@torch.no_grad()
def test_what_if_answers_equal_full_passes(architecture):
    model, texts = make_model(architecture, **EXTRAS), notes(40, 5)
    support, ruled_out, about = masks([], [1, 2], [5], [1]), masks([3], [], [0], []), [1, 0, 0, 1]
    answers = model.answer(model.encode(**pad_token_ids(texts, PAD)), support, ruled_out, np.array(about))
    full = model(**pad_token_ids([texts[note] for note in about], PAD), support=support, ruled_out=ruled_out)
    assert_close(answers, full.logits, **CLOSE)
    assert torch.allclose(answers[1], answers[2], atol=1e-3) == (architecture == "text-only")


@every_architecture
@both_encoders
@pytest.mark.parametrize("task", ["diagnosis", "readmission"])
def test_every_parameter_has_a_gradient_even_from_a_blank_row(architecture, encoder, task):
    model = make_model(architecture, encoder, task=task, set_embeddings="semantic", **EXTRAS).train()
    loss = model(**SupportSetCollator(None, model.config, 2)([make_examples(prior=True).blank()])).loss
    loss.backward()
    assert loss == 0
    assert [
        name for name, parameter in model.named_parameters() if parameter.grad is None or parameter.grad.any()
    ] == []


@every_architecture
@both_encoders
def test_all_dropout_can_be_switched_off(architecture, encoder):
    batch = pad_token_ids(notes(20, 7), PAD)
    for rate in (0, 0.3):
        model = make_model(architecture, encoder, dropout=rate, encoder_dropout=rate, **EXTRAS)
        assert torch.allclose(model.train()(**batch).logits, model.eval()(**batch).logits, atol=1e-4) == (rate == 0)


@pytest.mark.parametrize("architecture", ["pooled-attention", "full-text-attention", "set-only"])
@both_encoders
@torch.no_grad()
def test_saving_and_loading_keeps_the_answers(architecture, encoder, tmp_path):
    model = make_model(architecture, encoder, set_embeddings="semantic", **EXTRAS)
    batch = pad_token_ids(notes(300, 7), PAD) | {"support": masks([1], [2, 3])}
    model.save_pretrained(tmp_path)
    expected = model(**batch).logits
    assert_close(AutoModel.from_pretrained(tmp_path)(**batch).logits, expected)
    assert_close(AutoModel.from_pretrained(tmp_path, dtype=torch.bfloat16)(**batch).logits, expected, atol=0.3, rtol=0)


def test_the_default_shapes_are_the_papers():
    def shape(architecture, **settings):
        config = SupportSetConfig(architecture=architecture, **settings)
        return config.num_layers, config.num_heads, config.stack_width

    assert shape("full-text-attention") == (4, 2, 512)
    assert shape("full-text-attention", task="readmission") == (2, 8, 768)
    assert shape("dual-stack") == (1, 12, 768)
    assert shape("set-only") == (2, 8, 768)
    assert shape("dual-stack", hidden_size=128) == (1, 8, 128)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="needs an encoder_config"):
        SupportSetModel(SupportSetConfig(problem_codes=["a"]))
    with pytest.raises(ValueError, match="reads at most 16 tokens"):
        make_model(window_size=17)
    with pytest.raises(ValueError, match=rf"support of shape \(1, {LABELS}\)"):
        make_model()(torch.tensor([[5]]), support=torch.tensor([[1, 4]]))


def test_forward_takes_return_dict():
    model, input_ids = make_model(), torch.tensor([[5, 6, 7]])
    (logits,) = model(input_ids, return_dict=False)
    assert torch.equal(logits, model(input_ids, return_dict=True).logits)


@pytest.mark.parametrize(
    "inputs",
    [{"support": ["c1"]}, {"ruled_out": torch.zeros(12)}, {"input_ids": torch.tensor([5, 6])}],
    ids=["codes", "no batch of sets", "no batch of notes"],
)
def test_forward_names_the_shape_that_it_expects(inputs):
    with pytest.raises(ValueError, match="Expected"):
        make_model()(**{"input_ids": torch.tensor([[5, 6]])} | inputs)
