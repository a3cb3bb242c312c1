"""DynPL (Lovelace et al. 2020): outcomes predicted from extracted problems."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import initialization
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_dynpl import DynPLConfig
from .encoder_extractor import EncoderExtractor
from .extractor import ProblemExtractor
from .modeling_base import known_label_loss
from .modeling_outcomes import OutcomeLayer, OutcomeModel
from .packing import PackedNotes
from .pipeline_problem_list import ProblemListPipeline
from .scopes import STARTING_SCALE, Scopes
from .windowed_encoder import WindowedEncoder


@dataclass
class DynPLOutput(ModelOutput):
    """`logits` is (batch, outcomes), calibrated in eval mode. `problem_logits` is (batch, problems)."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    problem_logits: torch.Tensor | None = None


class DynPLModel(OutcomeModel):
    """Extracts problems from a note, and predicts outcomes that are linear in the problems' scores."""

    config: DynPLConfig
    config_class = DynPLConfig
    base_model_prefix = "dynpl"
    pipeline_class = ProblemListPipeline
    _keep_in_fp32_modules_strict = ["outcome_layer", "problem_thresholds", "readouts", "shares"]  # noqa: RUF012
    # These are an encoder's to grant or refuse.
    _supports_sdpa = _supports_flash_attn = supports_gradient_checkpointing = True
    problem_thresholds: torch.Tensor

    def __init__(self, config: DynPLConfig) -> None:
        super().__init__(config)
        if not config.problem_codes:
            raise ValueError("DynPLConfig needs at least one entry in problem_codes.")
        self.extractor = ProblemExtractor(config) if config.encoder_config is None else EncoderExtractor(config)
        self.outcome_layer = OutcomeLayer(len(config.problem_codes), len(config.outcomes))
        # The probability from which the patient likely has each problem.
        self.register_buffer("problem_thresholds", torch.empty(len(config.problem_codes)))
        self.post_init()
        self.freeze_as_configured()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, DynPLModel):
            initialization.constant_(module.problem_thresholds, 0.5)
        elif isinstance(module, Scopes):
            initialization.constant_(module.scale, STARTING_SCALE)
            initialization.zeros_(module.shift)

    def freeze_as_configured(self) -> None:
        self.get_input_embeddings().requires_grad_(not self.config.freeze_embeddings)
        self.outcome_layer.requires_grad_(bool(self.config.outcomes))

    @property
    def encoder(self) -> WindowedEncoder | None:
        return getattr(self.extractor, "encoder", None)

    def get_input_embeddings(self) -> Any:
        return self.extractor.embeddings if self.encoder is None else self.encoder.model.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        if self.encoder is None:
            self.extractor.embeddings = value
        else:
            self.encoder.model.set_input_embeddings(value)

    def _pack(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> PackedNotes:
        if self.encoder is not None:  # The tokenizer's special tokens are no part of a note's length.
            is_word = torch.from_numpy(self.encoder.is_word(input_ids.cpu().numpy())).to(input_ids.device)
            attention_mask = self._mask(input_ids, attention_mask).bool() & is_word
        return super()._pack(input_ids, attention_mask)

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        problem_labels: torch.Tensor | None = None,
        known_counts: dict[str, torch.Tensor] | None = None,
        token_type_ids: torch.Tensor | None = None,
    ) -> DynPLOutput:
        """
        Args:
            input_ids: (batch, tokens), padded on either side.
            attention_mask: (batch, tokens), 0 on padding. By default, padding is `config.pad_token_id`.
            labels: (batch, outcomes): 0, 1, or NaN or negative for unknown.
            problem_labels: (batch, problems), likewise.
            known_counts: The numbers of known `labels` and `problem_labels` to divide the losses by, where this batch
                is one part of a training step.
            token_type_ids: Not read, since a note is one segment. An encoder's tokenizer may give them.
        """
        notes = self._pack(input_ids, attention_mask)
        scores = self._average_if_empty(self.extractor(notes)[0], notes)
        logits = self.outcome_layer(scores, self.config.score_dropout)

        loss, counts = None, known_counts or {}
        if labels is not None:
            weights = [self.config.outcome_loss_weights.get(name, 1.0) for name in self.config.outcomes]
            loss = known_label_loss(logits, labels, counts.get("labels"), logits.new_tensor(weights))
        if problem_labels is not None:
            problem_loss = known_label_loss(scores, problem_labels, counts.get("problem_labels"))
            loss = self.config.problem_loss_weight * problem_loss + (0 if loss is None else loss)
        return DynPLOutput(loss=loss, logits=logits, problem_logits=scores)


class DynPLForSequenceClassification(DynPLModel):
    """The same weights as a stock classifier: `logits` are the outcomes' or, in a model with none, the problems'."""

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        """`problem_labels` may be given too. If it were named here, the stock Trainer would insist on it."""
        if not self.config.outcomes:
            kwargs, labels = {"problem_labels": labels} | kwargs, None
        output = super().forward(input_ids, attention_mask, labels, **kwargs, return_dict=True)
        logits = output.logits if self.config.outcomes else output.problem_logits
        return SequenceClassifierOutput(loss=output.loss, logits=logits)


DynPLModel.auto_classes = {
    "AutoModel": DynPLModel,
    "AutoModelForSequenceClassification": DynPLForSequenceClassification,
}

__all__ = ["DynPLForSequenceClassification", "DynPLModel", "DynPLOutput"]
