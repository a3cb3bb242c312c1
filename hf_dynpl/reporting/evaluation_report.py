"""One page that shows, and compares, what `evaluate_model` has measured."""

import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from hf_dynpl.evaluation.subgroups import FEWEST_PATIENTS
from hf_dynpl.models.card_text import SOURCES
from hf_dynpl.models.provenance import lineage
from hf_dynpl.models.wording import SYNTHETIC_NOTICE
from hf_dynpl.reporting.evaluation_report_sections import MOST_SUBGROUPS, Section
from hf_dynpl.reporting.evaluation_report_tables import Result
from hf_dynpl.reporting.pages import notices, outcome_title, private_file, render_page
from hf_dynpl.reporting.plots_canvas import run_key

SYNTHETIC_TEST_NOTICE = "Figures that were measured on synthetic data say nothing of real patients."


def write_evaluation_report(path: str | os.PathLike[str], runs: Mapping[str, Result]) -> None:
    """Write one self-contained HTML page. Runs that have the same outcome or task share its tables and plots.

    Args:
        runs: For each title, a result of `evaluate_model(..., curves=True)`, as it is or read back from JSON.
    """
    page = render_evaluation_report(runs)
    with private_file(path) as stream:
        stream.write(page)


def render_evaluation_report(runs: Mapping[str, Result]) -> str:
    if not runs:
        raise ValueError("An evaluation report needs at least one run.")
    for title, result in runs.items():
        if not (isinstance(result, Mapping) and {"curves", "provenance", "dataset"} <= result.keys()):
            raise ValueError(f"The run {title!r} has no curves. Make it with evaluate_model(..., curves=True).")
    titles, results = list(map(str, runs)), list(runs.values())
    configs = [SimpleNamespace(provenance=result["provenance"]) for result in results]
    sentences = notices(*configs)
    if SYNTHETIC_NOTICE not in sentences and any(result["dataset"]["access"] == "synthetic" for result in results):
        sentences.append(SYNTHETIC_TEST_NOTICE)
    if len(runs) > 1:  # The table of runs tells which.
        sentences = [sentence.replace("This model", "At least one model here") for sentence in sentences]

    sections = []
    parts = dict.fromkeys(part for result in results for part in result["curves"])
    for part in sorted(parts, key=lambda part: "." not in part):
        members = {run: result for run, result in enumerate(results) if part in result["curves"]}
        kind, _, outcome = part.partition(".")
        title = outcome_title(outcome, configs[min(members)]) if outcome else kind.capitalize()
        sections.append(Section(part, title, members, titles))
    return render_page(
        "evaluation.html",
        title="Evaluation report",
        notices=sentences,
        styles=["evaluation.css"],
        runs=[_run(run, title, result) for run, (title, result) in enumerate(zip(titles, results, strict=True))],
        sections=sections,
        differing=any(len(set(map(_rows_scored, section.results.values()))) > 1 for section in sections),
        draws=sorted({result["bootstrap"] for result in results if "bootstrap" in result}),
        fewest_patients=FEWEST_PATIENTS,
        most_subgroups=MOST_SUBGROUPS,
    )


def _rows_scored(result: Result) -> tuple[Any, ...]:
    return result["dataset"]["fingerprint"], *(result.get(key) for key in ("split", "fold", "rows", "support_size"))


def _source(source: str | None, access: str | None) -> str:
    return "synthetic data" if access == "synthetic" else SOURCES.get(source or "", "unrecorded data")


def _model(record: Result) -> str:
    return record.get("model", "unrecorded") + (f", {record['recipe']} recipe" if "recipe" in record else "")


def _learned_from(record: Result) -> str:
    sources = (_source(step.get("source"), step.get("data_access") or step.get("access")) for step in lineage(record))
    return ", after ".join(dict.fromkeys(sources))


def _run(run: int, title: str, result: Result) -> dict[str, Any]:
    record, baseline, dataset = result["provenance"], result.get("baseline_provenance"), result["dataset"]
    fold = f" of fold {result['fold']}" if dataset.get("folds", 1) > 1 else ""
    return {
        "title": title,
        "key": run_key(run),
        "model": _model(record),
        "learned_from": _learned_from(record),
        "baseline": None if baseline is None else f"{_model(baseline)}, from {_learned_from(baseline)}",
        "scored_on": f"{_source(dataset['source'], dataset['access'])}, {result['split']} split{fold}",
        "result": result,
    }
