"""The files of an upload. They are written afresh from the model in memory: nothing is copied from its folder."""

import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, get_token
from transformers import AutoTokenizer
from transformers.dynamic_module_utils import get_relative_import_files

from .card_file import CARD
from .provenance import without_paths

CONFIG, TOKENIZER_CONFIG = "config.json", "tokenizer_config.json"
TOKENIZER_FILES = ("tokenizer.json", TOKENIZER_CONFIG)
_WEIGHTS = re.compile(r"model(-\d{5}-of-\d{5})?\.safetensors(\.index\.json)?")
# What a config needs beside its declared fields.
_CONFIG_EXTRAS = ("model_type", "auto_map", "custom_pipelines", "provenance_seal")
# Options of loading, which transformers keeps in a nested config or a tokenizer's and would save again.
_LOADING_OPTIONS = ("_name_or_path", "name_or_path", "token", "hub_token", "use_auth_token", "cache_dir", "proxies")
_ACCESS_TOKEN = re.compile(rb"hf_[A-Za-z0-9]{30,}")


def stage_model(model: Any, tokenizer: Any, folder: Path, max_shard_size: int | str) -> None:
    """Fill the empty `folder` with the allow-listed files but the card, and make sure that they make a usable model."""
    if type(model).__name__ not in {cls.__name__ for cls in model.auto_classes.values()}:
        raise ValueError(
            f"{type(model).__name__} is a subclass, whose code is not among the files that may go up. Without that "
            "code it would load as another model. Push one of hf-dynpl's own classes."
        )
    model.save_pretrained(folder, max_shard_size=max_shard_size)
    tokenizer = _open_tokenizer(model, folder) if tokenizer is None else tokenizer
    tokenizer.save_pretrained(folder)

    module = inspect.getfile(type(model))
    allowed = {CONFIG, *TOKENIZER_FILES, *(Path(file).name for file in [module, *get_relative_import_files(module)])}
    for file in list(folder.rglob("*")):
        if file.is_file() and not (file.parent == folder and (file.name in allowed or _WEIGHTS.fullmatch(file.name))):
            file.unlink()
    _clean_configs(model.config, tokenizer, folder)
    model.pipeline_class(
        model=type(model).from_pretrained(folder), tokenizer=_open_tokenizer(model, folder), device="cpu"
    )


def _open_tokenizer(model: Any, folder: Path) -> Any:
    if not all((folder / name).is_file() for name in TOKENIZER_FILES):
        raise ValueError(
            f"The model has no tokenizer ({' and '.join(TOKENIZER_FILES)}), and nobody could use it without one. "
            "Save the tokenizer into the model's folder, or pass it: push_to_hub(..., tokenizer=tokenizer)."
        )
    try:
        return AutoTokenizer.from_pretrained(folder, config=model.config, trust_remote_code=False)
    except Exception:  # The tokenizers library raises no narrower one, and its message quotes the file.
        raise OSError("The model's tokenizer files are damaged. Copy the model again.") from None


def _clean_configs(config: Any, tokenizer: Any, folder: Path) -> None:
    """Leave out what says where and by whom a model was loaded, and any text that was added to a config."""

    def clean(settings: dict[str, Any]) -> dict[str, Any]:
        return without_paths({key: value for key, value in settings.items() if key not in _LOADING_OPTIONS})

    saved, options = (json.loads((folder / name).read_bytes()) for name in (CONFIG, TOKENIZER_CONFIG))
    known = {*(field.name for field in fields(config)), *_CONFIG_EXTRAS}
    saved = {key: value for key, value in saved.items() if key in known}
    saved |= {key: clean(saved[key]) for key in config.sub_configs if saved.get(key)}

    # A tokenizer declares no fields. Its settings are switches and numbers, its attributes and its arguments.
    known = {*inspect.signature(type(tokenizer)).parameters, "tokenizer_class"}
    options = {
        key: value
        for key, value in clean(options).items()
        if isinstance(value, bool | int | None) or key in known or hasattr(tokenizer, key)
    }
    for name, settings in ((CONFIG, saved), (TOKENIZER_CONFIG, options)):
        (folder / name).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


def stage_card(text: str, tags: Iterable[str], folder: Path) -> None:
    try:
        card = ModelCard(text)
    except Exception as error:  # YAML's errors, and huggingface_hub's of several kinds.
        cause = str(error).partition("\n")[0]
        raise ValueError(f"The metadata at the top of the model's card is not valid ({cause}). Correct it.") from None
    if tags:
        card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), *tags]))
    (folder / CARD).write_text(str(card) if tags else text, encoding="utf-8")


def refuse_tokens(folder: Path, token: Any) -> None:
    """Anything shaped like an access token stops the upload, as do the tokens at hand in whatever shape."""
    # A short one could be any word of the vocabulary.
    secrets = [secret.encode() for secret in (token, get_token()) if isinstance(secret, str) and len(secret) >= 16]
    for file in folder.iterdir():
        if file.is_file() and file.suffix != ".safetensors":
            content = file.read_bytes()
            if _ACCESS_TOKEN.search(content) or any(secret in content for secret in secrets):
                raise ValueError(f"The model's {file.name} holds an access token, so nothing was uploaded. Remove it.")
