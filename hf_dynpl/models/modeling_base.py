"""What the models of both families share: strict loading, self-contained saving, safe pushing, and the loss."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from huggingface_hub import CommitInfo
from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import cached_file

from .card_file import CARD, Cards, decode
from .hub_files import TOKENIZER_FILES, refuse_tokens, stage_card, stage_model
from .hub_repo import HubRepo
from .integrity import COPY_AGAIN, check_shapes, check_tokenizer_files, check_weights
from .pipeline_base import NotePipeline, take_push_options
from .provenance import current_provenance, weights_digest

_FETCH_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


def is_known(labels: torch.Tensor) -> torch.Tensor:
    """An unknown label is NaN or negative (such as -100)."""
    return labels >= 0


def known_label_loss(
    logits: torch.Tensor, labels: torch.Tensor, count: torch.Tensor | None = None, weights: torch.Tensor | None = None
) -> torch.Tensor:
    """The mean binary cross entropy of the known labels, each column times its `weights`.

    `count` replaces their number where the batch is one part of a step, so that the parts add up to the step's mean.
    A model's `forward` gets it in `known_counts`: the stock Trainer would take a name with "label" in it for a label.
    """
    if labels.numel() != logits.numel() or len(labels) != len(logits):
        raise ValueError(f"Expected labels of shape {tuple(logits.shape)}, but got {tuple(labels.shape)}.")
    labels = labels.reshape(logits.shape).to(logits.dtype)
    known = is_known(labels)
    losses = F.binary_cross_entropy_with_logits(logits, torch.where(known, labels, 0), weights, reduction="none")
    total = known.sum() if count is None else count
    return (losses * known).sum() / torch.where(total > 0, total, 1)


def _reference(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"


def _read_companions(source: Any, options: dict[str, Any]) -> dict[str, bytes]:
    """The tokenizer and card beside some weights. Read now, since by the next save that folder may hold another's."""
    options = {name: options[name] for name in _FETCH_OPTIONS if options.get(name) is not None}
    companions = {}
    for name in () if source is None else (*TOKENIZER_FILES, CARD):
        with suppress(OSError):  # The weights are of use without them.
            companions[name] = Path(cached_file(source, name, **options) or "").read_bytes()
    return companions


