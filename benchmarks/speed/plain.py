"""Baselines: what one would write with stock layers and padded batches."""

import re

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoModel

from benchmarks.baseline import plain_forward
from benchmarks.speed.notes import FULL_LENGTH
from hf_dynpl import DynPLConfig, DynPLModel

_TAG_HINTS = {"date": r"date|\d-\d", "name": "name", "phone": "phone", "location": "hospital|location"}
_RULES = [(r"\d", "n"), (r"[-=_*]{2,}", " "), (r"n't\b", " not"), (r"([^\w\s])", r" \1 ")]


def _tag_word(tag):
    return f" {next((kind for kind, hint in _TAG_HINTS.items() if re.search(hint, tag[0])), 'other')}tag "


def clean(text):
    """A note's words by the DynPL paper's cleaning, a pass of Python's `re` for each rule."""
    text = re.sub(r"\[\*\*.*?\*\*\]", _tag_word, text.lower())
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text.split()


def pad_fully(batch):
    extra = (0, FULL_LENGTH - batch["input_ids"].shape[1])
    return batch | {name: F.pad(batch[name], extra) for name in ("input_ids", "attention_mask")}


def _weighted_mean(logits, states, mask):
    return logits.masked_fill(~mask[:, :, None], -torch.inf).softmax(1).mT @ states


def _convolved(reader, batch):
    vectors = reader.embeddings(batch["input_ids"]).mT
    return [F.leaky_relu(layer(F.pad(vectors, (0, layer.kernel_size[0] - 1)))).mT for layer in reader.convolutions]


def _baseline_features(model, batch):
    reader, kind, mask = model.reader, model.config.architecture, batch["attention_mask"]
    if kind == "oracle":
        return batch["problem_labels"]
    if kind == "cnn-max":
        return torch.cat(_convolved(reader, batch), dim=2).masked_fill(~mask[:, :, None], -torch.inf).amax(1)
    if kind == "conv-attn":
        features = torch.cat(_convolved(reader, batch), dim=1)
        return _weighted_mean(reader.queries(features), features, mask.repeat(1, len(reader.convolutions)))
    vectors = reader.embeddings(batch["input_ids"].T)
    halves = reader.rightward(vectors)[0], reader.leftward(vectors.flip(0))[0].flip(0)
    states = torch.cat(halves, dim=2).transpose(0, 1)
    return _weighted_mean(reader.queries(reader.keys(states).tanh()), states, mask)


def _stock_encoder(config, device):
    encoder = AutoModel.from_config(config.encoder_config).to(device).eval()

    def forward(batch):
        size = min(config.window_size, batch["input_ids"].shape[1])
        ids, mask = (F.pad(batch[name], (0, -batch[name].shape[1] % size)) for name in ("input_ids", "attention_mask"))
        return encoder(input_ids=ids.view(-1, size), attention_mask=mask.view(-1, size).long())

    return forward


def _stock_set_encoder(model):
    config, width = model.config, model.config.stack_width
    layer = nn.TransformerEncoderLayer(width, config.num_heads, 4 * width, batch_first=True)
    stack = nn.TransformerEncoder(layer, config.num_layers, enable_nested_tensor=False).to(model.device).eval()

    def forward(batch):
        codes, mask = model.set_embeddings(batch["support"], batch["ruled_out"])
        return model.classifier(stack(codes, src_key_padding_mask=~mask)[:, 0])

    return forward


def plain_model(model):
    """What the baseline of a model of any kind is, and its forward pass on a padded batch. Only its time counts."""
    config = model.config
    if getattr(config, "encoder_config", None) is not None:
        return "its stock encoder alone, on padded windows", _stock_encoder(config, model.device)
    if config.model_type == "support_set":
        return "torch's TransformerEncoder", _stock_set_encoder(model)
    if config.model_type == "dynpl":
        sizes = {name: getattr(config, name) for name in ("vocab_size", "problem_codes", "outcomes")}
        paper = DynPLModel(DynPLConfig(**sizes)).to(model.device).eval()
        return "the paper's equations", lambda batch: plain_forward(paper, batch["input_ids"], batch["attention_mask"])
    layer = model.outcome_layer
    return "its plain equations", lambda batch: F.linear(_baseline_features(model, batch), layer.weight, layer.bias)
