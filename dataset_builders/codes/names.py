"""A readable name for every ICD code and category."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from .systems import ICD_SYSTEMS, lineage, roll, split_code
from .tables import listed_titles

# The approach, device and contrast of a procedure tell its siblings apart, not its group.
_PROCEDURE_DETAIL = re.compile(r"(,| using | with ).*")


def icd_name(code: str, titles: Mapping[str, str], code_counts: Mapping[str, int]) -> str | None:
    """A code's own title, or else its nearest titled parent's. The user's `titles` come before the published ones."""
    system = split_code(code)[0]
    for parent in lineage(code):
        if title := titles.get(parent) or listed_titles(system).get(parent):
            return title
        if system == "icd10pr" and (title := _procedure_group_name(parent, code_counts)):
            return title
    return None


def untitled_name(code: str) -> str:
    system, bare = split_code(code)
    return f"Unlisted {ICD_SYSTEMS[system].title} {bare}"


def name_after(members: Iterable[str]) -> str | None:
    """A name for a group that has no title, from its members' titles, the most frequent first."""
    distinct = list(dict.fromkeys(members))
    return "; ".join(distinct[:2]) + ("; and related" if len(distinct) > 2 else "") or None


def _procedure_group_name(prefix: str, code_counts: Mapping[str, int]) -> str | None:
    """ICD-10-PCS titles only its whole codes, so a table or a partial code is named after its members."""
    members = [code for code in _procedures_by_table().get(roll(prefix), []) if code.startswith(prefix)]
    members.sort(key=lambda code: -sum(code_counts.get(parent, 0) for parent in lineage(code)))
    return name_after(_PROCEDURE_DETAIL.sub("", listed_titles("icd10pr")[code]) for code in members)


@cache
def _procedures_by_table() -> dict[str, list[str]]:
    tables: dict[str, list[str]] = {}
    for code, title in sorted(listed_titles("icd10pr").items()):
        if title:
            tables.setdefault(roll(code), []).append(code)
    return tables
