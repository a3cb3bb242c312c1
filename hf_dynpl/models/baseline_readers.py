"""How each text baseline (section 5.1 of the DynPL paper) turns packed notes into one vector a note."""

import numpy as np
import torch
from torch import nn

from .configuration_baseline import BaselineConfig
from .extractor import NgramAttention
from .label_attention import LN2, merge_pieces
from .ngrams import NgramEncoder
from .ops import dropout, widen, zero_of
from .packing import Chunk, PackedNotes


class MaxReader(NgramEncoder):
    """CNN-Max: each filter's largest value in the note."""

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__(config)
        self.width = config.num_filters * len(config.kernel_sizes)

    def _peaks(self, chunk: Chunk, dtype: torch.dtype) -> tuple[torch.Tensor]:
        with torch.autocast(chunk.token_ids.device.type, enabled=False):
            pieces = self.ngram_features(chunk, dtype).view(-1, self.width).split(chunk.sizes.tolist())
            return (widen(torch.stack([piece.amax(0) for piece in pieces])),)

    def read(self, notes: PackedNotes) -> torch.Tensor:
        zeros = widen(self.embeddings.weight.new_zeros(len(notes.lengths), self.width))
        peaks, owners = self.map_pieces(notes, self._peaks, (zeros[:0],))
        return zeros.scatter_reduce(0, owners[:, None].expand_as(peaks), peaks, "amax", include_self=False)


class AttentionReader(NgramAttention):
    """Conv-Attn: the n-grams' features, averaged by one attention head."""

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__(config, heads=1)
        self.width = config.num_filters

    def heads(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The one query, read out along each axis in turn."""
        query = self.scaled_queries()
        return query.repeat(self.width, 1), torch.eye(self.width, dtype=query.dtype, device=query.device)

    def read(self, notes: PackedNotes) -> torch.Tensor:
        return self(notes)[0]


def _run_lstm(lstm: nn.LSTM, vectors: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
    """The states for `vectors`, which hold every note's first token, longest note first, then every second, and so on.

    It is one dense call for each stretch in which no note ends: a `PackedSequence` would miss the CPU's fused kernel.
    """
    ends = np.unique(lengths[lengths > 0])
    steps, running = np.diff(ends, prepend=0), (lengths >= ends[:, None]).sum(1)
    state: tuple[torch.Tensor, ...] | None = None
    outputs = []
    for stretch, notes in zip(vectors.split((steps * running).tolist()), running.tolist(), strict=True):
        carried = state and tuple(part[:, :notes].contiguous() for part in state)
        output, state = lstm(stretch.unflatten(0, (-1, notes)), carried)
        outputs.append(output.flatten(0, 1))
    return torch.cat(outputs)


class LstmReader(nn.Module):
    """LSTM-Attn: a bidirectional LSTM's states, averaged by additive attention."""

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__()
        self.config, self.width = config, 2 * config.lstm_size
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.rightward, self.leftward = (nn.LSTM(config.embedding_size, config.lstm_size) for _ in range(2))
        self.keys = nn.Linear(self.width, config.lstm_size)
        self.queries = nn.Linear(config.lstm_size, 1, bias=False)

    def read(self, notes: PackedNotes) -> torch.Tensor:
        lengths, device = notes.lengths, notes.token_ids.device
        if not len(notes.token_ids):
            return widen(zero_of(self)).expand(len(lengths), self.width)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        tokens, ends = np.arange(len(owners)), np.cumsum(lengths)[owners]
        positions = tokens - ends + lengths[owners]
        by_step = np.lexsort((-lengths[owners], positions))

        with torch.autocast(device.type, enabled=False):  # Rounding errors would build up along a note.
            vectors = dropout(self.embeddings(notes.token_ids), self.config.embedding_dropout if self.training else 0)
            halves = []
            for lstm, order in ((self.rightward, by_step), (self.leftward, (ends - 1 - positions)[by_step])):
                index = torch.from_numpy(order).to(device)
                halves.append(_run_lstm(lstm, vectors.index_select(0, index), lengths).index_select(0, index.argsort()))
            states = torch.cat(halves, dim=1)
            logits = widen(self.queries(self.keys(states).tanh())) / LN2
            # Each token is a piece of its note.
            pieces = widen(states), logits.expand_as(states), torch.from_numpy(owners).to(device)
            return merge_pieces(*pieces, len(lengths))[0]


READERS: dict[str, type[MaxReader | AttentionReader | LstmReader]] = {
    "cnn-max": MaxReader,
    "conv-attn": AttentionReader,
    "lstm-attn": LstmReader,
}
