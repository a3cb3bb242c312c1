"""Support-set diagnosis prediction (Grundmann et al. 2022): a note and some known codes in, all codes out."""

import numpy as np
import torch
from torch import nn
from transformers import initialization
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import can_return_tuple

from .configuration_support_set import SupportSetConfig
from .linear import Linear
from .modeling_base import ClinicalPreTrainedModel, known_label_loss
from .ops import dropout
from .pipeline_diagnosis import DiagnosisPipeline
from .support_fusion import FUSIONS, EncodedNotes
from .support_layers import LabelAttention, PairTerm, SetEmbeddings
from .windowed_encoder import WindowedEncoder


class SupportSetModel(ClinicalPreTrainedModel):
    """`forward` is `encode`, which reads the notes and is slow, then `answer`, which takes the codes and is fast.

    Neither keeps anything on the model, so threads can share one.
    """

    config: SupportSetConfig
    config_class = SupportSetConfig
    base_model_prefix = "support_set"
    pipeline_class = DiagnosisPipeline
    # These are the encoder's to grant or refuse.
    _supports_sdpa = _supports_flash_attn = supports_gradient_checkpointing = True
    _keep_in_fp32_modules_strict = ["label_bias"]  # noqa: RUF012

    def __init__(self, config: SupportSetConfig) -> None:
        super().__init__(config)
        if not config.problem_codes:
            raise ValueError("SupportSetConfig needs at least one entry in problem_codes.")
        if config.reads_text and config.encoder_config is None:
            raise ValueError(f"{config.architecture} reads text, so SupportSetConfig needs an encoder_config.")
        self.encoder = WindowedEncoder(config) if config.reads_text else None
        self.label_attention = LabelAttention(config) if config.reads_text and config.label_attention else None
        self.set_embeddings = SetEmbeddings(config) if config.reads_support else None
        self.pair_term = PairTerm(config) if config.reads_support and config.pair_rank else None
        self.fusion = FUSIONS[config.architecture](config)
        self.classifier = Linear(self.fusion.size, len(config.problem_codes), bias=False)
        self.label_bias = nn.Parameter(torch.empty(len(config.problem_codes)))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.LayerNorm):
            initialization.ones_(module.weight)
            initialization.zeros_(module.bias)
            return
        for name, tensor in (*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)):
            if name in ("bias", "label_bias", "persistence"):
                initialization.zeros_(tensor)
            else:
                initialization.normal_(tensor, std=0.02)

    def get_input_embeddings(self) -> nn.Module | None:
        return None if self.encoder is None else self.encoder.model.get_input_embeddings()

    def encode(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None) -> EncodedNotes:
        """Read notes (batch, tokens) once, for any number of calls of `answer`."""
        logits = self.label_bias.float().expand(len(input_ids), -1)
        if self.encoder is None:
            return EncodedNotes((), logits, None)
        states, windows = self.encoder(input_ids, attention_mask)
        states = dropout(states, self.config.dropout if self.training else 0)
        if self.label_attention is not None:
            logits = logits + self.label_attention(states * (self.config.state_scale or 1), windows)
        return EncodedNotes(self.fusion.prepare(states, windows), logits, windows)

    def answer(
        self,
        encoded: EncodedNotes,
        support: torch.Tensor | None = None,
        ruled_out: torch.Tensor | None = None,
        notes: np.ndarray | None = None,
    ) -> torch.Tensor:
        """Logits (sets, labels) in float32, calibrated in eval mode.

        Args:
            support: (sets, labels), 1 on the codes of each support set. By default, the sets are empty.
            ruled_out: (sets, labels), 1 on the codes that this admission is known not to have.
            notes: (sets,), the number of the note that each set asks about. By default, one set a note.
        """
        notes = np.arange(len(encoded)) if notes is None else np.array(notes)
        logits, (scale, shift) = self._raw_logits(encoded, support, ruled_out, notes), self.config.calibration
        return logits if self.training else logits * scale + shift

    def _raw_logits(
        self, encoded: EncodedNotes, support: torch.Tensor | None, ruled_out: torch.Tensor | None, notes: np.ndarray
    ) -> torch.Tensor:
        logits = encoded.logits[notes]
        if self.set_embeddings is None:
            return logits + self.classifier(self.fusion(encoded, notes))
        support, ruled_out = _code_mask("support", support, logits), _code_mask("ruled_out", ruled_out, logits)
        if self.pair_term is not None:
            expected = logits.detach().sigmoid() * self.config.reads_ruled_out
            logits = logits + self.pair_term(support, ruled_out, expected)
        return logits + self.classifier(self.fusion(encoded, notes, *self.set_embeddings(support, ruled_out)))

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        support: torch.Tensor | None = None,
        ruled_out: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        known_counts: dict[str, torch.Tensor] | None = None,
    ) -> SequenceClassifierOutput:
        """
        Args:
            input_ids: (batch, tokens) of any length, as the tokenizer gives them or without special tokens.
            attention_mask: (batch, tokens), 0 on padding.
            token_type_ids: Not read, since a note is one segment.
            support: (batch, labels), 1 on the known codes; or (batch, sets, labels), for several sets a note.
            ruled_out: Likewise, 1 on the codes that are ruled out.
            labels: Likewise: 0, 1, or NaN or negative for a cell that counts in no loss.
            known_counts: The number of known `labels` to divide the loss by, where this batch is one part of a step.
        """
        for name, codes in (("support", support), ("ruled_out", ruled_out)):
            if codes is not None and not (isinstance(codes, torch.Tensor) and codes.ndim in (2, 3)):
                raise ValueError(f"Expected {name} as a (batch, labels) tensor of 0 and 1. The pipeline takes codes.")
        several = next((codes for codes in (support, ruled_out) if codes is not None and codes.ndim == 3), None)
        sets = 1 if several is None else several.shape[1]
        support, ruled_out = (None if codes is None else codes.flatten(0, -2) for codes in (support, ruled_out))
        notes = np.arange(len(input_ids)).repeat(sets)
        logits = self.answer(self.encode(input_ids, attention_mask), support, ruled_out, notes)
        logits = logits if several is None else logits.view(several.shape)
        loss = None if labels is None else known_label_loss(logits, labels, (known_counts or {}).get("labels"))
        return SequenceClassifierOutput(loss=loss, logits=logits)


def _code_mask(name: str, codes: torch.Tensor | None, logits: torch.Tensor) -> torch.Tensor:
    if codes is None:
        return torch.zeros_like(logits, dtype=torch.bool)
    if codes.shape != logits.shape:
        raise ValueError(f"Expected {name} of shape {tuple(logits.shape)}, a 0 or 1 a label, not {tuple(codes.shape)}.")
    return codes.to(logits.device) > 0


SupportSetModel.auto_classes = {"AutoModel": SupportSetModel, "AutoModelForSequenceClassification": SupportSetModel}

__all__ = ["EncodedNotes", "SupportSetModel"]
