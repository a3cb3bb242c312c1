"""The subgroups that every source reports in the same words."""

from bisect import bisect_right

GROUPS = ("sex", "age_band")
UNKNOWN = "unknown"
_BAND_STARTS = (0, 2, 18, 45, 65, 80)
_BANDS = ("0-1", "2-17", "18-44", "45-64", "65-79", "80+")


def demographic_groups(sex: str | None, age: float | None) -> dict[str, str]:
    """
    >>> demographic_groups("F", 44.9), demographic_groups("U", None)
    ({'sex': 'female', 'age_band': '18-44'}, {'sex': 'unknown', 'age_band': 'unknown'})
    """
    band = UNKNOWN if age is None or age < 0 else _BANDS[bisect_right(_BAND_STARTS, age) - 1]
    return {"sex": {"F": "female", "M": "male"}.get((sex or "").strip().upper(), UNKNOWN), "age_band": band}
