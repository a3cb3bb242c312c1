"""Registers the models with transformers' Auto classes, and their pipelines as tasks."""

import os
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub.errors import StrictDataclassError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from hf_dynpl.models.configuration_base import ClinicalConfig
from hf_dynpl.models.integrity import COPY_AGAIN, check_vocabulary
from hf_dynpl.models.modeling_base import ClinicalPreTrainedModel
from hf_dynpl.models.modeling_baseline import BaselineModel
from hf_dynpl.models.modeling_dynpl import DynPLModel
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.pipeline_base import NotePipeline

MODELS: list[type[ClinicalPreTrainedModel]] = [DynPLModel, BaselineModel, SupportSetModel]

for _model in MODELS:
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    for _name, _class in _model.auto_classes.items():
        getattr(transformers, _name).register(_model.config_class, _class)
    PIPELINE_REGISTRY.register_pipeline(
        _model.pipeline_class.task_name, _model.pipeline_class, pt_model=AutoModel, type="text"
    )


def load_model(source: str | os.PathLike, *, dtype: Any = "auto", **hub_options: Any) -> tuple[Any, Any]:
    """A model and its tokenizer, from a folder or a Hub repo, with the installed code and never the folder's own."""
    name, folder = os.fspath(source), Path(source)
    if folder.is_dir():
        if not (folder / transformers.CONFIG_NAME).is_file():
            raise FileNotFoundError(f"{name} holds no finished model: it has no {transformers.CONFIG_NAME}.")
    elif folder.is_absolute() or name.startswith(".") or len(folder.parts) != 2:
        raise FileNotFoundError(f"There is no model folder {name}. Give a folder, or a Hub repo as owner/name.")
    options = {"trust_remote_code": False, **hub_options}
    try:
        config = AutoConfig.from_pretrained(name, **options)
    except (StrictDataclassError, TypeError) as error:
        raise ValueError(f"The config of {name} is damaged. {COPY_AGAIN} {error}") from None
    except OSError as error:
        if folder.is_dir():
            raise
        raise OSError(f"There is no model folder {name}, and it did not open as a Hub repo: {error}") from None
    if not isinstance(config, ClinicalConfig):
        raise ValueError(f"{name} is a {config.model_type} model, not one made by hf-dynpl.")
    model = AutoModel.from_pretrained(name, config=config, dtype=dtype, **options)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, config=config, **options)
    except (ValueError, OSError, TypeError, ImportError):  # Their messages are about converting other formats.
        raise OSError(f"The tokenizer files in {name} are missing or damaged. {COPY_AGAIN}") from None
    check_vocabulary(model.config, tokenizer.backend_tokenizer)
    return model, tokenizer


def pipeline(source: str | os.PathLike, **options: Any) -> NotePipeline:
    """The pipeline of a trained model, on the best device at hand.

    Takes `device`, `dtype`, `batch_size`, the Hub's `revision`, `token`, `cache_dir` and `local_files_only`, and
    defaults for the pipeline's own options.
    """
    loading = {"dtype", "revision", "token", "cache_dir", "local_files_only"} & options.keys()
    model, tokenizer = load_model(source, **{name: options.pop(name) for name in loading})
    return model.pipeline_class(model=model, tokenizer=tokenizer, task=model.pipeline_class.task_name, **options)
