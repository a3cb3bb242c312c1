"""A linear layer that is up to twice as fast as the stock one at inference on a CPU."""

import torch
from torch import nn

from .ops import product

# With fewer rows, oneDNN spends longer on rearranging the weights than it saves.
MANY_ROWS = 128


class Linear(nn.Linear):
    """`nn.Linear`, by the faster product where no gradient is wanted."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        few = values.numel() < MANY_ROWS * self.in_features
        is_plain = type(self.weight) is nn.Parameter  # A quantised weight has a product of its own.
        if few or not is_plain or torch.is_grad_enabled() or torch.is_autocast_enabled(values.device.type):
            return super().forward(values)
        rows = values.reshape(-1, self.in_features).contiguous()
        return product(rows, self.weight.T, self.bias).unflatten(0, values.shape[:-1])


def use_fast_linears(model: nn.Module) -> None:
    """Make a `Linear` of each of its stock layers, in place, so that tied weights and hooks stay as they are."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear
