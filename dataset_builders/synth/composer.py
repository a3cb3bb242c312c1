"""Puts a note together from a layout in `data/layouts.yaml`, keeping the span of every mention of a condition."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

from dataset_builders.synth.illness import draw_ruled_out
from dataset_builders.synth.records import Admission, Patient, calendar_day
from dataset_builders.synth.vocabulary import Condition, read_data
from dataset_builders.synth.wording import Wording

# What is written down on arrival. The rest comes to light later, which is why known codes help to predict others.
CHRONIC_KNOWN_ON_ARRIVAL = 0.55
ACUTE_SHOWING_ON_ARRIVAL = 0.55

_SLOT = re.compile(r"<([^<>]+)>|^# (.+)\n", re.MULTILINE)
_HEADING_STYLES = [(str, "\n")] * 14 + [(str.upper, "\n"), (str.upper, ""), (str.capitalize, "\n"), (str.lower, "")]
_HEADING_STYLES += [(str, "")] * 2

Span = tuple[int, int, int, int]  # start, end, condition index, kind index
Step = tuple[str, str, str, str, float]  # the text before a slot, then its action, name, frame and chance


@dataclass
class Case:
    """What the authors of one admission's notes know."""

    groups: dict[str, list[Condition]]
    facts: dict[str, str]
    copied: dict[str, tuple[str, list[Span]]] = field(default_factory=dict)


class Composer:
    def __init__(self, rng: Random, blank: str | None) -> None:
        self._rng, self._blank = rng, blank
        self._wording = Wording(rng, blank)
        self._layouts = {name: _parse(layout) for name, layout in read_data("layouts").items()}

    def case(self, patient: Patient, admission: Admission, on_ward: bool = True) -> Case:
        """`on_ward=False` is a clinic visit before the admission: only chronic conditions are there."""
        rng = self._rng
        groups: dict[str, list[Condition]] = defaultdict(list)
        for condition in rng.sample(admission.conditions, len(admission.conditions)):
            chronic, acute = condition.course == "chronic", condition.course == "acute"
            if on_ward or chronic:
                groups[condition.course].append(condition)
                groups[condition.system].append(condition)
                if condition.course != "procedure":
                    groups["diagnoses"].append(condition)
                    groups[f"{condition.system}_diagnoses"].append(condition)
                if chronic and rng.random() < CHRONIC_KNOWN_ON_ARRIVAL:
                    groups["known"].append(condition)
                if acute and condition is not admission.conditions[0] and rng.random() < ACUTE_SHOWING_ON_ARRIVAL:
                    groups["showing"].append(condition)
        groups["reason"] = admission.conditions[:1] if on_ward else []
        groups["family"] = patient.family_history
        for condition in draw_ruled_out(rng, admission):
            groups["absent"].append(condition)
            groups[f"{condition.system}_absent"].append(condition)
        age = patient.age(admission.start)
        facts = {
            "age": self._blank or (str(age) if age < 90 else "[**Age over 90 **]"),
            "sex": patient.sex,
            "person": "man" if patient.sex == "M" else "woman",
            "admitted": self._blank or f"[**{calendar_day(int(admission.start))}**]",
            "discharged": self._blank or f"[**{calendar_day(int(admission.end))}**]",
            "disposition": "Expired" if admission.died else rng.choice(("Home", "Home With Service", "Extended Care")),
        }
        return Case(groups, facts)

    def compose(self, layout: str, case: Case) -> tuple[str, list[Span]]:
        spans: list[Span] = []
        style = _HEADING_STYLES[int(self._rng.random() * len(_HEADING_STYLES))]
        return self._extend("", spans, layout, case, style), spans

    def _extend(self, text: str, spans: list[Span], layout: str, case: Case, style: tuple) -> str:
        random, wording = self._rng.random, self._wording
        for literal, action, name, frame, chance in self._layouts[layout]:
            text += literal
            if action == "mention":
                for condition in case.groups[name]:
                    if random() < chance and (sentence := wording.sentence(frame, condition)):
                        words, start, end, index, kind = sentence
                        spans.append((len(text) + start, len(text) + end, index, kind))
                        text += words
            elif chance < 1 and random() >= chance:
                continue
            elif action == "paragraph":
                text += wording.paragraph(name)
            elif action == "$":
                text += case.facts[name]
            elif action == "heading":
                text = f"{text.rstrip()}\n{style[1]}{style[0](name)}\n"
            elif action == "+":
                text = self._extend(text, spans, name, case, style)
            elif action == "=":
                words, copied = case.copied.get(name) or case.copied.setdefault(name, self.compose(name, case))
                at = len(text)
                spans += [(at + start, at + end, index, kind) for start, end, index, kind in copied]
                text += words
        return text


def _parse(layout: str) -> list[Step]:
    steps: list[Step] = []
    at = 0
    for slot in _SLOT.finditer(layout):
        literal, at = layout[at : slot.start()], slot.end()
        if slot[2]:
            steps.append((literal, "heading", slot[2], "", 1.0))
            continue
        name, *rest = slot[1].split()
        chance = float(rest.pop()) if rest and rest[-1][0] in "01." else 1.0
        if rest:
            steps.append((literal, "mention", name, rest[0], chance))
        elif name[0] in "$+=":
            steps.append((literal, name[0], name[1:], "", chance))
        else:
            steps.append((literal, "paragraph", name, "", chance))
    return [*steps, (layout[at:], "end", "", "", 1.0)]
