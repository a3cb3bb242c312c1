"""Convolutions over packed notes, as one matrix product."""

from typing import Any

import numpy as np
import torch

from .ops import product, round_rows, spare_rows


def _blank_past_end(windows: torch.Tensor, remaining: np.ndarray, width: int) -> torch.Tensor:
    """The convolutions are padded on the right: past its note's end, a window reads zeros."""
    for step in range(1, windows.shape[1] // width):
        windows[torch.from_numpy(np.flatnonzero(remaining == step)).to(windows.device), step * width :] = 0
    return windows


def _windows(vectors: torch.Tensor, remaining: np.ndarray, chosen: np.ndarray | None = None) -> torch.Tensor:
    """(tokens and a few spare rows, window * width): each token's vector, then those of the tokens after it."""
    tokens, width = len(remaining), vectors.shape[1]
    starts = np.arange(tokens) if chosen is None else chosen
    padded = np.append(starts, np.zeros(spare_rows(len(starts), vectors), starts.dtype))
    places = torch.from_numpy(padded[:, None] + np.arange(len(vectors) - tokens + 1)).to(vectors.device)
    return _blank_past_end(vectors.index_select(0, places.flatten()).view(len(padded), -1), remaining[starts], width)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, remaining: np.ndarray
    ) -> torch.Tensor:
        ctx.save_for_backward(vectors, weight)
        ctx.remaining = remaining
        return product(_windows(vectors, remaining), weight.T, bias)[: len(remaining)]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (vectors, weight), tokens = ctx.saved_tensors, len(ctx.remaining)
        gradient, d_vectors = round_rows(gradient.contiguous()), None
        if ctx.needs_input_grad[0]:
            d_vectors, width = torch.zeros_like(vectors), vectors.shape[1]
            d_windows = _blank_past_end(product(gradient, weight)[:tokens], ctx.remaining, width)
            for step, part in enumerate(d_windows.split(width, dim=1)):
                d_vectors[step : step + tokens] += part
        return d_vectors, product(_windows(vectors, ctx.remaining).T, gradient).T, gradient.sum(0), None


def convolve(
    vectors: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor,
    remaining: np.ndarray,
    chosen: np.ndarray | None = None,
) -> torch.Tensor:
    """(tokens, filters), from `vectors` (tokens + window - 1, width) and `weight` (filters, width, window).

    `remaining` (tokens,) is how many tokens are left in each one's note, itself included. `chosen` keeps only those
    tokens, and is for inference.
    """
    weight = weight.transpose(1, 2).flatten(1)
    if chosen is None:
        return _Convolve.apply(vectors, weight, bias, remaining)
    return product(_windows(vectors, remaining, chosen), weight.T, bias)[: len(chosen)]
