"""A study's evaluation reports: a page for each few runs that were scored on the same rows."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hf_dynpl.studies.figures import Results

# More curves than this cannot be told apart in one plot.
MOST_RUNS = 8


def write_reports(folder: Path, results: Results) -> None:
    pass
