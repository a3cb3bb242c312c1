"""From a code as a person writes it to a model's labels."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from .configuration_base import ClinicalConfig
from .wording import with_dot

_SHOWN_CHARACTERS = 80
_SUGGESTIONS = 5
_MOST_NAME_PARTS = 8


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def is_missing(value: Any) -> bool:
    """Whether this is a table's empty cell: `None`, or pandas' NaN or NA."""
    return value is None or (not isinstance(value, Iterable) and str(value) in ("nan", "<NA>"))


def _spellings(code: str) -> list[str]:
    """An ICD code with and without its system and its dot. A misplaced dot is another code: 38.9 is not 389."""
    system, _, bare = code.casefold().partition(":")
    if system not in ("icd9dx", "icd9pr", "icd10dx", "icd10pr"):
        return [_folded(code)]
    return [prefix + form for form in {bare, with_dot(system, bare)} for prefix in (f"{system}:", "")]


class CodeLookup:
    """Finds a label by itself, by an ICD code that maps to it, or by its name, in any letter case."""

    def __init__(self, config: ClinicalConfig) -> None:
        self.codes, self.names = config.problem_codes, config.problem_names
        self.label_indices = config.label_indices()
        self.exact = {code: index for index, code in enumerate(self.codes)}
        # Each spelling's meanings, as labels by code. A label's own code wins over a member's, and that over a name.
        labels, members, names = self.tiers = tuple[dict[str, dict[str, list[int]]], ...]({} for _ in range(3))
        for code, index in self.exact.items():
            names.setdefault(_folded(self.names[index]), {})[code] = [index]
            for spelling in _spellings(code):
                labels.setdefault(spelling, {})[code] = [index]
        for code, indices in self.label_indices.items():
            for spelling in _spellings(code):
                members.setdefault(spelling, {})[code] = indices

    def __contains__(self, written: str) -> bool:
        return bool(self._meanings(written))

    def find(self, codes: Any) -> list[int]:
        """The sorted positions of the labels that these codes stand for. A string may join several by `;`."""
        return sorted({index for code in self._items(codes) for index in self._find_one(code)})

    def find_recorded(self, codes: Any) -> list[int]:
        """The same for a dataset's codes, as training reads them: each is all its labels, of which it may have none."""
        found = (self.label_indices.get(code) or self._find_one(code) for code in self._items(codes) if code in self)
        return sorted({index for indices in found for index in indices})

    def unknown(self, codes: Any) -> list[str]:
        """The codes that `find_recorded` passes over."""
        return [code for code in self._items(codes) if code not in self]

    def _items(self, codes: Any) -> list[str]:
        if is_missing(codes):
            return []
        is_list = isinstance(codes, Iterable) and not isinstance(codes, str | bytes)
        items = list(codes) if is_list else [codes]
        for item in items:
            if not isinstance(item, str):
                raise ValueError(f"A code must be a string, but this one is of type {type(item).__name__}.")
        if not is_list and codes not in self:
            parts = self._rejoined(codes.split(";"))
            if any(part in self for part in parts):
                return parts
        return self._rejoined(items)

    def _rejoined(self, parts: list[str]) -> list[str]:
        """Many CCS names hold a `;`, so a list that was split there has them in pieces."""
        parts, items, start = [part for part in parts if part.strip()], [], 0
        while start < len(parts):
            runs = (parts[start : start + size] for size in range(_MOST_NAME_PARTS, 1, -1))
            whole = (run for run in runs if not all(part in self for part in run) and "; ".join(run) in self)
            run = next(whole, parts[start : start + 1])
            items.append("; ".join(run))
            start += len(run)
        return items

    def _meanings(self, written: str) -> dict[str, list[int]]:
        if written in self.exact:
            return {written: [self.exact[written]]}
        labels, members, names = (tier.get(_folded(written), {}) for tier in self.tiers)
        return members | labels or names

    def _find_one(self, written: str) -> list[int]:
        meanings = self._meanings(written)
        if not meanings:
            # What is too long for a code may be a note in the wrong place, and messages get logged.
            is_short = len(written) <= _SHOWN_CHARACTERS and "\n" not in written.strip()
            shown = repr(written) if is_short else f"like this text of {len(written)} characters"
            raise ValueError(f"This model has no code {shown}. {self._closest(written)}")
        first, *others = meanings.values()
        if any(other != first for other in others):
            raise ValueError(f"{written!r} can mean {' or '.join(meanings)}. Give one of those.")
        return first

    def _closest(self, written: str) -> str:
        folded = _folded(written[:_SHOWN_CHARACTERS])
        labels, members, names = self.tiers
        # Of the tens of thousands of ICD codes, only those that begin alike are worth comparing.
        stem = folded[: folded.find(":") + 4]
        pool = {key: members[key] for key in members if key.startswith(stem)} | labels | names
        close = [name for name in names if folded in name] + get_close_matches(folded, pool, 4 * _SUGGESTIONS, 0.3)
        found = dict.fromkeys(index for key in close for indices in pool[key].values() for index in indices)
        shown = [self._shown(index) for index in list(found or range(len(self.codes)))[:_SUGGESTIONS]]
        return f"{'Closest' if found else 'It has codes such as'}: {'; '.join(shown)}."

    def _shown(self, index: int) -> str:
        code, name = self.codes[index], self.names[index]
        return code if code == name else f"{code} ({name})"