class ClinicalPreTrainedModel(PreTrainedModel):
    """A model whose saved folder holds its own code, and so loads where hf-dynpl is not installed."""

    pipeline_class: ClassVar[type[NotePipeline]]
    # The model class behind each Auto class. A family fills this in once its classes exist.
    auto_classes: ClassVar[dict[str, type]]
    accepts_loss_kwargs = False
    # The files that lay beside the weights when they were loaded.
    _companions: Mapping[str, bytes] = MappingProxyType({})
    _loaded_words = 0

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, except that damaged or mismatched files are an error: they would give wrong risks."""
        wants_info = kwargs.pop("output_loading_info", False)
        may_differ = kwargs.pop("ignore_mismatched_sizes", False)
        source = pretrained_model_name_or_path
        try:
            model, info = super().from_pretrained(
                source, *args, output_loading_info=True, ignore_mismatched_sizes=True, **kwargs
            )
        except SafetensorError as error:
            raise OSError(f"The weights in {source} are damaged or cut off ({error}). {COPY_AGAIN}") from None
        check_shapes(info, source, may_differ)
        model.freeze_as_configured()
        model._companions, model._loaded_words = _read_companions(source, kwargs), model._count_words()
        if source is not None and not (info["mismatched_keys"] or info["unexpected_keys"]):
            check_weights(model, source)
            check_tokenizer_files(model.config, model._companions, source)
        return (model, info) if wants_info else model

    def resize_token_embeddings(self, new_num_tokens: int | None = None, *args: Any, **kwargs: Any) -> Any:
        if new_num_tokens is not None:  # The vocabulary is the user's from now on.
            self.config.digests.pop("vocabulary", None)
        return super().resize_token_embeddings(new_num_tokens, *args, **kwargs)

    def _count_words(self) -> int:
        embeddings = self.get_input_embeddings()
        return 0 if embeddings is None else len(embeddings.weight)

    def freeze_as_configured(self) -> None:
        """Stop the gradients that the config says to stop. Loading makes every parameter trainable again."""

    def save_pretrained(
        self,
        save_directory: str | os.PathLike,
        is_main_process: bool = True,
        state_dict: dict[str, torch.Tensor] | None = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        """Save the model with its code, its card and the tokenizer that it was loaded with.

        A tokenizer that is in the folder already stays, unless it came with the weights that these replace. So does a
        README that a user wrote or edited.
        """
        folder = Path(save_directory)
        if folder.is_file():
            raise NotADirectoryError(f"{folder} is a file. Name a folder to save the model in.")
        push = take_push_options(folder, kwargs) if push_to_hub else None
        replaces_model = any(folder.glob("model*.safetensors"))
        pipeline = self.pipeline_class
        self.config.custom_pipelines = {pipeline.task_name: {"impl": _reference(pipeline), "pt": ["AutoModel"]}}
        classes = {"AutoConfig": type(self.config), **self.auto_classes}
        self.config.auto_map = {auto_class: _reference(cls) for auto_class, cls in classes.items()}

        has_variants = kwargs.get("variant") is not None  # They share one config.
        self.config.digests["weights"] = "" if has_variants else weights_digest(state_dict or self.state_dict())
        recorded, provenance = self.config.provenance, current_provenance(self, state_dict)
        self.config.provenance = provenance  # In the file only: a run that is under way still adds to its record.
        try:
            super().save_pretrained(save_directory, is_main_process, state_dict, **kwargs)
        finally:
            self.config.provenance = recorded
        if not self.should_save_on_this_rank(is_main_process):
            return
        custom_object_save(self, folder)
        self._cards(provenance).write(folder)
        has_tokenizer = any(os.path.lexists(folder / name) for name in TOKENIZER_FILES)
        # After a resize, the tokenizer that the model was loaded with is no longer its own.
        if (replaces_model or not has_tokenizer) and self._count_words() == self._loaded_words:
            for name in self._companions.keys() & TOKENIZER_FILES:
                (folder / name).unlink(missing_ok=True)  # It may be a link into the Hub's cache.
                (folder / name).write_bytes(self._companions[name])
        if push is not None:
            self.push_to_hub(**push)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        data_owner_approved: bool = False,
        tokenizer: Any = None,
        card: str | os.PathLike | None = None,
        token: str | bool | None = None,
        revision: str | None = None,
        create_pr: bool = False,
        commit_message: str | None = None,
        commit_description: str | None = None,
        max_shard_size: int | str | None = None,
        tags: Iterable[str] | None = None,
    ) -> CommitInfo:
        """Upload the weights, config, tokenizer, code and card, and nothing else. Every way of pushing ends here.

        Args:
            private: Only `False` makes a public repo, or allows one that is public already.
            data_owner_approved: Needed too, for a public model whose data was not all open or synthetic.
            tokenizer: By default, the one that lay beside the model when it was loaded.
            card: A file to upload as the card, in place of the model's own.

        The other arguments are as in transformers.
        """
        repo = HubRepo(repo_id, private, data_owner_approved, token, revision, create_pr)
        provenance = current_provenance(self)
        repo.permit(provenance)
        cards, own = self._cards(provenance), None if card is None else decode(Path(card).expanduser().read_bytes())
        tags = [*([tags] if isinstance(tags, str) else tags or ()), *(self.model_tags or ())]
        with TemporaryDirectory(prefix="hf-dynpl-") as name:
            folder = Path(name)
            stage_model(self, tokenizer, folder, max_shard_size or "50GB")
            stage_card(own or cards.text(repo_id), tags, folder)
            refuse_tokens(folder, token)
            repo.open()
            if repo.repo_id != repo_id:  # The Hub has added the owner's name, which the card's example needs.
                stage_card(own or cards.text(repo.repo_id), tags, folder)
            return repo.commit(folder, commit_message or "Upload model", commit_description)

    def _cards(self, provenance: dict[str, Any]) -> Cards:
        return Cards(self.config, provenance, self.pipeline_class.task_name, self._companions.get(CARD))
