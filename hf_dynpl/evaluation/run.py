"""Evaluating a saved model on a built dataset."""

import inspect
import logging
import os
from collections.abc import Callable
from typing import Any

from dataset_builders import Manifest, load_dataset, read_manifest
from hf_dynpl.evaluation.diagnosis import evaluate_diagnoses
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.outcome_report import evaluate_outcomes
from hf_dynpl.evaluation.overlap import check_overlap
from hf_dynpl.models.provenance import lineage

logger = logging.getLogger(__name__)

# By model type. An evaluator's keyword arguments are the options that its family takes.
EVALUATORS: dict[str, Callable[..., dict[str, Any]]] = {
    "dynpl": evaluate_outcomes,
    "dynpl_baseline": evaluate_outcomes,
    "support_set": evaluate_diagnoses,
}
_SHOWN = ("model", "recipe", "source", "access", "data_access")


def model_fold(model: Any, dataset: str | os.PathLike) -> int:
    """The fold that the model was trained on or, where the dataset has one fixed split, that one."""
    folds = (record["fold"] for record in lineage(model.config.provenance) if "fold" in record)
    return next(folds, 0) if read_manifest(dataset).folds > 1 else 0


def learned_from(model: Any, manifest: Manifest) -> bool:
    """Whether the model, or one that it started from, was trained on this very dataset."""
    return any(record.get("fingerprint") == manifest.fingerprint for record in lineage(model.config.provenance))


def _check_labels(config: Any, manifest: Manifest, examples: Examples) -> None:
    outcomes, known = getattr(config, "outcomes", []), config.label_indices()
    missing = [name for name in outcomes if name not in manifest.outcomes]
    if missing == outcomes and not any(code in known for codes in examples.columns["codes"] for code in codes or ()):
        raise ValueError(
            "This split has none of the model's outcomes or codes, so nothing can be scored. Check --dataset, and the "
            "--code-system that it was built with."
        )
    if missing:
        logger.warning("The dataset lacks these outcomes of the model: %s.", ", ".join(missing))


def _origin(provenance: Any) -> dict[str, Any]:
    """What a page says of a model and those that it started from. The rest of their records may name private things."""
    origin: dict[str, Any] = {}
    for record in reversed(list(lineage(provenance))):
        origin = {key: record[key] for key in _SHOWN if key in record} | ({"parent": origin} if origin else {})
    return origin


def _context(model: Any, baseline: Any, manifest: Manifest, patients: list[str]) -> dict[str, Any]:
    dataset = {name: getattr(manifest, name) for name in ("source", "access", "fingerprint", "folds")}
    return {
        "provenance": _origin(model.config.provenance),
        **({"baseline_provenance": _origin(baseline[0].config.provenance)} if baseline else {}),
        "dataset": dataset | {"patients": len(set(patients))},
    }


def evaluate_model(
    model: Any, tokenizer: Any, dataset: str | os.PathLike, split: str = "test", *, curves: bool = False, **options: Any
) -> dict[str, Any]:
    """The model's metrics on one split of a built dataset, in the model's own fold.

    `options` go to the family's evaluator. A `baseline` among them is another model and its tokenizer. `curves` adds
    all else that `write_evaluation_report` shows, none of which is about one patient.
    """
    evaluate = EVALUATORS[model.config.model_type]
    if unknown := sorted(options.keys() - inspect.signature(evaluate).parameters.keys()):
        flag = f"--{unknown[0].replace('_', '-')}"
        raise ValueError(f"{flag} does not apply to a {model.config.model_type} model. Leave it out.")
    manifest, fold = read_manifest(dataset), model_fold(model, dataset)
    splits = load_dataset(dataset, fold)
    if split not in splits:
        raise ValueError(f"There is no split {split!r}. Choose from: {', '.join(splits)}.")
    if not len(splits[split]):
        raise ValueError(f"The {split} split of {dataset} has no rows.")
    patients = splits[split]["patient_id"][:]
    overlap = {"overlap": check_overlap(model.config.provenance, manifest, fold, split, patients)}
    examples = Examples(splits[split], tokenize_split(tokenizer, splits[split]))
    _check_labels(model.config, manifest, examples)
    if options.get("baseline"):
        other, its_tokenizer = options["baseline"]
        if model_fold(other, dataset) != fold:
            raise ValueError(
                f"The baseline was trained on another fold, and may have seen these rows. Use fold {fold}."
            )
        overlap["baseline_overlap"] = check_overlap(
            other.config.provenance, manifest, fold, split, patients, "baseline"
        )
        options["baseline"] = other, Examples(splits[split], tokenize_split(its_tokenizer, splits[split]))
    return {
        "split": split,
        "fold": fold,
        "rows": len(examples),
        **overlap,
        **evaluate(model, examples, curves=curves, **options),
        **(_context(model, options.get("baseline"), manifest, patients) if curves else {}),
    }
