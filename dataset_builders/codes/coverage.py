"""Counting the codes that the published tables do not cover."""

from collections.abc import Collection, Mapping
from typing import Any

from .crosswalk import choose_versions, cross
from .systems import FREE, kind_of
from .tables import ccs_category, is_listed

# Enough to look into a gap, while a manifest stays readable.
_EXAMPLES = 10


def unmapped_counts(counts: Mapping[str, int]) -> dict[str, Any]:
    """For a dataset's manifest: tallies of the ICD codes that map to nothing or have no title.

    `no_title` codes are in no published list, and take their nearest parent's name and mappings. `no_ccs` diagnoses
    are in no CCS category. `no_crosswalk` codes have no equivalent in the ICD version that the others are put into.
    """
    kinds = {code: kind for code in counts if (kind := kind_of(code)) != FREE}
    versions = choose_versions(counts)
    gaps = {
        "no_title": [code for code in kinds if not is_listed(code)],
        "no_ccs": [code for code, kind in kinds.items() if kind == "dx" and not ccs_category(code)],
        "no_crosswalk": [code for code, kind in kinds.items() if not cross(code, versions[kind], counts)],
    }
    return {gap: _tally(codes, counts) for gap, codes in gaps.items()}


def share(codes: Collection[str], counts: Mapping[str, int], noun: str) -> str:
    """In words, how much of `counts` these codes make up."""
    tally = _tally(codes, counts)
    examples = ", ".join(list(tally["most_frequent"])[:3])
    return f"{tally['occurrences']:,} of {sum(counts.values()):,} {noun} ({len(codes):,} distinct, such as {examples})"


def _tally(codes: Collection[str], counts: Mapping[str, int]) -> dict[str, Any]:
    most_used = sorted(codes, key=lambda code: (-counts[code], code))[:_EXAMPLES]
    return {
        "codes": len(codes),
        "occurrences": int(sum(counts[code] for code in codes)),
        "most_frequent": {code: int(counts[code]) for code in most_used},
    }
