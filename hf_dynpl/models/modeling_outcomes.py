"""What DynPL and its baselines share: the outcome layer, starting weights, and the tokens that they read."""

import torch
import torch.nn.functional as F
from torch import nn
from transformers import initialization

from .modeling_base import ClinicalPreTrainedModel
from .ops import dropout
from .packing import PackedNotes


class OutcomeLayer(nn.Module):
    """Section 4.4: a logistic regression on the problem scores, measured from `center`, then Platt scaling.

    After training, `center` is the average training patient's scores, and `bias` that patient's raw log-odds.
    A baseline's scores are its features.
    """

    center: torch.Tensor
    scale: torch.Tensor
    shift: torch.Tensor

    def __init__(self, problems: int, outcomes: int) -> None:
        super().__init__()
        # With no outcome there is nothing to train, and distributed training would wait for these gradients.
        self.weight = nn.Parameter(torch.empty(outcomes, problems), requires_grad=outcomes > 0)
        self.bias = nn.Parameter(torch.empty(outcomes), requires_grad=outcomes > 0)
        self.register_buffer("center", torch.empty(problems))
        self.register_buffer("scale", torch.empty(outcomes))
        self.register_buffer("shift", torch.empty(outcomes))

    def forward(self, scores: torch.Tensor, dropout_rate: float) -> torch.Tensor:
        centered = dropout(scores - self.center, dropout_rate if self.training else 0)
        with torch.autocast(scores.device.type, enabled=False):
            logits = F.linear(centered, self.weight.to(scores.dtype), self.bias.to(scores.dtype))
        return logits if self.training else logits * self.scale + self.shift

    @torch.no_grad()
    def recenter(self, center: torch.Tensor) -> None:
        """Measure scores from another point, leaving every prediction as it is."""
        self.bias.add_(self.weight @ (center - self.center))
        self.center.copy_(center)


class OutcomeModel(ClinicalPreTrainedModel):
    """A model that ends in an `OutcomeLayer`."""

    outcome_layer: OutcomeLayer

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            initialization.normal_(module.weight)
        elif isinstance(module, (nn.Conv1d, nn.Linear)):
            initialization.xavier_uniform_(module.weight)
            if module.bias is not None:
                initialization.zeros_(module.bias)
        elif isinstance(module, OutcomeLayer):
            bound = module.weight.shape[1] ** -0.5
            initialization.uniform_(module.weight, -bound, bound)
            initialization.ones_(module.scale)
            for tensor in (module.bias, module.center, module.shift):
                initialization.zeros_(tensor)
        elif isinstance(module, nn.LSTM):
            for parameter in module.parameters():
                initialization.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)

    def _mask(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
        if attention_mask is None:
            return input_ids != (-1 if self.config.pad_token_id is None else self.config.pad_token_id)
        return attention_mask

    def _pack(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> PackedNotes:
        notes = PackedNotes.from_padded(input_ids, self._mask(input_ids, attention_mask))
        return notes.keep_last(self.config.max_tokens)

    def _average_if_empty(self, scores: torch.Tensor, notes: PackedNotes) -> torch.Tensor:
        """An empty note says nothing, so outside training it is the average patient's."""
        if self.training:
            return scores
        has_text = torch.from_numpy(notes.lengths > 0).to(scores.device)
        return torch.where(has_text[:, None], scores, self.outcome_layer.center)
