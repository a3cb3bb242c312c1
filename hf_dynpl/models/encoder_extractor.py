"""DynPL's problem extraction from the states of a Hugging Face encoder."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from .configuration_dynpl import DynPLConfig
from .label_attention import attend, merge_pieces, scale_queries
from .ops import compute_dtype, dropout, zero_of
from .packing import KEPT_TOKEN_BYTES, PackedNotes
from .windowed_encoder import WindowedEncoder, run_starts


@dataclass
class WindowFeatures:
    """The windows of one call of the encoder, without their special tokens."""

    features: torch.Tensor  # (tokens, width)
    places: np.ndarray  # (tokens,): where each stands in its note
    notes: np.ndarray  # (windows,): the note of each window
    sizes: list[int]  # the tokens in each window


class EncoderExtractor(nn.Module):
    """One attention head and one score a problem, over all of a note's own tokens, whichever window they are in."""

    def __init__(self, config: DynPLConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = WindowedEncoder(config)
        width = self.encoder.model.config.hidden_size
        self.queries = nn.Linear(width, len(config.problem_codes), bias=False)
        self.readouts = nn.Linear(width, len(config.problem_codes))

    def scaled_queries(self) -> torch.Tensor:
        return scale_queries(self.queries.weight)

    def read(self, notes: PackedNotes) -> Iterator[WindowFeatures]:
        """A bounded number of windows at a time, in no useful order. An empty note has none."""
        device, ids = notes.token_ids.device, notes.token_ids.cpu().numpy()
        framed, windows = self.encoder.cut(ids, notes.lengths)
        places = np.full(len(framed), -1)
        places[windows.is_word] = np.flatnonzero(self.encoder.is_word(ids))
        owners, note_starts = np.repeat(np.arange(len(notes.lengths)), windows.counts), run_starts(notes.lengths)
        filled = np.flatnonzero(np.add.reduceat(windows.is_word, windows.starts))
        tokens, room = torch.from_numpy(framed).to(device), notes.keep_tokens * KEPT_TOKEN_BYTES
        buckets = self.encoder.calls(windows.starts[filled], windows.lengths[filled], device)
        for number, (runs, positions, mask) in enumerate(buckets):
            if (part := notes.kept_windows.get(number)) is None:
                found = np.where(mask.cpu().numpy(), places[positions.cpu().numpy()], -1)
                rows, sizes = np.flatnonzero(found >= 0), (found >= 0).sum(axis=1)
                states = self.encoder.read_windows(tokens[positions], mask).flatten(0, 1)
                whose = owners[filled[runs.cpu().numpy()]]
                features = self._features(states.index_select(0, torch.from_numpy(rows).to(device)))
                within = found.ravel()[rows] - np.repeat(note_starts[whose], sizes)
                part = WindowFeatures(features, within, whose, sizes.tolist())
            room -= part.features.nbytes
            if room >= 0:
                notes.kept_windows[number] = part
            yield part

    def token_features(self, notes: PackedNotes) -> torch.Tensor:
        """All features at once, (tokens, width), in reading order. A special token's are zero."""
        features = self.queries.weight.new_zeros(len(notes.token_ids), self.queries.in_features)
        for part in self.read(notes):
            features[np.repeat(run_starts(notes.lengths)[part.notes], part.sizes) + part.places] = part.features
        return features

    def _features(self, states: torch.Tensor) -> torch.Tensor:
        """Standardised, since encoders differ severalfold in the length of their states."""
        features = F.layer_norm(states, states.shape[1:]).to(compute_dtype(self.queries.weight))
        return dropout(features, self.config.feature_dropout if self.training else 0)

    def forward(self, notes: PackedNotes) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores, and the base-2 log of the attention's normaliser, both (notes, problems)."""
        queries, pieces, owners = self.scaled_queries(), [], [np.empty(0, dtype=np.int64)]
        for part in self.read(notes):
            with torch.autocast(queries.device.type, enabled=False):
                pieces.append(attend(part.features, queries, self.readouts.weight, part.sizes))
            owners.append(part.notes)
        if not pieces:
            nothing = queries.T[:0] + zero_of(self)
            pieces.append((nothing, nothing))
        scores, log_mass = (torch.cat(parts) for parts in zip(*pieces, strict=True))
        whose = torch.from_numpy(np.concatenate(owners)).to(queries.device)
        scores, log_mass = merge_pieces(scores, log_mass, whose, len(notes.lengths))
        return scores + self.readouts.bias, log_mass
