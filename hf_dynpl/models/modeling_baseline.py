"""The DynPL paper's baselines: outcomes predicted straight from a note or, by the oracle, from the true codes."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import ModelOutput, can_return_tuple

from .baseline_readers import READERS
from .configuration_baseline import BaselineConfig
from .modeling_base import is_known, known_label_loss
from .modeling_outcomes import OutcomeLayer, OutcomeModel
from .pipeline_outcomes import OutcomePipeline


@dataclass
class BaselineOutput(ModelOutput):
    """`logits` is (batch, outcomes), calibrated in eval mode. They are linear in `features`, (batch, width)."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    features: torch.Tensor | None = None


class BaselineModel(OutcomeModel):
    """CNN-Max, Conv-Attn, LSTM-Attn or the oracle, as `config.architecture` says."""

    config: BaselineConfig
    config_class = BaselineConfig
    base_model_prefix = "baseline"
    pipeline_class = OutcomePipeline
    _keep_in_fp32_modules_strict = ["outcome_layer"]  # noqa: RUF012

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__(config)
        for name in ("outcomes",) if config.reads_text else ("outcomes", "problem_codes"):
            if not getattr(config, name):
                raise ValueError(f"The {config.architecture} model's config needs at least one entry in {name}.")
        self.reader = READERS[config.architecture](config) if config.reads_text else None
        width = len(config.problem_codes) if self.reader is None else self.reader.width
        self.outcome_layer = OutcomeLayer(width, len(config.outcomes))
        self.post_init()
        self.freeze_as_configured()

    def freeze_as_configured(self) -> None:
        if self.reader is not None:
            self.reader.embeddings.requires_grad_(not self.config.freeze_embeddings)

    def get_input_embeddings(self) -> nn.Embedding | None:
        return None if self.reader is None else self.reader.embeddings

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        if self.reader is None:
            raise ValueError("The oracle reads no text, so it has no word vectors.")
        self.reader.embeddings = value

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        problem_labels: torch.Tensor | None = None,
        known_counts: dict[str, torch.Tensor] | None = None,
    ) -> BaselineOutput:
        """The arguments are `DynPLModel`'s. A text model ignores `problem_labels`, and they are all that the oracle
        reads: it takes an unknown one to be the average patient's.
        """
        if self.reader is None:
            center = self.outcome_layer.center
            if problem_labels is None or problem_labels.shape[1:] != center.shape:
                raise ValueError(
                    f"The oracle reads true codes, and no text. Give it problem_labels of shape (batch, {len(center)})."
                )
            features, rate = torch.where(is_known(problem_labels), problem_labels.to(center.dtype), center), 0.0
        else:
            if input_ids is None:
                raise ValueError(f"The {self.config.architecture} model reads text. Give it input_ids.")
            notes = self._pack(input_ids, attention_mask)
            features, rate = self._average_if_empty(self.reader.read(notes), notes), self.config.score_dropout
        logits = self.outcome_layer(features, rate)
        loss = None if labels is None else known_label_loss(logits, labels, (known_counts or {}).get("labels"))
        return BaselineOutput(loss=loss, logits=logits, features=features)


class BaselineForSequenceClassification(BaselineModel):
    """The same weights as a stock classifier, whose Trainer insists on every label that `forward` names."""

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        output = super().forward(input_ids, attention_mask, labels, **kwargs, return_dict=True)
        return SequenceClassifierOutput(loss=output.loss, logits=output.logits)


BaselineModel.auto_classes = {
    "AutoModel": BaselineModel,
    "AutoModelForSequenceClassification": BaselineForSequenceClassification,
}

__all__ = ["BaselineForSequenceClassification", "BaselineModel", "BaselineOutput"]
