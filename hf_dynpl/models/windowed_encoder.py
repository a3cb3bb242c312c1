"""Reading notes of any length through any Hugging Face encoder, a window at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoModel

from .configuration_encoder import ClinicalEncoderConfig
from .linear import use_fast_linears

# Bounds the activations of one call, however long the notes are.
BUCKET_TOKENS = 8192
# At inference on a CPU, a call has at most about this many states x their width. Larger tensors are slow to allocate.
CPU_BUCKET_CELLS = 2048 * 768
# A run shares a call with longer ones while it is at least this share of the longest, give or take a few tokens.
BUCKET_FILL, BUCKET_SLACK = 0.75, 16


def run_starts(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts, when runs of these lengths lie end to end."""
    return np.cumsum(lengths) - lengths


def run_positions(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Every position of every run, end to end.

    >>> run_positions(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    return np.repeat(starts - run_starts(lengths), lengths) + np.arange(lengths.sum())


def length_buckets(
    starts: np.ndarray, lengths: np.ndarray, device: torch.device, limit: int = 2**31, tokens: int | None = None
) -> Iterator[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
    """Runs of a flat tensor, none empty, in padded groups of like length that are at most `limit` wide.

    A group has at most `tokens` positions, by default `BUCKET_TOKENS`, or else one run.

    Yields the runs' numbers (runs,), their positions (runs, width), and a mask (runs, width) that is false on padding.
    """
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = int(lengths[order[0]])
        width = min(longest + -longest % 8, limit)  # Few shapes, since oneDNN compiles a kernel for each.
        runs = order[: max((tokens or BUCKET_TOKENS) // width, 1)]
        runs = runs[lengths[runs] >= BUCKET_FILL * longest - BUCKET_SLACK]
        order, mask = order[len(runs) :], np.arange(width) < lengths[runs, None]
        positions = starts[runs, None] + np.arange(width) * mask
        yield (
            torch.from_numpy(runs).to(device),
            torch.from_numpy(positions).to(device),
            torch.from_numpy(mask).to(device),
        )


def in_order(parts: list[torch.Tensor], places: list[torch.Tensor]) -> torch.Tensor:
    """The rows of all parts, sorted by their places."""
    return torch.cat(parts).index_select(0, torch.cat(places).argsort())


@dataclass(frozen=True)
class Windows:
    """How a batch of notes was cut. Windows lie end to end, in reading order, each with its special tokens.

    Every note has a window, an empty one too.
    """

    lengths: np.ndarray  # (windows,)
    counts: np.ndarray  # (notes,): how many windows each has
    is_word: np.ndarray  # (tokens,): false on special tokens
    truncated: np.ndarray  # (notes,)

    @property
    def starts(self) -> np.ndarray:
        return run_starts(self.lengths)

    @property
    def note_lengths(self) -> np.ndarray:
        return np.add.reduceat(self.lengths, run_starts(self.counts))


def without_pooler(encoder: Any) -> Any:
    """BERT's pooler is never read, and distributed training would wait for its gradients."""
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that a tokenizer puts before a text, and those after it."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, added = probe["input_ids"], probe["special_tokens_mask"]
    return ids[: added.index(0)], ids[len(ids) - added[::-1].index(0) :]


def note_frame(tokenizer: Any, config: ClinicalEncoderConfig) -> tuple[np.ndarray, np.ndarray]:
    """What to put before and after a note's words, so that the model reads what a call of the tokenizer would give it.

    That is nothing, unless the config was written by hand and names no special tokens for its windows.
    """
    is_unframed = tokenizer is not None and not config.window_prefix and not config.window_suffix
    before, after = special_tokens(tokenizer) if is_unframed and config.encoder_config is not None else ([], [])
    return np.array(before, dtype=np.int32), np.array(after, dtype=np.int32)


class WindowedEncoder(nn.Module):
    """Token ids in, one state a token out. A long note is cut into windows of equal length, each read by itself."""

    def __init__(self, config: ClinicalEncoderConfig, model: Any = None) -> None:
        """`model` is an encoder that is already loaded. Without it, one is built from the config."""
        super().__init__()
        self.config = config
        self.model = without_pooler(AutoModel.from_config(config.encoder_config) if model is None else model)
        use_fast_linears(self.model)

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, Windows]:
        """
        Args:
            input_ids: (notes, tokens), padded on either side, with the tokenizer's special tokens or without.
            attention_mask: (notes, tokens), 0 on padding. By default, padding is the encoder's `pad_token_id`.

        Returns:
            The states (tokens of all windows, width), and which note and window each belongs to.
        """
        if input_ids.ndim != 2 or (attention_mask is not None and attention_mask.shape != input_ids.shape):
            raise ValueError("Expected input_ids and attention_mask of one shape, (notes, tokens).")
        ids = input_ids.cpu().numpy()
        keep = ids != self._pad_id if attention_mask is None else attention_mask.cpu().numpy() != 0
        ids, windows = self.cut(ids[keep], keep.sum(axis=1))
        tokens, parts, places = torch.from_numpy(ids).to(input_ids.device), [], []
        for _, positions, mask in self.calls(windows.starts, windows.lengths, tokens.device):
            states = self.read_windows(tokens[positions], mask)
            real = mask.flatten().nonzero()[:, 0]
            parts.append(states.flatten(0, 1).index_select(0, real))
            places.append(positions.flatten()[real])
        return in_order(parts, places), windows

    def calls(
        self, starts: np.ndarray, lengths: np.ndarray, device: torch.device
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
        """The `length_buckets` of some windows, one for each call of `read_windows`."""
        tokens = BUCKET_TOKENS
        if device.type == "cpu" and not self.training:
            tokens = min(tokens, CPU_BUCKET_CELLS // self.model.config.hidden_size)
        return length_buckets(starts, lengths, device, self.config.window_size or 0, tokens)

    @property
    def _pad_id(self) -> int | None:
        return getattr(self.config.encoder_config, "pad_token_id", None)

    def read_windows(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The states (windows, length, width) of `tokens` (windows, length). `mask` is false on padding."""
        padded = tokens.masked_fill(~mask, self._pad_id or 0)
        return self.model(input_ids=padded, attention_mask=mask.long()).last_hidden_state

    def is_word(self, ids: np.ndarray) -> np.ndarray:
        """False on the special tokens that frame a window."""
        return ~np.isin(ids, self.config.window_prefix + self.config.window_suffix)

    def cut(self, ids: np.ndarray, note_lengths: np.ndarray) -> tuple[np.ndarray, Windows]:
        """From the tokens of notes that lie end to end, those of their windows."""
        config, keep = self.config, self.is_word(ids)
        prefix, suffix = config.window_prefix, config.window_suffix
        words = np.diff(np.flatnonzero(keep).searchsorted(np.cumsum(note_lengths)), prepend=0)
        read = words if config.max_windows is None else words.clip(max=config.max_windows * config.window_words)

        counts = (-(-read // config.window_words)).clip(min=1)
        place = run_positions(np.zeros_like(counts), counts)
        sizes = np.repeat(read // counts, counts) + (place < np.repeat(read % counts, counts))
        lengths = (sizes + len(prefix) + len(suffix)).clip(min=1)
        starts = run_starts(lengths)

        tokens = np.full(lengths.sum(), self._pad_id or 0, dtype=np.int64)
        is_word = np.zeros(len(tokens), dtype=bool)
        is_word[run_positions(starts + len(prefix), sizes)] = True
        tokens[is_word] = ids[keep][run_positions(run_starts(words), read)]
        tokens[starts[:, None] + np.arange(len(prefix))] = prefix
        tokens[(starts + lengths)[:, None] + np.arange(-len(suffix), 0)] = suffix
        return tokens, Windows(lengths, counts, is_word, read < words)


def run_means(values: torch.Tensor, lengths: np.ndarray, weights: np.ndarray | None = None) -> torch.Tensor:
    """The float32 mean (runs, width) of each run of `values` (rows, width). `weights` is (rows,)."""
    weights = np.ones(len(values)) if weights is None else weights
    shares = weights / np.repeat(np.add.reduceat(weights, run_starts(lengths)), lengths)
    runs = torch.from_numpy(np.repeat(np.arange(len(lengths)), lengths)).to(values.device)
    weighted = values * torch.from_numpy(shares).to(values.device, torch.float32)[:, None]
    return weighted.new_zeros(len(lengths), values.shape[1]).index_add(0, runs, weighted)
