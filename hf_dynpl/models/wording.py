"""The words and number formats that every page, notebook and terminal uses for a result."""

from typing import Any

from .provenance import lineage

RESEARCH_NOTICE = "This is research software, not a medical device. Do not use it for decisions about a patient's care."
SYNTHETIC_NOTICE = "This model learned from synthetic data, so its predictions have no clinical meaning."
SYNTHETIC_PARENT_NOTICE = "This model started from one that learned from synthetic data."
_OUTCOME_TITLES = {
    "bounceback": "ICU bounceback",
    "readmission_30d": "30-day ICU readmission",
    "mortality_in_hospital": "In-hospital mortality",
    "mortality_30d": "30-day mortality",
    "er_visit": "Emergency visit",
    "life_threatening": "Life-threatening event",
}
_SYSTEM_TITLES = {
    "icd9dx": "ICD-9",
    "icd9pr": "ICD-9 procedure",
    "icd10dx": "ICD-10",
    "icd10pr": "ICD-10 procedure",
    "ccs": "CCS",
}
_SOURCES_WITH_TITLES = ("mimic3", "mimic4", "vaers")


def notices(*configs: Any) -> list[str]:
    """The sentences that anything which shows these models' results must carry."""
    own, inherited = False, False
    for config in configs:
        first, *parents = ("synthetic" in (r.get("data_access"), r.get("access")) for r in lineage(config.provenance))
        own, inherited = own or first, inherited or any(parents)
    return [RESEARCH_NOTICE, *([SYNTHETIC_NOTICE] if own else [SYNTHETIC_PARENT_NOTICE] if inherited else [])]


def outcome_title(name: str, config: Any = None) -> str:
    """An outcome's name, for reading. Give the config: a user's own `readmission_30d` need not be to an ICU.

    >>> outcome_title("mortality_30d"), outcome_title("needs_ICU_bed")
    ('30-day mortality', 'Needs ICU bed')
    """
    is_ours = config is None or next(lineage(config.provenance)).get("source") in _SOURCES_WITH_TITLES
    if is_ours and name in _OUTCOME_TITLES:
        return _OUTCOME_TITLES[name]
    words = name.replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def percent(probability: float) -> str:
    """No model is sure, so nothing is rounded to 0% or 100%.

    >>> [percent(value) for value in (0.0001, 0.0234, 0.0999, 0.5, 0.999)]
    ['<0.1%', '2.3%', '10%', '50%', '>99%']
    """
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}" if probability <= 0.99 else ">99%"


def signed(log_odds: float) -> str:
    """
    >>> signed(1.374), signed(-0.001)
    ('+1.37', '0.00')
    """
    return f"{log_odds:+.2f}" if abs(log_odds) >= 0.005 else "0.00"


def against_usual(risk: float, usual: float | None) -> str:
    """A risk as a multiple of the cohort's rate, or nothing where that is unknown."""
    if not usual:
        return ""
    ratio = risk / usual
    times = "<0.1" if ratio < 0.1 else f"{ratio:.1f}" if ratio < 9.95 else f"{ratio:.0f}"
    return f"{times}\N{MULTIPLICATION SIGN} the usual {percent(usual)}"


def unread_part(result: Any) -> str | None:
    """What to tell the reader of a result whose note was cut. The two families cut at opposite ends."""
    if not (result.get("truncated") if isinstance(result, dict) else getattr(result, "truncated", False)):
        return None
    return (
        f"The note is longer than this model reads: its {'start' if isinstance(result, dict) else 'end'} went unread."
    )


def code_title(code: str) -> str:
    """A label as a coder writes it.

    >>> [code_title(code) for code in ("icd9dx:4280", "icd9dx:E8788", "icd9pr:389", "icd10dx:I10", "ccs:98", "gout")]
    ['ICD-9 428.0', 'ICD-9 E878.8', 'ICD-9 procedure 38.9', 'ICD-10 I10', 'CCS 98', 'gout']
    """
    system, _, bare = code.partition(":")
    if system not in _SYSTEM_TITLES:
        return code
    return f"{_SYSTEM_TITLES[system]} {with_dot(system, bare) if system not in ('ccs', 'icd10pr') else bare}"


def with_dot(system: str, bare: str) -> str:
    dot = 2 if system == "icd9pr" else 4 if system == "icd9dx" and bare[:1] in "eE" else 3
    return f"{bare[:dot]}.{bare[dot:]}".rstrip(".")
