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
_LATE, _ENDING, _TESTS, _ENDING_LABELS, _INNER, _PROSE, _HEADLINE = (
    _any_of(_DATA[name]) for name in ("late", "ending", "tests", "ending_labels", "inner", "prose", "headline")
)
_SAYS_ADMISSION, _AMBIGUOUS, _FORM, _VERDICT, _DISCHARGE_EXAM, _MASKED_EXAM = (
    _any_of(_DATA[name]) for name in ("says_admission", "ambiguous", "form", "verdict", "discharge_exam", "masked_exam")
)
_RUN_IN = re.compile(rf"\b(?:{_any_of(_DATA['run_in']).pattern})\s*:$", re.I)
_ILLNESS, _EXAM = "PRESENT ILLNESS", "PHYSICAL EXAM"
_HISTORY = list(_KEPT)[:3]
_LONGEST_LABEL = 7  # words
_FULL_LINE = 45  # characters; MIMIC wraps its notes at about 65
_FINDING = re.compile(r":\s*\w|^[^:]*[a-z][^:]*$")  # more than a heading or a rule
# A label runs to a colon that is not a clock's, to a spaced dash, or to the end of the line.
_LABEL = re.compile(
    r"(?P<mark>[\W_]*(?:\d+[.)]\s*)?)(?P<label>[^:]{1,80}?)\s*(?P<end>(?<!\d):|:(?!\d\d\b)|\s-+\s|[\s*=#_-]*$)"
)


class _Label(NamedTuple):
    """What a line's first words could be, whichever section they are in."""

    section: str | None = None
    late: bool = False
    ends: bool = False
    is_test: bool = False
    unknown_words: int = 0


@lru_cache(maxsize=1 << 16)
def _classify(label: str, has_colon: bool) -> _Label:
    label = " ".join((label if label.endswith(" ___") else label.strip("*_ ")).split())
    for section, pattern in _KEPT.items():
        if pattern.fullmatch(label):
            return _Label(section=section)
    is_prose = bool(_PROSE.search(label))
    if _LATE.fullmatch(label) and (has_colon or not is_prose):
        return _Label(late=True, ends=True)
    is_test = bool(_TESTS.fullmatch(label))
    if _ENDING.fullmatch(label):
        return _Label(ends=True, is_test=is_test)
    if not has_colon or is_prose:
        return _Label()
    if is_test or _ENDING_LABELS.fullmatch(label):
        return _Label(ends=True, is_test=is_test)
    words = len(label.split())
    return _Label(unknown_words=0 if words > _LONGEST_LABEL or _INNER.fullmatch(label) else words)


class _Summary:
    """Reads one summary line by line."""

    def __init__(self, text: str, is_addendum: bool) -> None:
        self.sections: dict[str, list[str]] = defaultdict(list)
        self._current: str | None = None
        self._late = is_addendum
        self._opened_by: set[str] = set()
        previous = ""
        for line in text.splitlines():
            for piece in _split_run_in(line):
                self._read(piece, previous.strip())
                previous = piece

    def _read(self, line: str, previous: str) -> None:
        if self._current == _EXAM and _MASKED_EXAM.match(line) and self._has_findings():
            self._current, self._late = None, True
        elif _HEADLINE.match(line):
            self._current, self._late = None, self._late or "course" in line.lower()
        elif _could_be_heading(line, previous) and (found := _LABEL.match(line)):
            rest, mark = line[found.end() :], found["mark"].strip()
            label = _classify(found["label"], found["end"] == ":")
            if label.section:
                is_false = self._is_false_heading(label.section, found["label"], mark, has_colon=found["end"] == ":")
                self._current = None if is_false else label.section
                if not is_false:
                    self._opened_by.add(found["label"].lower())
                line = rest
            elif label.is_test and mark == "-" and self._current in _HISTORY:
                pass
            elif label.ends or (not mark.strip("_") and self._is_heading(label.unknown_words, rest, not previous)):
                self._late |= label.late or (self._current == _EXAM and bool(_DISCHARGE_EXAM.search(line)))
                self._late |= bool(_VERDICT.fullmatch(found["label"])) and self._has_text(_ILLNESS)
                self._current = None
        if self._current == _EXAM and (turn := _DISCHARGE_EXAM.search(line)):
            self.sections[_EXAM].append(line[: line.rfind(". ", 0, turn.start() + 2) + 1])
            self._current, self._late = None, True
        if self._current:
            self.sections[self._current].append(line)

    def _has_text(self, section: str) -> bool:
        return any(map(str.strip, self.sections[section]))

    def _has_findings(self) -> bool:
        return any(_FINDING.search(line) and not _INNER.fullmatch(line.strip()) for line in self.sections[_EXAM])

    def _is_false_heading(self, section: str, label: str, mark: str, *, has_colon: bool) -> bool:
        """Whether a kept section's name, where it stands, belongs to something that is not kept."""
        is_dropping = self._current is None
        if _AMBIGUOUS.fullmatch(label) and (self._late or (is_dropping and any(map(self._has_text, _HISTORY)))):
            return True
        if self._late and mark in ("#", "-"):  # "# Allergies:" is one problem among the course's
            return True
        says_admission = _SAYS_ADMISSION.search(label)
        # A second "Allergies:" or "Physical exam:", met among results or in the course, is part of those.
        if is_dropping and self._has_text(section):
            is_new = _FORM.fullmatch(label) and label.lower() not in self._opened_by
            return not (is_new and (says_admission or not self._late))
        if says_admission:
            return False
        if self._late and (section in _DATA["repeated_at_discharge"] or mark or not has_colon):
            return True
        # An exam or a list of drugs that follows the admission's, and does not say when, may be the discharge's.
        if section == _EXAM:
            return self._has_findings()
        return mark == "___" and section in _DATA["repeated_at_discharge"] and self._has_text(section)

    def _is_heading(self, words: int, rest: str, after_blank: bool) -> bool:
        """Whether a label that no list knows starts a section of its own."""
        if not words or not self._current:
            return False
        return after_blank or not rest.strip() or (words > 1 and self._current not in _DATA["lists"])


def _could_be_heading(line: str, previous: str) -> bool:
    if ":" in line or " -" in line or line.isupper() or line.istitle():
        return True
    words = len(line.split())
    # "... a long / hospital course complicated by sepsis" is the end of a wrapped sentence.
    is_wrapped = words > 3 and line[0].islower() and len(previous) >= _FULL_LINE and previous[-1].isalpha()
    return words <= _LONGEST_LABEL and not is_wrapped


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
    if not any(bodies[heading] for heading in _HISTORY):
        return ""
    return "\n\n".join(f"{heading}: " + "\n".join(found) for heading, found in bodies.items() if found)
