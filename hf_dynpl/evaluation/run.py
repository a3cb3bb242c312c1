"""Evaluating a saved model on a built dataset."""

import logging
import os
from typing import Any

from dataset_builders import load_dataset, read_manifest
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.problem_list import evaluate_problem_lists

logger = logging.getLogger(__name__)


def model_fold(model: Any, dataset: str | os.PathLike) -> int:
    """The fold that the model was trained on or, where the dataset has one fixed split, that one."""
    return model.config.provenance.get("fold", 0) if read_manifest(dataset).folds > 1 else 0


def evaluate_model(model: Any, tokenizer: Any, dataset: str | os.PathLike, split: str = "test") -> dict[str, Any]:
    """The model's metrics on one split of a built dataset, in the model's own fold."""
    manifest, fold = read_manifest(dataset), model_fold(model, dataset)
    splits = load_dataset(dataset, fold)
    if split not in splits:
        raise ValueError(f"There is no split {split!r}. Choose from: {', '.join(splits)}.")
    if not len(splits[split]):
        raise ValueError(f"The {split} split of {dataset} has no rows.")
    if model.config.provenance.get("fingerprint") != manifest.fingerprint:
        logger.warning("The model was trained on another dataset, so it may have seen patients of this split.")
    elif split != "test":
        logger.warning("The model was fitted on the %s split, so these figures flatter it.", split)
    examples = Examples(splits[split], tokenize_split(tokenizer, splits[split]))
    return {"split": split, "fold": fold, "rows": len(examples), **evaluate_problem_lists(model, examples)}
