"""The layers that the support-set architectures share."""

import torch
import torch.nn.functional as F
from torch import nn

from .configuration_support_set import SupportSetConfig
from .linear import Linear
from .ops import dropout
from .windowed_encoder import Windows, in_order, length_buckets, run_starts

# Up to this many keys, plain attention is twice as fast on a CPU as the fused kernel, and its weights are small.
FEW_KEYS = 1024
# Labels search in blocks of about this many numbers, so that memory does not grow with the number of labels.
BLOCK_CELLS = 1 << 24


def attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Unscaled softmax attention over (batch, heads, length, width). `mask` (batch, length) is false on padding."""
    if keys.device.type != "cpu" or keys.shape[2] > FEW_KEYS:
        return F.scaled_dot_product_attention(queries.to(keys.dtype), keys, values, mask[:, None, None], scale=1.0)
    scores = queries @ keys.mT
    return (scores + scores.new_zeros(mask.shape).masked_fill(~mask, -torch.inf)[:, None, None]).softmax(3) @ values


class TransformerLayer(nn.Module):
    """The original transformer's encoder layer. Unlike `nn.TransformerEncoderLayer`, it can compute one position."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        width, self.heads, self.rate = config.stack_width, config.num_heads, config.dropout
        self.query, self.key_value, self.output = Linear(width, width), Linear(width, 2 * width), Linear(width, width)
        self.expand, self.contract = Linear(width, 4 * width), Linear(4 * width, width)
        self.attention_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: torch.Tensor, mask: torch.Tensor, first_only: bool) -> torch.Tensor:
        """`states` is (batch, length, width), and `mask` (batch, length) is false on padding."""
        rate = self.rate if self.training else 0
        keys, values = self.key_value(states).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        states = states[:, :1] if first_only else states
        queries = self.query(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
        attended = attend(queries * keys.shape[3] ** -0.5, keys, values, mask)
        states = self.attention_norm(states + dropout(self.output(attended.transpose(1, 2).flatten(2)), rate))
        return self.output_norm(states + dropout(self.contract(self.expand(states).relu()), rate))


class Transformer(nn.Module):
    """A stack with no positions, so that the order of a set means nothing to it."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(TransformerLayer(config) for _ in range(config.num_layers or 0))

    def forward(self, states: torch.Tensor, mask: torch.Tensor, first_only: bool = False) -> torch.Tensor:
        for layer in self.layers:
            states = layer(states, mask, first_only and layer is self.layers[-1])
        return states


class SetEmbeddings(nn.Module):
    """A vector for [NULL], then one for each given code.

    A semantic vector is a learned projection of the code's row in `descriptions`, a table that training fills once,
    plus the code's own vector, which starts at zero.
    """

    descriptions: torch.Tensor | None

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        labels, width, semantic = len(config.problem_codes), config.hidden_size, config.set_embeddings == "semantic"
        self.codes = nn.Embedding(labels, width)
        self.null = nn.Parameter(torch.empty(width))
        self.ruled_out = nn.Parameter(torch.empty(width)) if config.reads_ruled_out else None
        self.register_buffer("descriptions", torch.empty(labels, width) if semantic else None)
        self.projection = Linear(width, width, bias=False) if semantic else None
        self.norm = nn.LayerNorm(width)

    def forward(self, support: torch.Tensor, ruled_out: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From two (sets, labels) masks, the vectors (sets, 1 + largest set, width) and their mask."""
        given = support if self.ruled_out is None else torch.cat([support, ruled_out], dim=1)
        sizes = given.sum(dim=1)
        # One place at least, so that every weight has a gradient even when every set is empty.
        mask = torch.arange(max(int(sizes.max()), 1), device=given.device) < sizes[:, None]
        places = torch.zeros_like(mask, dtype=torch.long).masked_scatter(mask, given.nonzero()[:, 1])
        codes = places % support.shape[1]
        vectors = self.codes(codes)
        if self.projection is not None and self.descriptions is not None:
            vectors = vectors + self.projection(self.descriptions[codes])
        if self.ruled_out is not None:
            vectors = vectors + (places != codes)[..., None] * self.ruled_out
        vectors = torch.cat([self.null.expand(len(given), 1, -1), vectors], dim=1)
        return self.norm(vectors), F.pad(mask, (1, 0), value=True)


class LabelAttention(nn.Module):
    """Each label attends to all tokens of the note, and scores what it finds (Mullenbach et al. 2018)."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.empty(len(config.problem_codes), config.hidden_size))
        self.readouts = nn.Parameter(torch.empty_like(self.queries))

    def forward(self, states: torch.Tensor, windows: Windows) -> torch.Tensor:
        """From the states (tokens, width), logits (notes, labels)."""
        lengths, parts, places = windows.note_lengths, [], []
        for notes, positions, mask in length_buckets(run_starts(lengths), lengths, states.device):
            tokens = F.embedding(positions, states)[:, None]
            step = max(BLOCK_CELLS // (len(notes) * max(tokens.shape[2:])), 1)
            logits = [
                (attend(queries.expand(len(notes), 1, -1, -1), tokens, tokens, mask)[:, 0].float() * readouts).sum(2)
                for queries, readouts in zip(self.queries.split(step), self.readouts.split(step), strict=True)
            ]
            parts.append(torch.cat(logits, dim=1))
            places.append(notes)
        return in_order(parts, places)


class PairTerm(nn.Module):
    """A direct, low-rank term from each given code to each label."""

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__()
        labels = len(config.problem_codes)
        self.source = Linear(labels, min(config.pair_rank, labels), bias=False)
        self.target = Linear(self.source.out_features, labels, bias=False)
        # How much a code of the previous admission speaks for itself, which a low rank cannot say for all codes.
        self.persistence = nn.Parameter(torch.empty(labels)) if config.task == "readmission" else None

    def forward(self, support: torch.Tensor, ruled_out: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        """All are (sets, labels). Ruling a code out is news only as far as the note made it `expected`."""
        # Codes that go together say much the same, so a large set is worth less than the sum of its codes.
        shares = support / support.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        logits = self.target(self.source((shares - ruled_out * expected).to(self.source.weight.dtype)))
        return logits if self.persistence is None else logits + support * self.persistence
