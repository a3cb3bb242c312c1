"""Each baseline against its equations, written plainly for one note at a time."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import hf_dynpl
from hf_dynpl import BaselineConfig, BaselineModel
from hf_dynpl.models import ngrams, packing
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.training.word_tokenizer import word_tokenizer

TEXT_MODELS = ["cnn-max", "conv-attn", "lstm-attn"]
LENGTHS = [7, 1, 130, 2, 7, 40]
NAN = torch.nan
LABELS = torch.tensor([[1, 0], [0, NAN], [1, 1], [NAN, NAN], [0, 1], [-100, 0]])
WORDS = [first + second for first in "abcd" for second in "efghijk"]


def make_model(kind, **settings):
    torch.manual_seed(0)
    still = {"embedding_dropout": 0, "feature_dropout": 0, "score_dropout": 0, "freeze_embeddings": False}
    sizes = {"vocab_size": 30, "embedding_size": 10, "num_filters": 8, "lstm_size": 6}
    codes = ["x", "y", "z"] if kind == "oracle" else []
    config = BaselineConfig(architecture=kind, outcomes=["a", "b"], problem_codes=codes, **still | sizes | settings)
    model = BaselineModel(config).double()
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=0.4)
    return model


def make_notes():
    generator = torch.Generator().manual_seed(1)
    return [torch.randint(2, 30, (length,), generator=generator) for length in LENGTHS]


def convolved(reader, note):
    """For each width, (tokens, filters)."""
    vectors = reader.embeddings(note).T
    return [F.leaky_relu(layer(F.pad(vectors, (0, layer.kernel_size[0] - 1)))).T for layer in reader.convolutions]


def ngram_attention(reader, note):
    features = torch.cat(convolved(reader, note))
    return (features @ reader.queries.weight[0] / 8**0.5).softmax(0), features


def plain_logits(model, note):
    reader, kind = model.reader, model.config.architecture
    if kind == "cnn-max":
        vector = torch.cat([features.amax(0) for features in convolved(reader, note)])
    elif kind == "conv-attn":
        vector = torch.matmul(*ngram_attention(reader, note))
    else:
        weights = dict(reader.rightward.named_parameters())
        weights |= {f"{name}_reverse": weight for name, weight in reader.leftward.named_parameters()}
        both_ways = nn.LSTM(10, 6, bidirectional=True).double()
        states, _ = torch.func.functional_call(both_ways, weights, reader.embeddings(note))
        vector = (reader.keys(states).tanh() @ reader.queries.weight[0]).softmax(0) @ states
    return model.outcome_layer.weight @ vector + model.outcome_layer.bias


def assert_same_step(model, output, logits):
    known = LABELS >= 0
    loss = F.binary_cross_entropy_with_logits(logits[known], LABELS[known].double())
    torch.testing.assert_close((output.logits, output.loss), (logits, loss))
    torch.testing.assert_close(*(torch.autograd.grad(value, list(model.parameters())) for value in (output.loss, loss)))


@pytest.mark.parametrize("chunk", [16384, 33])
@pytest.mark.parametrize("kind", TEXT_MODELS)
def test_values_and_gradients_are_the_equations(kind, chunk, monkeypatch):
    monkeypatch.setattr(packing, "CPU_CHUNK_TOKENS", chunk)
    monkeypatch.setattr(ngrams, "STORED_TOKENS", 2 * chunk)
    model, notes = make_model(kind), make_notes()
    expected, batch = torch.stack([plain_logits(model, note) for note in notes]), pad_token_ids(notes, 0)
    assert_same_step(model, model(**batch, labels=LABELS), expected)
    with torch.no_grad():
        torch.testing.assert_close(model.eval()(**batch).logits, expected)


def test_the_oracle_is_a_logistic_regression_on_the_codes():
    model = make_model("oracle", score_dropout=0.3)
    codes, layer = torch.randint(2, (6, 3)).double(), model.outcome_layer
    assert_same_step(model, model(problem_labels=codes, labels=LABELS), codes @ layer.weight.T + layer.bias)
    with pytest.raises(ValueError, match="reads true codes"):
        model(**pad_token_ids(make_notes(), 0))


@pytest.mark.parametrize("kind", TEXT_MODELS)
def test_only_a_notes_last_tokens_count_and_an_empty_note_is_the_average_patients(kind):
    model, notes = make_model(kind, max_tokens=20).eval(), make_notes()
    expected = [plain_logits(model, note[-20:]) for note in notes]
    model.outcome_layer.recenter(torch.rand(model.reader.width).double())
    notes.insert(2, notes[0][:0])
    expected.insert(2, model.outcome_layer.bias)
    left_padded = nn.utils.rnn.pad_sequence(notes, batch_first=True, padding_side="left")
    torch.testing.assert_close(model(left_padded).logits, torch.stack(expected))


@pytest.mark.parametrize("kind", TEXT_MODELS)
def test_padding_is_never_read(kind):
    model, batch, read = make_model(kind), pad_token_ids(make_notes(), 0), []
    model.reader.embeddings.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].numel()))
    model(**batch)
    assert sum(LENGTHS) <= sum(read) <= sum(LENGTHS) + 2


@pytest.mark.parametrize("kind", [*TEXT_MODELS, "oracle"])
def test_blank_rows_give_every_parameter_a_gradient_of_zero(kind):
    model = make_model(kind)
    batch = hf_dynpl.DynPLCollator(None, model.config)([{"input_ids": [], "codes": None, "outcomes": None}] * 2)
    model(**batch).loss.backward()
    assert all(weight.grad is not None and not weight.grad.any() for weight in model.parameters())


@pytest.mark.parametrize("kind", TEXT_MODELS)
def test_a_step_under_bfloat16_autocast_is_close(kind):
    model, batch = make_model(kind).float(), pad_token_ids(make_notes(), 0) | {"labels": LABELS}
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**batch).loss
    loss.backward()
    assert loss.item() == pytest.approx(model(**batch).loss.item(), rel=0.05)
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_conv_attn_quotes_the_ngrams_with_the_most_attention():
    model, note = make_model("conv-attn", max_tokens=20), torch.randperm(28) + 2
    text = " ".join(WORDS[index - 2] for index in note)
    result = hf_dynpl.OutcomePipeline(model=model, tokenizer=word_tokenizer(WORDS), device="cpu")(text, top_k=3)
    weights = ngram_attention(model.reader, note[-20:])[0].view(3, 20)
    scores = [span["score"] for span in result["evidence"]]
    assert result["truncated"]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == pytest.approx(weights.max().item())
    for span in result["evidence"]:
        assert span["text"] == text[span["start"] : span["end"]]
        # An n-gram that runs past the note's end is quoted up to there.
        widths = slice(span["text"].count(" "), 3 if span["end"] == len(text) else span["text"].count(" ") + 1)
        assert pytest.approx(span["score"]) in weights[widths, span["start"] // 3 - 8].tolist()
