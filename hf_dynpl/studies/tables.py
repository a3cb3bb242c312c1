"""A study's tables, as one Markdown page and as CSV files."""

from collections import Counter
from pathlib import Path
from typing import Any

import hf_dynpl
from dataset_builders import Manifest
from hf_dynpl.models.card_text import SOURCES, code
from hf_dynpl.studies.figures import Figure, Results, table_figures
from hf_dynpl.studies.kinds import KINDS, Kind
from hf_dynpl.studies.plan import Plan
from hf_dynpl.studies.sheets import markdown_table, text, write_csv

PAGE = "tables.md"
RUNS = "study.runs.csv"  # No table's name has a dot.
SYNTHETIC = "**Synthetic data.** No real patient is in the dataset {}. Its figures say nothing about real ones."
METRICS = {"map": "mAP", "map_gain": "gain in mAP", "rank": "frequency rank"}
COUNTS = ("rank", "rows", "known", "positives", "labels")


def write_tables(folder: Path, plan: Plan, results: Results) -> None:
    tables = {name: table_figures(plan, name, results) for name in plan.rows}
    has_published = any(figure.published for figures in tables.values() for figure in figures)
    parts = _introduction(plan, results, has_published)
    for name, figures in tables.items():
        records = [_record(plan, figure, has_published) for figure in figures]
        write_csv(folder / f"{name}.csv", list(records[0]), records)
        table, shown = plan.tables[name], [figure for figure in figures if figure.is_shown]
        parts += [f"## {text(table.title)}", text(table.note), *_markdown(plan, KINDS[table.kind], shown)]

    runs = [
        vars(job.run.variant)
        | {"fold": job.run.options["fold"], "seed": job.run.options["seed"], "state": result.state}
        | {"error": result.error, "file": f"runs/{job.file}"}
        for job, result in results.items()
    ]
    write_csv(folder / RUNS, list(runs[0]), runs)
    failed = {(job.run.variant.dataset, job.run.title, result.error): 1 for job, result in results.items()}
    if rows := [row for row in failed if row[-1]]:
        parts += ["## Failed runs", markdown_table(["dataset", "run", "cause"], rows)]
    (folder / PAGE).write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")


def _data(manifest: Manifest) -> str:
    source = SOURCES.get(manifest.source, manifest.source)
    return f"synthetic, laid out as {source}" if manifest.access == "synthetic" else source


def _introduction(plan: Plan, results: Results, has_published: bool) -> list[str]:
    study, manifests = plan.study, plan.grid.manifests
    states = Counter(result.state for result in results.values())
    parts = [f"# {text(study.title)}"]
    parts += [SYNTHETIC.format(code(name)) for name in manifests if manifests[name].access == "synthetic"]
    if states["finished"] < len(results):
        counts = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
        parts.append(f"**Incomplete.** Evaluations: {counts}. A figure that lacks some of its runs says so.")
    rows = [
        [
            *(name, _data(manifest), manifest.task, f"{sum(manifest.parts.values()):,}", manifest.split_rule),
            ", ".join(f"{option} {value}" for option, value in manifest.options.items()),
            *(", ".join(map(str, plan.grid.folds(name))), manifest.fingerprint[:12]),
        ]
        for name, manifest in manifests.items()
    ]
    parts.append(markdown_table(["dataset", "data", "task", "rows", "split", "built with", "folds", "digest"], rows))
    recipes = sorted({job.run.options.get("recipe", "default") for job in results})
    parts.append(
        f"Figures are means on the {plan.split} split ± the sample standard deviation over folds and seeds "
        f"({', '.join(map(str, study.seeds))}). Made by hf-dynpl {hf_dynpl.__version__} with the "
        f"{' or '.join(recipes)} recipe."
    )
    if any(result.figures and result.figures["overlap"] == "unknown" for result in results.values()):
        parts.append("**Overlap unknown.** Some runs start from a model that may have seen these patients elsewhere.")
    if study.changes:
        parts.append(f"Changed from the study's file by --set: {text('; '.join(study.changes))}.")
    if has_published:
        source = f", from {text(study.published.source)}" if study.published.source else ""
        parts.append(f"Published figures are in parentheses{source}. {text(study.published.note)}".strip())
    elif study.published.figures:
        parts.append("Published figures are shown only for the paper's own models on real MIMIC-III's test split.")
    return parts


def _record(plan: Plan, figure: Figure, has_published: bool) -> dict[str, Any]:
    record = figure.labels | {"metric": figure.metric, "mean": figure.mean, "deviation": figure.deviation}
    record |= {"draws_standard_error": figure.draws_error, "runs": len(figure.values), "planned_runs": len(figure.runs)}
    record |= {"failed_runs": sum(run.state == "failed" for run in figure.runs), "split": plan.split}
    record["data"] = _data(plan.grid.manifests[figure.labels["dataset"]])
    if has_published:
        record |= {f"published_{key}": getattr(figure.published, key, None) for key in ("mean", "deviation", "remark")}
    return record


def _markdown(plan: Plan, kind: Kind, figures: list[Figure]) -> list[str]:
    names = [name for name in figures[0].labels if any(figure.labels[name] != "" for figure in figures)]
    if len(plan.grid.manifests) == 1:
        names.remove("dataset")
    down = [name for name in names if name != kind.across]
    remarks = list(dict.fromkeys(f.published.remark for f in figures if f.published and f.published.remark))
    rows: dict[tuple, dict[tuple, str]] = {}
    for figure in figures:
        column = figure.labels[kind.across] if kind.across in names else "", figure.metric
        rows.setdefault(tuple(figure.labels[name] for name in down), {})[column] = _cell(figure, kind.digits, remarks)
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    header = [*down, *(f"{about} {_metric_title(metric)}".strip() for about, metric in columns)]
    parts = [markdown_table(header, ([*row, *(rows[row].get(column, "") for column in columns)] for row in rows))]
    if any(figure.draws_error is not None for figure in figures):
        parts.append("SE: a single run's standard error over its draws of support sets.")
    return parts + [f"{'†' * number} {text(remark)}" for number, remark in enumerate(remarks, start=1)]


def _metric_title(metric: str) -> str:
    return METRICS.get(metric) or metric.replace("_", " ").replace("auroc", "AUROC").replace("auprc", "AUPRC")


def _cell(figure: Figure, digits: int, remarks: list[str]) -> str:
    """Such as `0.861 ± 0.012, 4 of 5 runs (0.866 ± 0.011)`."""
    digits, states = 0 if figure.metric in COUNTS else digits, {run.state for run in figure.runs}

    def spelt(mean: float, deviation: float | None) -> str:
        return f"{mean:z.{digits}f}" + ("" if deviation is None else f" ± {deviation:.{digits}f}")

    if figure.mean is None:
        cell = "undefined" if "finished" in states else "failed" if states == {"failed"} else "not run"
    else:
        cell = spelt(figure.mean, figure.deviation)
        cell += "" if figure.draws_error is None else f", SE {figure.draws_error:.{digits}f}"
        cell += f", {len(figure.values)} of {len(figure.runs)} runs" * (len(figure.values) < len(figure.runs))
    if paper := figure.published:
        mark = "†" * (remarks.index(paper.remark) + 1) if paper.remark else ""
        cell += f" ({spelt(paper.mean, paper.deviation)}{mark})"
    return cell
