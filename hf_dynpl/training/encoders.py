"""What `--encoder` names: a pretrained encoder, or a tiny one made on the spot."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError
from tokenizers.processors import TemplateProcessing
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig, BertModel
from transformers.tokenization_utils_base import VERY_LARGE_INTEGER

from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.configuration_encoder import ClinicalEncoderConfig
from hf_dynpl.models.windowed_encoder import WindowedEncoder, run_means, special_tokens, without_pooler
from hf_dynpl.models.word_encoding import encode_notes
from hf_dynpl.training.word_tokenizer import learn_vocabulary, word_tokenizer

DEFAULT_ENCODER = "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract"
TINY = "tiny"
TINY_CONFIG = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
TINY_WINDOW = 128


@dataclass
class Encoder:
    """An encoder before training. Its weights are fetched only by `load`, so every process can afford to open one."""

    name: str
    config: Any

    @classmethod
    def open(cls, name: str) -> "Encoder":
        if name == TINY:
            return cls(name, BertConfig(**TINY_CONFIG, max_position_embeddings=TINY_WINDOW, pad_token_id=0))
        config = _fetch(AutoConfig, name)
        if config.is_encoder_decoder or config.sub_configs or not hasattr(config, "vocab_size"):
            raise ValueError(f"--encoder {name} is a {config.model_type} model. Name a text encoder, such as a BERT.")
        # Where it lay on this machine is no business of those who get the model, and training is in float32.
        config.name_or_path, config.dtype = "", None
        return cls(name, config)

    @property
    def is_pretrained(self) -> bool:
        return self.name != TINY

    @property
    def public_name(self) -> str:
        """What a model may record of it."""
        folder = Path(self.name).expanduser()
        return folder.resolve().name if self.is_pretrained and folder.is_dir() else self.name

    def make_tokenizer(self, train: Any, min_patients: int) -> Any:
        """The tiny encoder's vocabulary ships with the model: it has only words that `min_patients` patients share."""
        if not self.is_pretrained:
            return tiny_tokenizer(learn_vocabulary(train, min_patients))
        # A note that spells out a special token must not pass for one. The model reads any length.
        tokenizer = _fetch(AutoTokenizer, self.name, split_special_tokens=True, model_max_length=VERY_LARGE_INTEGER)
        if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError(f"--encoder {self.name} has no tokenizer that the tokenizers library reads. Name another.")
        return tokenizer

    def config_fields(self, tokenizer: Any) -> dict[str, Any]:
        """The fields of a `ClinicalEncoderConfig` that describe this encoder."""
        if not self.is_pretrained:
            self.config.vocab_size = len(tokenizer)
        prefix, suffix = special_tokens(tokenizer)
        return {"encoder_config": self.config, "window_prefix": prefix, "window_suffix": suffix}

    def load(self) -> Any:
        """The encoder with its starting weights. Call `config_fields` first."""
        if not self.is_pretrained:
            return BertModel(self.config, add_pooling_layer=False)
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # Its report lists the pretraining head, which is meant to go.
        try:
            model, info = _fetch(AutoModel, self.name, dtype=torch.float32, output_loading_info=True)
        finally:
            transformers.logging.set_verbosity(verbosity)
        if missing := sorted(without_pooler(model).state_dict().keys() & set(info["missing_keys"])):
            raise OSError(f"The weights of --encoder {self.name} lack {missing[0]}. Fetch it again, or name another.")
        return model


def _fetch(auto_class: Any, name: str, **options: Any) -> Any:
    folder = Path(name).expanduser()
    try:
        return auto_class.from_pretrained(str(folder) if folder.is_dir() else name, trust_remote_code=False, **options)
    except (OSError, ValueError, HfHubHTTPError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise OSError(
            f"The encoder {name} could not be opened: {cause}\nGive --encoder a Hub name that this machine can reach, "
            f"or a folder that holds one. `--encoder {TINY}` needs no download."
        ) from None


def tiny_tokenizer(words: Sequence[str]) -> Any:
    """DynPL's word tokenizer, with BERT's special tokens."""
    # Words are in lower case, so no note can spell these.
    tokenizer = word_tokenizer(["[CLS]", "[SEP]", *words])
    special = [(token, tokenizer.convert_tokens_to_ids(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("[CLS] $A [SEP]", special_tokens=special)
    return tokenizer


@torch.no_grad()
def read_phrases(model: Any, fields: dict[str, Any], tokenizer: Any, phrases: Sequence[str]) -> torch.Tensor:
    """The mean state (phrases, width) of each phrase's words. `fields` are `Encoder.config_fields`."""
    reader = WindowedEncoder(ClinicalEncoderConfig(**copy.deepcopy(fields), max_windows=1), model.eval())
    means = []
    for start in range(0, len(phrases), 256):
        token_ids = [note.token_ids for note in encode_notes(tokenizer, phrases[start : start + 256])]
        states, windows = reader(**pad_token_ids(token_ids, 0))
        # The special tokens count only for a phrase that has nothing else.
        means.append(run_means(states, windows.note_lengths, windows.is_word + 1e-6))
    return torch.cat(means)
