"""What a model's record of its training allows, and whether that record still describes its weights."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import torch

# From the freest to share to the most guarded. None is data of which there is no record.
_ACCESS = ("synthetic", "open", None, "private", "credentialed")
_REASONS = {
    "credentialed": "was trained on credentialed data. PhysioNet asks that models derived from MIMIC be treated as "
    "sensitive, and be shared on PhysioNet under the same agreement as MIMIC itself",
    "private": "was trained on private data, and a model's weights, vocabulary and labels can reveal patients' records",
    None: "has no record of all the data that it was trained on, or its weights were changed after that record was "
    "made. That data may be confidential: PhysioNet, for one, asks that models of MIMIC be shared under MIMIC's terms",
}
# The entries that tell one run from another.
_RUN = ("access", "fingerprint", "fold", "training", "validation", "parent")


def lineage(provenance: Any) -> Iterator[Mapping[str, Any]]:
    """The record of a model, then those of the models that it started from. A damaged one counts as empty."""
    record = provenance if isinstance(provenance, Mapping) else {}
    yield record
    if "parent" in record and record["parent"] is not None:
        yield from lineage(record["parent"])


def usual_rates(provenance: Any) -> dict[str, float]:
    """Each outcome's rate in the model's own training split. A model of version 0.1.0 recorded none."""
    return dict(next(lineage(provenance)).get("outcome_rates") or {})


def strictest_access(provenance: Any) -> str | None:
    """A model is as guarded as the most guarded data that it, or any model that it started from, learned from."""
    found = (record.get("access") for record in lineage(provenance))
    return max((access if access in _ACCESS else None for access in found), key=_ACCESS.index)


def restriction(provenance: Any) -> str | None:
    """Why the model is not free to be made public, as what follows "This model". None where it is."""
    return _REASONS.get(strictest_access(provenance))


def is_local_path(value: Any) -> bool:
    """
    >>> [is_local_path(value) for value in ("/home/ann/bert", "C:/bert", "owner/name", "/", 3)]
    [True, True, False, False, False]
    """
    if not isinstance(value, str):
        return False
    paths = PurePosixPath(value), PureWindowsPath(value)
    return value.startswith(("~/", "./", "../")) or any(path.is_absolute() and len(path.parts) > 1 for path in paths)


def without_paths(value: Any) -> Any:
    """A JSON value with each local path cut down to its last name: folders are named after people and projects."""
    if isinstance(value, Mapping):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_paths(item) for item in value]
    return PureWindowsPath(value).name if is_local_path(value) else value


def digest(value: Any) -> str:
    """A short hash of a value that stays the same after a trip through JSON."""
    return hashlib.sha256(json.dumps(json.loads(json.dumps(value)), sort_keys=True).encode()).hexdigest()[:16]


def run_digest(provenance: Mapping[str, Any]) -> str:
    return digest([provenance.get(key) for key in _RUN])


def weights_digest(weights: Mapping[str, torch.Tensor]) -> str:
    """Of the values as bfloat16 holds them, so that a model which was only loaded in that type is the same model."""
    values = (tensor.detach().to("cpu", torch.bfloat16).contiguous().view(torch.int16) for tensor in weights.values())
    return digest(sorted(hashlib.sha256(tensor.numpy().tobytes()).hexdigest() for tensor in values))


def current_provenance(model: Any, weights: Mapping[str, torch.Tensor] | None = None) -> dict[str, Any]:
    """The provenance to save with these weights, by default the model's own.

    The first save of a run's record seals it to the weights, in `config.provenance_seal`. Weights that change later,
    as under the stock Trainer, have seen data that the record knows nothing of, and have not earned its figures. The
    record then describes only their parent.
    """
    provenance = without_paths(model.config.provenance)
    if "access" not in provenance:
        return provenance
    seal = {"run": run_digest(provenance), "weights": weights_digest(weights or model.state_dict())}
    earlier = getattr(model.config, "provenance_seal", None) or {}
    if earlier.get("run") == seal["run"] and earlier != seal:
        return {"parent": provenance}
    model.config.provenance_seal = seal
    return provenance
