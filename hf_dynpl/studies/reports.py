"""A study's evaluation reports: a page for each few runs that were scored on the same rows."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from hf_dynpl.reporting.evaluation_report import write_evaluation_report
from hf_dynpl.studies.figures import Results

# More curves than this cannot be told apart in one plot.
MOST_RUNS = 8

Page = dict[str, dict[str, Any]]


def report_pages(results: Results) -> Iterator[tuple[str, Page]]:
    """Each page's file name, and its runs by title."""
    groups: dict[tuple[str, ...], Page] = defaultdict(dict)
    for job, result in results.items():
        if result.figures and "curves" in result.figures:
            run, variant = job.run, job.run.variant
            point = f"fold{run.options['fold']}", f"seed{run.options['seed']}"
            groups[variant.dataset, variant.outcomes or "", *point][run.title] = result.figures
    number = 0
    for about, group in groups.items():
        runs, name = list(group.items()), re.sub(r"\W+", "-", " ".join(about), flags=re.ASCII)[-120:].strip("-")
        size = math.ceil(len(runs) / math.ceil(len(runs) / MOST_RUNS))
        for start in range(0, len(runs), size):
            number += 1
            yield f"{number:02}-{name}.html", dict(runs[start : start + size])


def write_reports(folder: Path, results: Results) -> None:
    for name, runs in tqdm(list(report_pages(results)), desc="Reports", unit=" pages", leave=False, delay=1):
        write_evaluation_report(folder / name, runs)
