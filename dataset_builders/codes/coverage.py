"""Counting the codes that the published tables do not cover."""

from collections.abc import Mapping
from typing import Any

from .systems import FREE, ICD_SYSTEMS, split_code
from .tables import ccs_category, equivalents, is_listed

# Enough to look into a gap, while a manifest or a log line stays readable.
_EXAMPLES = 10


def tally(counts: Mapping[str, int]) -> dict[str, Any]:
    """How many distinct codes, how many uses of them, and the most used ones."""
    most_used = sorted(counts, key=lambda code: (-counts[code], code))[:_EXAMPLES]
    return {
        "codes": len(counts),
        "occurrences": int(sum(counts.values())),
        "most_frequent": {code: int(counts[code]) for code in most_used},
    }


def unmapped_counts(counts: Mapping[str, int]) -> dict[str, Any]:
    """For a dataset's manifest: tallies of the ICD codes that map to nothing or have no title.

    `no_title` codes are in no published list, and take their nearest parent's name and mappings. `no_ccs` diagnoses
    are in no CCS category. `no_crosswalk` codes have no equivalent in the other ICD version, and are counted only
    where the dataset has both.
    """
    systems = {code: system for code in counts if (system := split_code(code)[0]) != FREE}
    present = set(systems.values())
    mixed = {kind for kind in ("dx", "pr") if {f"icd9{kind}", f"icd10{kind}"} <= present}
    kinds = {code: ICD_SYSTEMS[system].kind for code, system in systems.items()}
    gaps = {
        "no_title": [code for code in kinds if not is_listed(code)],
        "no_ccs": [code for code, kind in kinds.items() if kind == "dx" and not ccs_category(code)],
        "no_crosswalk": [code for code, kind in kinds.items() if kind in mixed and not equivalents(code)],
    }
    return {gap: tally({code: counts[code] for code in codes}) for gap, codes in gaps.items()}
