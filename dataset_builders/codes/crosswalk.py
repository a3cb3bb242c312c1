"""Putting ICD-9 and ICD-10 codes into one version, so that heart failure is one problem and not two."""

from collections import Counter
from collections.abc import Mapping

from .systems import ICD_SYSTEMS, split_code
from .tables import equivalents

# ICD-10 to ICD-9 merely drops detail, while the way back must make it up. So ICD-9 wins unless it is rare. The line
# lies far from MIMIC-IV's even mix, so that all of its folds get the same version.
MIN_ICD9_SHARE = 0.1


def choose_versions(code_counts: Mapping[str, int]) -> dict[str, int]:
    """The ICD versions into which the diagnoses (`dx`) and the procedures (`pr`) of a training set are put."""
    totals: Counter[str] = Counter()
    for code, count in code_counts.items():
        totals[split_code(code)[0]] += count
    uses = {kind: (totals[f"icd9{kind}"], totals[f"icd10{kind}"]) for kind in ("dx", "pr")}
    return {kind: 9 if icd9 >= MIN_ICD9_SHARE * (icd9 + icd10) else 10 for kind, (icd9, icd10) in uses.items()}


def cross(code: str, version: int, code_counts: Mapping[str, int]) -> tuple[str, ...]:
    """The codes that say the same in an ICD version: none where there is no equivalent.

    Of equally good ways, the one that the data's own coders used most wins. I50.9 may be 428.0 or 428.9, and only
    the hospital's habit makes it one problem with the heart failure that was coded in ICD-9.
    """
    if ICD_SYSTEMS[split_code(code)[0]].version == version:
        return (code,)
    return max(equivalents(code), key=lambda way: min(code_counts.get(part, 0) for part in way), default=())
