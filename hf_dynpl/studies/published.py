"""A paper's figures, and the data beside which they may stand."""

import re
from dataclasses import dataclass, field
from typing import Any

from dataset_builders import Manifest
from hf_dynpl.studies.shapes import as_mapping
from hf_dynpl.training.arguments import reject_unknown

_FIGURE = re.compile(r"(-?\d*\.?\d+)(?: *(?:±|\+-) *(\d*\.?\d+))?")


@dataclass(frozen=True)
class PublishedFigure:
    mean: float
    deviation: float | None
    remark: str


@dataclass
class Published:
    """`figures[task, row][target, metric]`, where a row is a model's name and, after ` / `, its problem sets."""

    source: str = ""
    note: str = ""
    figures: dict[tuple[str, str], dict[tuple[str, str], PublishedFigure]] = field(default_factory=dict)

    @classmethod
    def read(cls, given: Any) -> "Published":
        keys = as_mapping("published", given)
        reject_unknown("key of published", keys, ["source", "note", "figures"])
        published = cls(str(keys.get("source") or ""), str(keys.get("note") or ""))
        for task, rows in as_mapping("published.figures", keys.get("figures")).items():
            for row, given_targets in as_mapping(f"published.figures.{task}", rows).items():
                targets = as_mapping(f"The published row {row}", given_targets)
                remark = str(targets.pop("remark", ""))
                published.figures[task, row] = {
                    (target, metric): _figure(value, remark)
                    for target, metrics in targets.items()
                    for metric, value in as_mapping(f"{target} in the published row {row}", metrics).items()
                }
        return published

    def beside(self, manifest: Manifest, model: str, problems: str | None) -> dict[tuple[str, str], PublishedFigure]:
        """The figures for this model. They were measured on MIMIC-III, and beside any other data would mislead."""
        if manifest.source != "mimic3" or manifest.access != "credentialed":
            return {}
        return self.figures.get((manifest.task, f"{model} / {problems}" if problems else model), {})


def _figure(value: Any, remark: str) -> PublishedFigure:
    if not (found := _FIGURE.fullmatch(str(value))):
        raise ValueError(f"A published figure is written as 0.85 or 0.85 ± 0.01, not {value!r}.")
    return PublishedFigure(float(found[1]), float(found[2]) if found[2] else None, remark)
