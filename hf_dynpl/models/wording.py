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
