"""DynPL's problem extraction (section 4.3 of the paper), on packed notes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from .configuration_dynpl import DynPLConfig
from .configuration_outcomes import OutcomeConfig
from .label_attention import attend, merge_pieces, scale_queries
from .ngrams import NgramEncoder
from .packing import Chunk, PackedNotes
from .scopes import Scopes

# bfloat16 holds a multiple of 1/64 exactly, so that every precision sharpens alike.
SHARPNESS_STEPS = 64


class NgramAttention(NgramEncoder):
    """Attention over a note's n-grams, with one learned query a head."""

    def __init__(self, config: OutcomeConfig, heads: int) -> None:
        super().__init__(config)
        self.queries = nn.Linear(config.num_filters, heads, bias=False)

    def scaled_queries(self) -> torch.Tensor:
        return scale_queries(self.queries.weight)

    def heads(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The scaled query and the readout of each score, both (scores, filters)."""
        raise NotImplementedError

    def sharpness(self, lengths: np.ndarray) -> np.ndarray:
        """What the attention logits of notes of these lengths are multiplied by."""
        return np.ones(len(lengths))

    def _score_pieces(
        self, sharpness: np.ndarray, chunk: Chunk, dtype: torch.dtype
    ) -> tuple[torch.Tensor, torch.Tensor]:
        with torch.autocast(chunk.token_ids.device.type, enabled=False):
            # Without dropout a repeated n-gram has the same feature, so it is scored once and counted. A GPU scores
            # repeats sooner than the host can find them.
            if not self.training and not torch.is_grad_enabled() and chunk.token_ids.device.type == "cpu":
                features, _, counts, sizes = self.distinct_ngrams(chunk, dtype)
                repeats = torch.from_numpy(counts)
            else:
                features, repeats = self.ngram_features(chunk, dtype), None
                sizes = (chunk.sizes * len(self.convolutions)).tolist()
            if (sharpness[chunk.notes] == 1).all():
                return attend(features, *self.heads(), sizes, repeats)
            # The pieces share their queries, so the features are scaled, and the readouts' part in that is undone.
            factors = torch.from_numpy(sharpness[chunk.notes, None]).to(features)
            features = features * factors.repeat_interleave(torch.tensor(sizes, device=factors.device), dim=0)
            scores, log_mass = attend(features, *self.heads(), sizes, repeats)
            return scores / factors, log_mass

    def forward(self, notes: PackedNotes) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores, and the base-2 log of the attention's normaliser, both (notes, scores)."""
        nothing = self.heads()[0].T[:0]
        notes.sharpness = self.sharpness(notes.lengths)
        work = partial(self._score_pieces, notes.sharpness)
        scores, log_mass, owners = self.map_pieces(notes, work, (nothing, nothing))
        return merge_pieces(scores, log_mass, owners, len(notes.lengths))


class ContextHeads(nn.Module):
    """Heads that read what kind of note this is, for all problems. A rare problem could not learn that by itself."""

    def __init__(self, config: DynPLConfig) -> None:
        super().__init__()
        self.queries = nn.Linear(config.num_filters, config.context_heads, bias=False)
        self.readouts = nn.Linear(config.num_filters, config.context_heads, bias=False)
        self.shares = nn.Linear(config.context_heads, len(config.problem_codes), bias=False)

    def forward(self, scores: torch.Tensor) -> torch.Tensor:
        """From the heads' scores (notes, heads), what they add to the problems' (notes, problems)."""
        with torch.autocast(scores.device.type, enabled=False):
            return scores @ self.shares.weight.T.to(scores.dtype)


class ProblemExtractor(NgramAttention):
    """One attention head and one score a problem."""

    def __init__(self, config: DynPLConfig) -> None:
        super().__init__(config, len(config.problem_codes))
        self.readouts = nn.Linear(config.num_filters, len(config.problem_codes))
        self.context = ContextHeads(config) if config.context_heads else None
        self.scopes = Scopes(config.scope_cues, config.embedding_size) if config.mark_scopes else None

    def chunks(self, notes: PackedNotes) -> Iterator[Chunk]:
        if self.scopes is None:
            return super().chunks(notes)
        if notes.marked is None:
            marked_ids = self.scopes.mark(notes.token_ids, notes.lengths, len(self.embeddings.weight))
            notes.marked = PackedNotes(marked_ids, notes.lengths, keep_tokens=notes.keep_tokens)
        return super().chunks(notes.marked)

    def word_vectors(self, token_ids: torch.Tensor) -> torch.Tensor:
        return self.embeddings(token_ids) if self.scopes is None else self.scopes(self.embeddings, token_ids)

    def activate(self, outputs: torch.Tensor) -> torch.Tensor:
        features = super().activate(outputs)
        if not self.config.standardize_features:
            return features
        # Adding 1 to the variance leaves a faint n-gram faint, which small datasets and long notes need.
        return F.layer_norm(features, features.shape[1:], features.new_full(features.shape[1:], 2**0.5), eps=1.0)

    def sharpness(self, lengths: np.ndarray) -> np.ndarray:
        """A mention learns to lead by about the log of the usual length. A longer note's other words would drown it."""
        if self.training or (usual := self.config.usual_tokens) is None:
            return super().sharpness(lengths)
        steps = np.log(lengths.clip(min=usual)) / np.log(usual) * SHARPNESS_STEPS
        return steps.round() / SHARPNESS_STEPS

    def heads(self) -> tuple[torch.Tensor, torch.Tensor]:
        queries, readouts = self.scaled_queries(), self.readouts.weight
        if self.context is None:
            return queries, readouts
        queries = torch.cat([queries, scale_queries(self.context.queries.weight)])
        return queries, torch.cat([readouts, self.context.readouts.weight])

    def forward(self, notes: PackedNotes) -> tuple[torch.Tensor, torch.Tensor]:
        scores, log_mass = super().forward(notes)
        if self.context is not None:
            problems = self.readouts.out_features
            notes.context = self.context(scores[:, problems:])
            scores, log_mass = scores[:, :problems] + notes.context, log_mass[:, :problems]
        return scores + self.readouts.bias, log_mass
