"""DynPL on an encoder, against its equations written plainly."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from tokenizers import ByteLevelBPETokenizer
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerFast

from hf_dynpl import DynPLConfig, DynPLModel, ProblemListPipeline
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.word_evidence import choose_phrases
from tests.hf_dynpl.support_sets.small import CLS, CODES, ENCODERS, PAD, SEP, WINDOW, notes

TEXT = "Pneumonia,\n\n  naïve 😀 <s> hypertension; no fever. Acute renal failure today with 12 falls and bruising"


def make_model(encoder, **settings):
    torch.manual_seed(0)
    encoder_config = ENCODERS[encoder]()
    encoder_config.vocab_size = 300
    fields = {"window_size": WINDOW, "window_prefix": [CLS], "window_suffix": [SEP], "freeze_embeddings": False}
    config = DynPLConfig(encoder_config=encoder_config, problem_codes=CODES, outcomes=["died"], **fields | settings)
    model = DynPLModel(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def make_pipeline(model):
    """With a byte-level tokenizer, whose tokens are scraps of words and of white space."""
    backend = ByteLevelBPETokenizer()
    backend.train_from_iterator([TEXT] * 2, 280, special_tokens=["<pad>", "<unk>", "<s>", "</s>"], show_progress=False)
    backend.post_processor = TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", CLS), ("</s>", SEP)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend._tokenizer, pad_token="<pad>", split_special_tokens=True
    )
    return ProblemListPipeline(model=model, tokenizer=tokenizer)


def plain(model, ids):
    """One note's problem scores, and its attention (tokens, problems)."""
    extractor = model.extractor
    windows = np.array_split(ids, -(-len(ids) // (WINDOW - 2)))
    states = torch.cat([model.encoder.model(torch.tensor([[CLS, *window, SEP]]))[0][0, 1:-1] for window in windows])
    features = F.layer_norm(states, states.shape[1:])
    attention = (extractor.queries(features) / features.shape[1] ** 0.5).softmax(0)
    return (attention * extractor.readouts(features)).sum(0), attention


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("max_tokens", [None, 20])
def test_scores_and_gradients_are_those_of_each_note_alone(encoder, max_tokens, monkeypatch):
    monkeypatch.setattr("hf_dynpl.models.windowed_encoder.BUCKET_TOKENS", 3 * WINDOW)
    model, batch = make_model(encoder, max_tokens=max_tokens), notes(1, 14, 15, 100, 5)
    expected = torch.stack([plain(model, ids[-(max_tokens or 0) :])[0] for ids in batch])
    for given in (batch, [[CLS, *ids, SEP] for ids in batch]):
        scores = model(**pad_token_ids(given, PAD)).problem_logits
        torch.testing.assert_close(scores, expected, atol=1e-4, rtol=1e-4)
    weights = list(model.extractor.parameters())
    ours, theirs = (torch.autograd.grad(found.sin().sum(), weights) for found in (scores, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("lengths", [(0, 0), (0, 20)])
def test_every_parameter_gets_a_gradient_on_blank_rows(encoder, lengths):
    model = make_model(encoder).train()
    labels = {"labels": torch.full((2, 1), torch.nan), "problem_labels": torch.full((2, len(CODES)), torch.nan)}
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**pad_token_ids(notes(*lengths), PAD), **labels).loss
    loss.backward()
    assert all(parameter.grad is not None and not parameter.grad.any() for parameter in model.parameters())
    assert torch.equal(model.eval()(torch.tensor([[CLS, SEP]])).problem_logits[0], model.outcome_layer.center)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("max_tokens", [None, 30])
def test_evidence_is_whole_words_around_the_most_attended_token(encoder, max_tokens):
    pipe = make_pipeline(make_model(encoder, max_tokens=max_tokens))
    encoding = pipe.tokenizer(TEXT, add_special_tokens=False, return_offsets_mapping=True)
    ids, offsets = (encoding[name][-(max_tokens or 0) :] for name in ("input_ids", "offset_mapping"))
    visible = torch.tensor([bool(TEXT[start:end].strip()) for start, end in offsets])
    attention = plain(pipe.model, ids)[1] * visible[:, None]
    result = pipe(["fever " * 40, TEXT], top_k=None, max_evidence=3)[1]
    assert result["truncated"] == bool(max_tokens)
    for problem in result["problems"]:
        weight, token = attention[:, CODES.index(problem["code"])].max(0)
        best = problem["evidence"][0]
        assert best["score"] == pytest.approx(weight.item(), abs=1e-4)
        assert best["start"] < offsets[token][1] <= best["end"]
        for phrase in problem["evidence"]:
            assert phrase["text"] == TEXT[phrase["start"] : phrase["end"]] == phrase["text"].strip() != ""
            assert not any(f" {TEXT} "[edge : edge + 2].isalnum() for edge in (phrase["start"], phrase["end"]))
    assert pipe(TEXT, max_evidence=0)["problems"][0]["evidence"] == pipe(TEXT, top_k=0)["problems"] == []
    with pytest.raises(ValueError, match="empty"):
        pipe(" \n ")


def test_neighbours_make_a_phrase_and_a_repeat_is_given_once():
    text = "renal failure, then Renal failure and sepsis"
    tokens = [((22, 25), 0.4), ((26, 29), 0.2), ((0, 3), 0.1), ((9, 13), 0.1), ((38, 41), 0.05), ((15, 19), 0.001)]
    phrases = choose_phrases(text, tokens, 5)
    assert [(text[first : last + 1], score) for first, last, score in phrases] == [
        ("Renal failure", 0.4),
        ("sepsis", 0.05),
    ]


def test_a_long_note_is_read_a_few_windows_at_a_time_and_again_only_past_what_is_kept(monkeypatch):
    monkeypatch.setattr("hf_dynpl.models.windowed_encoder.BUCKET_TOKENS", 2 * WINDOW)
    pipe, calls = make_pipeline(make_model("bert")), []
    pipe.model.encoder.model.register_forward_hook(lambda _, __, output: calls.append(output[0].shape[:2].numel()))
    expected, once = pipe(TEXT * 5), len(calls)
    monkeypatch.setattr("hf_dynpl.models.pipeline_words.SHARED_TOKENS", 8)
    assert pipe(TEXT * 5) == expected
    assert max(calls) <= 2 * WINDOW
    assert 2 * once < len(calls) < 3 * once


def test_a_config_that_names_no_special_tokens_is_refused_by_the_pipeline():
    with pytest.raises(ValueError, match="window_prefix"):
        make_pipeline(make_model("bert", window_prefix=[], window_suffix=[]))
