"""Evaluating a support-set model. Each note is encoded once, for all draws and analyses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.scoring import Arrays, map_examples, require_finite
from hf_dynpl.evaluation.support_analyses import Ask, SupportAnalyses
from hf_dynpl.evaluation.support_cases import DRAWS, Cases, diagnosis_metrics
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.support_collation import code_masks

BATCH_TOKENS, BATCH_ROWS, BATCH_SETS = 32768, 256, 1024


def _encode(model: SupportSetModel, cases: Cases, batch: list[int]) -> Ask:
    """Encode some cases, and give a function that answers about them. Draws often repeat, so it keeps its answers."""
    inputs = pad_token_ids([cases.examples.tokens[cases.rows[case]] for case in batch], 0)
    encoded = model.encode(**{name: tensor.to(model.device) for name, tensor in inputs.items()})
    notes, answers = {case: note for note, case in enumerate(batch)}, dict[tuple[int, ...], np.ndarray]()

    def ask(asked: Sequence[int], sets: Sequence[Sequence[int]]) -> np.ndarray:
        given = sets if model.config.reads_support else [()] * len(sets)
        keys = [(notes[case], *sorted(codes)) for case, codes in zip(asked, given, strict=True)]
        new = [key for key in dict.fromkeys(keys) if key not in answers]
        for start in range(0, len(new), BATCH_SETS):
            part = new[start : start + BATCH_SETS]
            support = torch.from_numpy(code_masks([key[1:] for key in part], cases.labels.shape[1]))
            logits = model.answer(encoded, support, notes=np.array([key[0] for key in part])).cpu().numpy()
            require_finite(logits)
            answers.update(zip(part, logits, strict=True))
        return np.stack([answers[key] for key in keys])

    return ask


def score_diagnoses(model: SupportSetModel, cases: Cases, analyses: SupportAnalyses | None = None) -> Arrays:
    """`logits` (cases, draws, labels). The labels to match are `cases.cells(draw, cases.support_size)`."""

    def step(rows: np.ndarray) -> dict[str, torch.Tensor]:
        batch = rows.tolist()
        ask = _encode(model, cases, batch)
        draws = ([cases.support(case, draw, cases.support_size) for case in batch] for draw in range(cases.draws))
        arrays = {"logits": np.stack([ask(batch, sets) for sets in draws], axis=1)}
        arrays |= {} if analyses is None else analyses.probe(ask, batch)
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    rows: Any = cases  # Batching needs only the lengths.
    return map_examples(model, rows, step, batch_tokens=BATCH_TOKENS, batch_rows=BATCH_ROWS)


def evaluate_diagnoses(
    model: SupportSetModel,
    examples: Examples,
    *,
    support_size: int | None = None,
    min_codes: int = 0,
    draws: int = DRAWS,
    seed: int = 0,
    analyses: bool = True,
    baseline: tuple[Any, Examples] | None = None,
) -> dict[str, Any]:
    """The paper's figures. `Cases` explains the options.

    Args:
        analyses: Whether to add what support does by size, by frequency and by code.
        baseline: Another diagnosis model, with the same rows in its own tokens. It is scored with no support, on the
            same cells, and the analyses' gains are measured against it.
    """
    cases = Cases(model.config, examples, support_size=support_size, min_codes=min_codes, draws=draws, seed=seed)
    theirs = None if baseline is None else _baseline_scores(model, *baseline, min_codes)
    analysis = SupportAnalyses(model.config, cases, theirs) if analyses else None
    scored = score_diagnoses(model, cases, analysis)
    return {
        "rows": len(cases),
        "task": model.config.task,
        "support_size": "all" if cases.support_size is None else cases.support_size,
        "draws": cases.draws,
        "diagnoses": diagnosis_metrics(cases, scored["logits"]),
        **({} if theirs is None else {"baseline": diagnosis_metrics(cases, theirs)}),
        **({} if analysis is None else analysis.report(scored)),
    }


def _baseline_scores(model: SupportSetModel, other: Any, examples: Examples, min_codes: int) -> np.ndarray:
    if not isinstance(other, SupportSetModel) or other.config.problem_codes != model.config.problem_codes:
        raise ValueError(
            "The baseline must be a diagnosis model with the same labels. Train it on the same dataset and fold, with "
            "the same --problems and --min-code-count."
        )
    return score_diagnoses(other, Cases(model.config, examples, support_size=0, min_codes=min_codes))["logits"][:, 0]
