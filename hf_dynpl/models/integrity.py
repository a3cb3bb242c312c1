"""Whether a model's config, weights and tokenizer are whole and belong together.

Parts of two runs often fit each other's shapes, and would then give wrong risks without a word. So a saved config has
`digests` of its weights and, where a training run made it, of its vocabulary.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from .hub_files import TOKENIZER_FILES
from .provenance import digest, weights_digest

COPY_AGAIN = "Copy the model again."


def require_finite(*scores: torch.Tensor | np.ndarray) -> None:
    if not all((part.isfinite() if isinstance(part, torch.Tensor) else np.isfinite(part)).all() for part in scores):
        raise ValueError("The model gives scores that are not finite numbers: its weights are damaged.")


def vocabulary_digest(backend: Tokenizer) -> str:
    """Tokens that a user adds later leave the others' ids as they are, and so do not count."""
    return digest(backend.get_vocab(with_added_tokens=False))


def check_vocabulary(config: Any, backend: Tokenizer) -> None:
    """`backend` is a tokenizer's `backend_tokenizer`."""
    encoder, size = getattr(config, "encoder_config", None), backend.get_vocab_size()
    rows = getattr(encoder or config, "vocab_size", size)
    if size > rows or (size < rows and encoder is None):  # An encoder may have embeddings to spare.
        difference = f"The tokenizer has {size} tokens and the model {rows}"
    elif (recorded := config.digests.get("vocabulary")) and recorded != vocabulary_digest(backend):
        difference = "The tokenizer's vocabulary is not the model's"
    else:
        return
    raise ValueError(f"{difference}: they are not from the same training run. Use the model's own tokenizer.")


def check_tokenizer_files(config: Any, files: Mapping[str, bytes], source: Any) -> None:
    """`files` lay beside the weights. `AutoTokenizer` will load them without a look at the model."""
    vocabulary, settings = TOKENIZER_FILES
    if vocabulary not in files:
        if settings in files and config.provenance:  # From these alone, a BERT tokenizer would load, and know no word.
            raise OSError(f"The tokenizer in {source} has lost its {vocabulary}. {COPY_AGAIN}")
        return
    try:
        backend = Tokenizer.from_buffer(files[vocabulary])
    except Exception:  # The tokenizers library raises no narrower one, and its message quotes the file.
        raise OSError(f"The tokenizer files in {source} are damaged or cut off. {COPY_AGAIN}") from None
    check_vocabulary(config, backend)


def check_shapes(report: Mapping[str, Any], source: Any, may_differ: bool) -> None:
    """`report` is transformers' loading info, which by itself only warns, and leaves weights at random."""
    faults = dict.fromkeys(report["missing_keys"], "is missing")
    if not may_differ:
        faults |= {name: "has another shape" for name, *_ in report["mismatched_keys"]}
        faults |= dict.fromkeys(report["unexpected_keys"], "has no place in it")
    if faults:
        name = min(faults)
        raise OSError(f"The weights in {source} do not match its config: {name} {faults[name]}. {COPY_AGAIN}")


def check_weights(model: Any, source: Any) -> None:
    config, weights = model.config, model.state_dict()
    if getattr(model, "is_quantized", False) or any(tensor.is_meta for tensor in weights.values()):
        return  # These are not the values that were saved.
    if damaged := [name for name, tensor in weights.items() if tensor.isnan().any()]:
        raise OSError(
            f"The weights in {source} are damaged: {damaged[0]} holds NaN. Copy the model again or, if its training "
            "diverged, train it with a lower learning rate."
        )
    recorded = config.digests.get("weights")
    if recorded is None and "access" in config.provenance:  # As version 0.1.0 saved a trained model.
        recorded = getattr(config, "provenance_seal", {}).get("weights")
    is_rounded = any(tensor.dtype == torch.float16 for tensor in weights.values())  # The digest bears only bfloat16.
    if recorded and not is_rounded and recorded != weights_digest(weights):
        raise OSError(
            f"The weights in {source} do not match its config: they are another run's, or were changed after saving. "
            f"{COPY_AGAIN}"
        )
