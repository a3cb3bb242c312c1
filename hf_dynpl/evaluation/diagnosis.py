"""Evaluating a support-set model. Each note is encoded once, for all draws and analyses."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from hf_dynpl.evaluation.bootstrap import BOOTSTRAP_DRAWS, Draws, gains, intervals, split_weights
from hf_dynpl.evaluation.curves import curves_of
from hf_dynpl.evaluation.diagnosis_figures import diagnosis_draws
from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.evaluation.metrics import label_aurocs, mean_defined
from hf_dynpl.evaluation.risk_metrics import net_benefit_table
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics
from hf_dynpl.evaluation.score_tables import ScoreTables
from hf_dynpl.evaluation.scoring import Arrays, own_batches, require_finite
from hf_dynpl.evaluation.subgroups import Subgroups
from hf_dynpl.evaluation.support_analyses import Ask, SupportAnalyses
from hf_dynpl.evaluation.support_cases import DRAWS, Cases
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.modeling_support_set import SupportSetModel
from hf_dynpl.models.support_collation import code_masks

BATCH_TOKENS, BATCH_ROWS, BATCH_SETS = 32768, 256, 1024
# A batch keeps some forty answers a row, so with many labels it has fewer rows.
BATCH_CELLS = 1 << 17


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


@contextmanager
def score_diagnoses(
    model: SupportSetModel, cases: Cases, probe: Callable[[Ask, list[int]], Arrays] | None = None
) -> Iterator[ScoreTables]:
    """The logits (cases, labels) of `draw 0` and so on, and what `probe` makes of each batch of encoded cases.

    The labels are `cases.cells(0, cases.support_size)`.
    """
    model.eval()
    batch_rows = int(np.clip(BATCH_CELLS // cases.labels.shape[1], 1, BATCH_ROWS))
    with ScoreTables() as tables:
        with torch.no_grad():
            for rows in own_batches(cases.lengths, BATCH_TOKENS, batch_rows):
                batch = rows.tolist()
                ask = _encode(model, cases, batch)
                for draw in range(cases.draws):
                    sets = [cases.support(case, draw, cases.support_size) for case in batch]
                    tables.add(rows, {f"draw {draw}": ask(batch, sets)})
                if probe is not None:
                    tables.add(rows, probe(ask, batch))
        yield tables


def score_once(model: SupportSetModel, examples: Examples, support_size: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The labels and logits, both (cases, labels), on one draw of the sets."""
    cases = Cases(model.config, examples, support_size=support_size, draws=1)
    with score_diagnoses(model, cases) as scored:
        return cases.cells(0, cases.support_size), scored["draw 0"]


def validate_diagnoses(model: SupportSetModel, examples: Examples, support_size: int | None) -> dict[str, Any]:
    """The ranking figures on one draw of the sets, which is all that validation needs."""
    first = score_once(model, examples, support_size)
    by_row = {name: mean_known(values) for name, values in row_metrics(*first).items()}
    return {"macro_auroc": mean_defined(label_aurocs(*first))} | by_row


def evaluate_diagnoses(
    model: SupportSetModel,
    examples: Examples,
    *,
    support_size: int | None = None,
    min_codes: int = 0,
    draws: int = DRAWS,
    bootstrap: int = BOOTSTRAP_DRAWS,
    seed: int = 0,
    analyses: bool = True,
    baseline: tuple[Any, Examples] | None = None,
    curves: bool = False,
) -> dict[str, Any]:
    """The paper's figures. `Cases` explains the options of the sets.

    Args:
        bootstrap: How many draws of the patients the intervals rest on. 0 leaves them out.
        analyses: Whether to add what support does by size, by frequency and by code.
        baseline: Another diagnosis model, with the same rows in its own tokens. It is given the same sets, and scored
            on the same cells. The analyses measure their gains against its answers with no support.
        curves: Whether to add `curves`.
    """
    cases = Cases(model.config, examples, support_size=support_size, min_codes=min_codes, draws=draws, seed=seed)
    weights = split_weights(patients := cases.patients(), bootstrap, seed)
    theirs = None if baseline is None else _score_baseline(model, *baseline, cases, weights)
    analysis = SupportAnalyses(model.config, cases, theirs.unsupported if theirs else None) if analyses else None
    report: dict[str, Any] = {
        "rows": len(cases),
        "task": model.config.task,
        "support_size": "all" if cases.support_size is None else cases.support_size,
        "draws": cases.draws,
    }
    with score_diagnoses(model, cases, analysis.probe if analysis else None) as scored:
        report["diagnoses"], ours = _figures(model, cases, scored, weights)
        if theirs is not None:
            report |= {"baseline": theirs.figures, "gains": gains({"diagnoses": ours}, {"diagnoses": theirs.draws})}
        effects, by_size = ({}, {}) if analysis is None else analysis.report(scored, weights)
        report |= effects
        logits = scored["draw 0"]
    cells, subgroups = cases.cells(0, cases.support_size), Subgroups(cases.groups(), patients, weights)
    report["net_benefit"] = net_benefit_table("diagnoses", cells, logits)
    report |= {"subgroups": subgroups.of_labels("diagnoses", cells, logits), "subgroups_left_out": subgroups.left_out}
    if bootstrap:
        report |= {"bootstrap": bootstrap, "intervals": intervals({"diagnoses": ours} | by_size | subgroups.draws)}
    return report | ({"curves": {"diagnoses": curves_of(cells, logits)}} if curves else {})


def _figures(model: Any, cases: Cases, scored: ScoreTables, weights: np.ndarray) -> tuple[dict[str, Any], Draws]:
    tables = (scored[f"draw {draw}"] for draw in range(cases.draws))
    return diagnosis_draws(cases, tables, weights, model.config.threshold)


class _Baseline(NamedTuple):
    figures: dict[str, Any]
    draws: Draws
    unsupported: np.ndarray  # Its logits with no support.


def _score_baseline(model: Any, other: Any, examples: Examples, cases: Cases, weights: np.ndarray) -> _Baseline:
    if not isinstance(other, SupportSetModel) or other.config.problem_codes != model.config.problem_codes:
        raise ValueError(
            "The baseline must be a diagnosis model with the same labels. Train it on the same dataset and fold, with "
            "the same --problems and --min-code-count."
        )
    cases = copy.copy(cases)
    cases.examples = examples
    with score_diagnoses(other, cases, lambda ask, batch: {"size 0": ask(batch, [()] * len(batch))}) as scored:
        return _Baseline(*_figures(other, cases, scored, weights), scored["size 0"])
