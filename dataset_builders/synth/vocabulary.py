"""The conditions and outcome weights in `data/`, as typed objects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

PHRASE_SOURCES = ("names", "symptoms", "findings", "drugs", "imaging")


@dataclass(frozen=True, eq=False, slots=True)
class Condition:
    """A diagnosis or procedure. `data/conditions.yaml` explains the fields."""

    index: int
    key: str
    course: str
    system: str
    codes: dict[int, str]  # by ICD version
    miscoded: dict[int, str]
    retired: str | None
    rate: float
    given: dict[str, float]
    traits: frozenset[str]
    phrases: dict[str, list[str]]  # by source

    @property
    def code_kind(self) -> str:
        return "pr" if self.course == "procedure" else "dx"

    def label(self, version: int) -> str:
        """The code as a built dataset writes it, such as `icd9dx:4280`."""
        return f"icd{version}{self.code_kind}:{self.codes[version]}"


@dataclass(frozen=True)
class RiskModel:
    """A logistic model of one outcome over true conditions."""

    intercept: float
    weights: dict[str, float]

    def risk(self, conditions: Iterable[Condition]) -> float:
        log_odds = self.intercept + sum(self.weights.get(condition.key, 0.0) for condition in conditions)
        return 1 / (1 + math.exp(-log_odds))


@cache
def read_data(name: str) -> Any:
    """Read `data/<name>.yaml` with every scalar as a string: YAML would take the code `0331` for an octal number."""
    text = (files("dataset_builders.synth") / "data" / f"{name}.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


@cache
def conditions(course: str | None = None) -> tuple[Condition, ...]:
    """All conditions, or those of one course, with causes before their effects."""
    if course:
        return tuple(condition for condition in conditions() if condition.course == course)
    entries = [(group, *item) for group, members in read_data("conditions").items() for item in members.items()]
    return tuple(
        Condition(
            index=index,
            key=key,
            course=group,
            system=entry["system"],
            codes=dict(zip((9, 10), entry["codes"], strict=True)),
            miscoded=dict(zip((9, 10), entry.get("miscoded", ()), strict=False)),
            retired=entry.get("retired"),
            rate=float(entry["rate"]),
            given={cause: float(chance) for cause, chance in entry.get("given", {}).items()},
            traits=frozenset(entry.get("traits", ())),
            phrases={source: entry[source] for source in PHRASE_SOURCES if source in entry},
        )
        for index, (group, key, entry) in enumerate(entries)
    )


@cache
def risk_models() -> dict[str, RiskModel]:
    return {
        outcome: RiskModel(float(entry["intercept"]), {key: float(value) for key, value in entry["weights"].items()})
        for outcome, entry in read_data("outcomes").items()
    }
