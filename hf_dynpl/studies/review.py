"""What the DynPL paper's two expert studies put before their reviewers: sections 5.6 and 7."""

import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from dataset_builders import load_dataset, read_manifest
from dataset_builders.output import staged_folder
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.overlap import check_overlap
from hf_dynpl.evaluation.problem_list import score_problem_lists
from hf_dynpl.evaluation.run import model_fold
from hf_dynpl.studies.review_files import GUIDE, ReviewFiles
from hf_dynpl.training.arguments import reject_unknown

logger = logging.getLogger(__name__)

PAPER_OUTCOME = "readmission_30d"


@dataclass(frozen=True)
class ReviewSizes:
    """By default, the paper's."""

    false_positives: int = 50
    high_risk: int = 10
    others: int = 15
    top_share: float = 0.05


def confident_false_positives(labels: np.ndarray, logits: np.ndarray, thresholds: np.ndarray, count: int) -> np.ndarray:
    """(row, problem) pairs that the model flags and the codes lack, the surest first. Probabilities would tie at 1."""
    pairs = np.argwhere((labels == 0) & (expit(logits) >= thresholds))
    return pairs[np.argsort(-logits[tuple(pairs.T)], kind="stable")[:count]]


def stratified_sample(risks: np.ndarray, sizes: ReviewSizes, seed: int) -> list[tuple[int, str, int]]:
    """Rows, each with its stratum and that stratum's size. Shuffled, so their order tells a reviewer nothing."""
    rng, order = np.random.default_rng(seed), np.argsort(-risks, kind="stable")
    cut = math.ceil(round(sizes.top_share * len(risks), 9))
    sample = []
    for name, rows, wanted in (("high risk", order[:cut], sizes.high_risk), ("others", order[cut:], sizes.others)):
        if len(rows) < wanted:
            logger.warning("The stratum '%s' has only %d rows, and not %d. All are taken.", name, len(rows), wanted)
        sample += [(int(row), name, len(rows)) for row in rng.permutation(rows)[:wanted]]
    return [sample[place] for place in rng.permutation(len(sample))]


def _choose_outcome(outcomes: list[str], asked: str | None) -> str | None:
    if asked is not None:
        if not outcomes:
            raise ValueError("The model predicts no outcome. Leave --outcome out.")
        reject_unknown("outcome", [asked], outcomes)
        return asked
    if PAPER_OUTCOME in outcomes:
        return PAPER_OUTCOME
    if len(outcomes) > 1:
        raise ValueError(f"Say with --outcome whose risk the sample is drawn by: {', '.join(outcomes)}.")
    return outcomes[0] if outcomes else None


def _check_baseline(baseline: Any, outcome: str | None) -> None:
    if getattr(baseline.model.config, "architecture", None) != "conv-attn":
        raise ValueError("--baseline must be a conv-attn model: no other baseline has phrases to show.")
    if outcome not in baseline.model.config.outcomes:
        raise ValueError(f"--baseline does not predict the sample's outcome ({outcome}). Train it for that one.")


def export_review(
    pipe: Any,
    dataset: str | os.PathLike,
    out: str | os.PathLike,
    *,
    outcome: str | None = None,
    sizes: ReviewSizes = ReviewSizes(),
    baseline: Any = None,
    split: str = "test",
    seed: int = 0,
) -> Path:
    """Write the sheets and their notes into the folder `out`. `pipe` and `baseline` are pipelines."""
    model, manifest = pipe.model, read_manifest(dataset)
    if model.config.model_type != "dynpl":
        raise ValueError("Only a DynPL model has problem lists to review. Name one.")
    out = Path(out).expanduser()
    if (out / GUIDE).exists():
        raise FileExistsError(f"{out} holds a review, whose sheets may have been filled in. Name a new folder.")
    if not 0 < sizes.top_share < 1:
        raise ValueError(f"--top-share must lie between 0 and 1, such as 0.05, and not be {sizes.top_share}.")
    wants_sample = outcome is not None or sizes.high_risk + sizes.others > 0
    outcome = _choose_outcome(model.config.outcomes, outcome) if wants_sample else None
    if baseline is not None:
        _check_baseline(baseline, outcome)
    fold = model_fold(model, dataset)
    splits = load_dataset(dataset, fold)
    reject_unknown("split", [split], list(splits))
    rows = splits[split]
    for role, each in {"model": pipe, "baseline": baseline}.items():
        if each is not None:
            check_overlap(each.model.config.provenance, manifest, fold, split, rows["patient_id"][:], role)
    examples = Examples(rows, tokenize_split(pipe.tokenizer, rows))
    if not len(readable := np.flatnonzero(examples.lengths)):
        raise ValueError(f"The {split} split of {dataset} has no notes.")
    scored = {name: array[readable] for name, array in score_problem_lists(model, examples).items()}
    labels, logits = scored["problem_labels"], scored["problem_logits"]
    if sizes.false_positives and not (labels == 1).any():
        raise ValueError(
            "This split has none of the model's codes, so every problem would count as a false positive. Check "
            "--dataset, or give --false-positives 0."
        )
    pairs = confident_false_positives(labels, logits, model.problem_thresholds.cpu().numpy(), sizes.false_positives)
    if len(pairs) < sizes.false_positives:
        logger.info("The model has only %d false positives in this split.", len(pairs))

    with staged_folder(out, GUIDE) as folder:
        files = ReviewFiles(folder, rows.select(readable, keep_in_memory=True), pipe)
        files.write_false_positives([(int(row), model.config.problem_codes[problem]) for row, problem in pairs])
        if outcome is not None:
            sample = stratified_sample(scored["logits"][:, model.config.outcomes.index(outcome)], sizes, seed)
            files.write_sample(sample, outcome, baseline)
        files.write_guide(manifest, f"the {split} split of fold {fold}", outcome, sizes.top_share, seed)
    return out
