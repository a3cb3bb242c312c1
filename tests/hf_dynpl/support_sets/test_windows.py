import copy

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, DistilBertConfig, GPT2Config, RobertaConfig

from hf_dynpl.models import windowed_encoder
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.configuration_encoder import ClinicalEncoderConfig
from hf_dynpl.models.windowed_encoder import WindowedEncoder
from tests.hf_dynpl.support_sets.small import CLS, ENCODERS, PAD, SEP, SHAPE, WORDS, make_config, make_model, notes

OTHERS = {
    "roberta": lambda: RobertaConfig(**SHAPE, num_hidden_layers=1, max_position_embeddings=18),
    "distilbert": lambda: DistilBertConfig(vocab_size=WORDS, dim=8, hidden_dim=8, n_layers=1, n_heads=2),
    "no special tokens": lambda: GPT2Config(vocab_size=WORDS, n_embd=8, n_layer=1, n_head=2),
}


@pytest.mark.parametrize("name", [*ENCODERS, *OTHERS])
@torch.no_grad()
def test_each_window_is_read_as_if_alone(name, monkeypatch):
    monkeypatch.setattr(windowed_encoder, "BUCKET_TOKENS", 40)
    prefix, suffix = ([], []) if name == "no special tokens" else ([CLS], [SEP])
    config = ClinicalEncoderConfig(
        encoder_config=(ENCODERS | OTHERS)[name](), window_size=16, window_prefix=prefix, window_suffix=suffix
    )
    reader, texts = WindowedEncoder(config).eval(), notes(14, 15, 1, 61)
    states, windows = reader(**pad_token_ids(texts, PAD))
    pieces = [piece for text in texts for piece in np.array_split(text, -(-len(text) // config.window_words))]
    expected = [reader.model(torch.tensor([[*prefix, *piece, *suffix]])).last_hidden_state[0] for piece in pieces]
    assert_close(states, torch.cat(expected), atol=1e-5, rtol=1e-4)
    assert windows.is_word.sum() == 91
    assert not windows.truncated.any()


@pytest.mark.parametrize("architecture", ["pooled-attention", "full-text-attention"])
@pytest.mark.parametrize("max_windows", [None, 1])
@torch.no_grad()
def test_the_end_of_a_long_note_counts_unless_the_model_cuts_it(architecture, max_windows):
    model, (text,) = make_model(architecture, max_windows=max_windows), notes(45)
    encoded = model.encode(**pad_token_ids([text, np.append(text[:40], [7] * 5), text[:14]], PAD))
    whole, changed, start = model.answer(encoded)
    cut = max_windows is not None
    assert encoded.truncated == [cut, cut, False]
    assert torch.allclose(whole, changed, atol=1e-5) == torch.allclose(whole, start, atol=1e-5) == cut


def test_the_encoder_is_given_little_padding():
    reader, sizes = WindowedEncoder(make_config(encoder="modernbert", window_size=256)), []
    reader.model.register_forward_pre_hook(
        lambda _, __, given: sizes.append(given["input_ids"].numel()), with_kwargs=True
    )
    _, windows = reader(**pad_token_ids(notes(600, *[14] * 20), PAD))
    assert sum(sizes) < 1.05 * windows.lengths.sum()


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_an_encoder_gives_the_stock_states_by_the_faster_product(kind):
    sizes = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, **sizes)
    stock = AutoModel.from_config(config).eval()
    ours = WindowedEncoder(ClinicalEncoderConfig(encoder_config=copy.deepcopy(config)), copy.deepcopy(stock))
    assert torch.nn.Linear not in map(type, ours.modules())
    tokens, mask = torch.randint(2, 50, (3, 64)), torch.arange(64) < torch.tensor([[64], [50], [9]])
    with torch.inference_mode():
        expected = stock(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
        torch.testing.assert_close(ours.read_windows(tokens, mask)[mask], expected[mask])
