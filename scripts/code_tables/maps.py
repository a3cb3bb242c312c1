"""Completing a published map, which lists one year's billable codes, so that it answers for any code.

A crosswalk's value is its ways, apart by spaces, each way being bare codes joined by `+`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import pairwise

from dataset_builders.codes.systems import lineage, roll, split_code

from .sources import Gem

_RESIDUAL = re.compile(r"(?<!with )unspecified|without (mention of )?complication|uncomplicated", re.IGNORECASE)


def best_ways(gem: Gem, reverse: Gem, ccs: Mapping[str, str], titles: Mapping[str, str]) -> dict[str, str]:
    """Of a code's equivalents, those that best keep its CCS category and lead back to it, the closest title first."""
    leads_back = {(to, code) for code, found in reverse.items() for lists in found for part in lists for to in part}
    words = {code: set(re.findall(r"\w+", title.lower())) for code, title in titles.items()}

    def ways_of(code: str) -> str:
        def fit(target: str) -> tuple[bool, bool]:
            return ccs.get(target) == ccs.get(code), (code, target) in leads_back

        def likeness(target: str) -> float:
            ours, theirs = words.get(code, set()), words.get(target, set())
            # A word that the source lacks is a detail made up, unless it says that there is no detail.
            return len(ours & theirs) / (len(ours | (theirs - {"unspecified"})) or 1)

        ways = [[max(part, key=lambda to: (fit(to), likeness(to))) for part in lists] for lists in gem[code]]
        best = max((max(map(fit, way)) for way in ways), default=None)
        ways = [way for way in ways if max(map(fit, way)) == best]
        ways.sort(key=lambda way: (len(way), -max(map(likeness, way))))
        return " ".join("+".join(split_code(target)[1] for target in way) for way in ways)

    return {code: ways_of(code) for code in gem}


def add_other_years(values: Mapping[str, str], predecessors: Mapping[str, str]) -> dict[str, str]:
    """Give a code that is newer than the map its predecessor's value, and a retired one its last successor's."""
    completed = dict(values)
    for code in predecessors.keys() - values.keys():
        former, seen = code, set()
        while former not in values and former in predecessors and former not in seen:
            seen.add(former)
            former = predecessors[former]
        if former in values:
            completed[code] = values[former]
    covered = {parent for code in values for parent in lineage(code)}
    # The last of a run of new codes is the "other" or "unspecified" one.
    completed |= {old: values[new] for new, old in sorted(predecessors.items()) if new in values and old not in covered}
    return completed


def add_parents(
    values: Mapping[str, str], titles: Mapping[str, str], combine: Callable[[list[str]], str]
) -> dict[str, str]:
    """Give a value to each code that is not billable, as other countries' coders and short notes write them.

    Such a code leaves a detail out, so it is read as its child that does the same: E11 as E11.9, without
    complications, and an injury as its first encounter. With no such child, its members' values are combined.
    """
    children: dict[str, set[str]] = defaultdict(set)
    members: dict[str, list[str]] = defaultdict(list)
    for code in sorted(values):
        line = list(lineage(code))
        for child, parent in pairwise(line):
            children[parent].add(child)
            members[parent].append(code)

    completed = dict(values)
    for parent in sorted(children.keys() - values.keys(), key=len, reverse=True):
        default = _default_child(parent, sorted(children[parent]), titles)
        completed[parent] = completed[default] if default else combine([values[code] for code in members[parent]])
    return completed


def majority(values: list[str]) -> str:
    return Counter(values).most_common(1)[0][0]


def common_parent(values: list[str], system: str) -> str:
    """The narrowest code that holds the equivalents of most members, or nothing where no category does."""
    if len(set(values)) == 1:
        return values[0]
    firsts = [f"{system}:{re.split('[ +]', value)[0]}" for value in values if value]
    category, count = Counter(map(roll, firsts)).most_common(1)[0]
    if count <= len(firsts) / 2:
        return ""
    inside = [code for code in firsts if roll(code) == category]
    return next(split_code(parent)[1] for parent in lineage(inside[0]) if all(c.startswith(parent) for c in inside))


def differences(values: Mapping[str, str]) -> dict[str, str]:
    """Only the codes whose value is not their parent's."""
    return {code: value for code, value in values.items() if value != ("" if code == roll(code) else values[code[:-1]])}


def _default_child(parent: str, children: list[str], titles: Mapping[str, str]) -> str | None:
    system, bare = split_code(parent)
    if len(children) == 1:
        return children[0]
    if system == "icd10pr":
        return None
    if system == "icd10dx" and len(bare) == 6:
        return next((child for child in children if child.endswith("A")), None)
    vagueness = len(_RESIDUAL.findall(titles.get(parent, "")))
    residual = [
        child for child in children if child[-1] in "09" and len(_RESIDUAL.findall(titles.get(child, ""))) > vagueness
    ]
    return residual[-1] if residual else None
