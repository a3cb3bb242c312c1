"""What the models of both families share: strict loading, self-contained saving, and the loss."""

import os
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import custom_object_save

from .pipeline_base import NotePipeline


def is_known(labels: torch.Tensor) -> torch.Tensor:
    """An unknown label is NaN or negative (such as -100)."""
    return labels >= 0


def known_label_loss(logits: torch.Tensor, labels: torch.Tensor, count: torch.Tensor | None = None) -> torch.Tensor:
    """The mean binary cross entropy of the known labels.

    `count` replaces their number where the batch is one part of a step, so that the parts add up to the step's mean.
    A model's `forward` gets it in `known_counts`: the stock Trainer would take a name with "label" in it for a label.
    """
    if labels.numel() != logits.numel() or len(labels) != len(logits):
        raise ValueError(f"Expected labels of shape {tuple(logits.shape)}, but got {tuple(labels.shape)}.")
    labels = labels.reshape(logits.shape).to(logits.dtype)
    known = is_known(labels)
    losses = F.binary_cross_entropy_with_logits(logits, torch.where(known, labels, 0), reduction="none")
    total = known.sum() if count is None else count
    return (losses * known).sum() / torch.where(total > 0, total, 1)


def _reference(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"


class ClinicalPreTrainedModel(PreTrainedModel):
    """A model whose saved folder holds its own code, and so loads where hf-dynpl is not installed."""

    pipeline_class: ClassVar[type[NotePipeline]]
    # The model class behind each Auto class. A family fills this in once its classes exist.
    auto_classes: ClassVar[dict[str, type]]
    accepts_loss_kwargs = False

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, except that missing weights are an error: random ones would give wrong risks."""
        wants_info = kwargs.pop("output_loading_info", False)
        may_differ = kwargs.pop("ignore_mismatched_sizes", False)
        source = pretrained_model_name_or_path
        try:
            model, info = super().from_pretrained(
                source, *args, output_loading_info=True, ignore_mismatched_sizes=True, **kwargs
            )
        except SafetensorError as error:
            raise OSError(f"The weights in {source} are damaged or cut off ({error}). Copy the model again.") from None
        faulty = [*info["missing_keys"], *(() if may_differ else (name for name, *_ in info["mismatched_keys"]))]
        if faulty:
            raise OSError(
                f"The weights in {source} do not match its config: {min(faulty)} is missing or has another shape. "
                "Copy the model again."
            )
        model.freeze_as_configured()
        return (model, info) if wants_info else model

    def freeze_as_configured(self) -> None:
        """Stop the gradients that the config says to stop. Loading makes every parameter trainable again."""

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> None:
        pipeline = self.pipeline_class
        self.config.custom_pipelines = {pipeline.task_name: {"impl": _reference(pipeline), "pt": ["AutoModel"]}}
        classes = {"AutoConfig": type(self.config), **self.auto_classes}
        self.config.auto_map = {auto_class: _reference(cls) for auto_class, cls in classes.items()}
        super().save_pretrained(save_directory, *args, **kwargs)
        if kwargs.get("is_main_process", True):
            custom_object_save(self, save_directory)
