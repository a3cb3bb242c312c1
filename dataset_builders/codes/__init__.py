"""Code systems: ICD-9, ICD-10, CCS and phecodes, their names and their descriptions. See docs/codes.md."""

from .coverage import unmapped_counts
from .descriptions import describe
from .problem_sets import PROBLEM_SETS, ProblemSets, default_problem_sets
from .systems import CODE_SYSTEMS, normalize_code

__all__ = [
    "CODE_SYSTEMS",
    "PROBLEM_SETS",
    "ProblemSets",
    "default_problem_sets",
    "describe",
    "normalize_code",
    "unmapped_counts",
]
