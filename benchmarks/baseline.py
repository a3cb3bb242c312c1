"""The DynPL paper's equations written plainly: the speed baseline, and the oracle for values and gradients."""

import math

import torch
import torch.nn.functional as F


def plain_attention(model, input_ids, attention_mask):
    """Features (batch, 3N, filters) and attention (batch, problems, 3N), for notes padded on the right."""
    config, extractor, training = model.config, model.extractor, model.training
    mask = attention_mask.bool()
    words = F.dropout(extractor.embeddings(input_ids) * mask[:, :, None], config.embedding_dropout, training)
    words = words.transpose(1, 2)
    maps = [F.leaky_relu(conv(F.pad(words, (0, conv.kernel_size[0] - 1)))) for conv in extractor.convolutions]
    features = torch.cat(maps, dim=2)
    if getattr(config, "standardize_features", False):  # The default recipe's, and no part of the paper.
        variance, mean = torch.var_mean(features, dim=1, correction=0, keepdim=True)
        features = (features - mean) / ((variance + 1) / 2).sqrt()
    features = F.dropout(features, config.feature_dropout, training)
    queries = extractor.queries.weight / math.sqrt(config.num_filters)
    logits = torch.bmm(queries.expand(len(features), -1, -1), features)
    logits.masked_fill_(~mask.repeat(1, len(maps))[:, None], -torch.inf)
    return features.transpose(1, 2), logits.softmax(dim=2)


def plain_forward(model, input_ids, attention_mask, labels=None, problem_labels=None):
    """The loss, outcome logits and problem logits of a `DynPLModel`'s weights."""
    config, layer = model.config, model.outcome_layer
    features, attention = plain_attention(model, input_ids, attention_mask)
    readouts = model.extractor.readouts
    scores = ((attention @ features) * readouts.weight).sum(dim=2) + readouts.bias
    logits = F.linear(F.dropout(scores - layer.center, config.score_dropout, model.training), layer.weight, layer.bias)
    loss = None
    if labels is not None:
        loss = F.binary_cross_entropy_with_logits(logits, labels)
        loss = loss + config.problem_loss_weight * F.binary_cross_entropy_with_logits(scores, problem_labels)
    return loss, logits, scores
