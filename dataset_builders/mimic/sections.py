"""Cut discharge summaries down to what was known at admission. The patterns are in sections.yaml.

Where a line could be either a heading or content, it is taken for a heading: losing a line costs little, while
one line of the hospital course gives the answer away.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import yaml

_DATA = yaml.safe_load(files(__package__).joinpath("sections.yaml").read_text(encoding="utf-8"))


def _any_of(patterns: str | list[str]) -> re.Pattern[str]:
    return re.compile(patterns if isinstance(patterns, str) else "|".join(f"(?:{one})" for one in patterns), re.I)


_KEPT = {heading: _any_of(patterns) for heading, patterns in _DATA["kept"].items()}
_LATE, _ENDING, _ENDING_LABELS, _INNER, _PROSE, _SAYS_ADMISSION, _DISCHARGE_EXAM = (
    _any_of(_DATA[name])
    for name in ("late", "ending", "ending_labels", "inner", "prose", "says_admission", "discharge_exam")
)
_RUN_IN = re.compile(rf"\b(?:{_any_of(_DATA['run_in']).pattern})\s*:$", re.I)
_EXAM = "PHYSICAL EXAM"
_LONGEST_LABEL = 7  # words
# A label runs to a colon that is not a clock's, to a spaced dash, or to the end of the line.
_LABEL = re.compile(r"(?P<mark>[\W_]*(?:\d+[.)]\s*)?)(?P<label>[^:]{1,80}?)\s*(?P<end>:(?!\d\d\b)|\s-+\s|[\s*=#_-]*$)")


class _Label(NamedTuple):
    """What a line's first words could be, whichever section they are in."""

    section: str | None = None
    late: bool = False
    ends: bool = False
    unknown_words: int = 0


@lru_cache(maxsize=1 << 16)
def _classify(label: str, has_colon: bool) -> _Label:
    label = " ".join(label.strip("*_ ").split())
    for section, pattern in _KEPT.items():
        if pattern.fullmatch(label):
            return _Label(section=section)
    is_prose = bool(_PROSE.search(label))
    if _LATE.fullmatch(label) and (has_colon or not is_prose):
        return _Label(late=True, ends=True)
    if _ENDING.fullmatch(label):
        return _Label(ends=True)
    if not has_colon or is_prose:
        return _Label()
    if _ENDING_LABELS.fullmatch(label):
        return _Label(ends=True)
    words = len(label.split())
    return _Label(unknown_words=0 if words > _LONGEST_LABEL or _INNER.fullmatch(label) else words)


class _Summary:
    """Reads one summary line by line."""

    def __init__(self, text: str, is_addendum: bool) -> None:
        self.sections: dict[str, list[str]] = defaultdict(list)
        self._current: str | None = None
        self._late = is_addendum
        after_blank = True
        for line in text.splitlines():
            for piece in _split_run_in(line):
                self._read(piece, after_blank)
                after_blank = not piece.strip()

    def _read(self, line: str, after_blank: bool) -> None:
        could_be_heading = ":" in line or " -" in line or line.isupper() or len(line.split()) <= _LONGEST_LABEL
        if could_be_heading and (found := _LABEL.match(line)):
            rest, is_item = line[found.end() :], bool(found["mark"].strip())
            label = _classify(found["label"], found["end"] == ":")
            if label.section:
                self._open(label.section, found["label"], is_plain=found["end"] == ":" and not is_item)
                line = rest
            elif label.ends or (not is_item and self._is_heading(label.unknown_words, rest, after_blank)):
                self._late |= label.late or (self._current == _EXAM and bool(_DISCHARGE_EXAM.search(line)))
                self._current = None
        if self._current == _EXAM and (turn := _DISCHARGE_EXAM.search(line)):
            self.sections[_EXAM].append(line[: line.rfind(". ", 0, turn.start() + 2) + 1])
            self._current, self._late = None, True
        if self._current:
            self.sections[self._current].append(line)

    def _has_text(self, section: str) -> bool:
        return any(map(str.strip, self.sections[section]))

    def _open(self, section: str, label: str, is_plain: bool) -> None:
        # A second "Allergies:" or "Physical exam:", met among results or in the course, is part of those.
        is_repeat = self._current is None and self._has_text(section)
        # So is "# Allergies:", one problem among the course's, or a wrapped line that holds only "complaints".
        is_doubtful = self._late and (section in _DATA["repeated_at_discharge"] or not is_plain)
        self._current = None if is_repeat or (is_doubtful and not _SAYS_ADMISSION.search(label)) else section

    def _is_heading(self, words: int, rest: str, after_blank: bool) -> bool:
        """Whether a label that no list knows starts a section of its own."""
        if not words or not self._current:
            return False
        return after_blank or not rest.strip() or (words > 1 and self._current not in _DATA["lists"])


def _split_run_in(line: str) -> list[str]:
    """The line, cut before each heading that lost its line break."""
    if ":" not in line:
        return [line]
    cuts = [0]
    for colon in re.finditer(":", line):
        if found := _RUN_IN.search(line, max(cuts[-1], colon.end() - 40), colon.end()):
            cuts.append(found.start())
    return [line[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True) if start != end]


def admission_note(summaries: Iterable[tuple[str, bool]]) -> str:
    r"""The admission note in an admission's (text, is_addendum) summaries. Empty if they give no history.

    >>> admission_note([("HPI: Two days of cough.\nhospital course: Intubated.\nAllergies:\nNone", False)])
    'PRESENT ILLNESS: Two days of cough.\n\nALLERGIES: None'
    """
    bodies: dict[str, dict[str, None]] = {heading: {} for heading in _KEPT}
    for text, is_addendum in summaries:
        for section, lines in _Summary(text, is_addendum).sections.items():
            if body := "\n".join(lines).strip():
                bodies[section][body] = None  # as a key, so that a repeated summary counts once
    if not any(list(bodies.values())[:3]):
        return ""
    return "\n\n".join(f"{heading}: " + "\n".join(found) for heading, found in bodies.items() if found)
