"""The kinds of table that a study writes."""

from dataclasses import dataclass
from typing import Literal

from hf_dynpl.models.configuration_baseline import BASELINES
from hf_dynpl.models.configuration_support_set import ARCHITECTURES


@dataclass(frozen=True)
class Kind:
    title: str
    models: tuple[str, ...]  # The values of --model that have these figures.
    keys: tuple[str, ...]  # The keys of a table that only some kinds take.
    metrics: tuple[str, ...]
    # What a row of figures is about. Markdown spreads `across` over its columns.
    target: Literal["outcome", "size", "task"]
    across: Literal["outcome", "problems", "dataset", None] = None
    digits: int = 3
    needs_outcomes: bool = False


KINDS = {
    "outcomes": Kind(
        "Outcome prediction", ("dynpl", *BASELINES), ("metrics",), ("auroc", "auprc"), "outcome", "outcome", 3, True
    ),
    "problems": Kind(
        "Problem extraction", ("dynpl",), ("metrics",), ("micro_auroc", "macro_auroc"), "outcome", "problems"
    ),
    "risk-factors": Kind("Risk factors", ("dynpl", "oracle"), ("top",), ("weight",), "outcome", needs_outcomes=True),
    "diagnoses": Kind(
        "Diagnosis prediction", ARCHITECTURES, ("metrics",), ("macro_auroc", "map"), "task", "dataset", 4
    ),
    "support-sizes": Kind(
        "Support size",
        ARCHITECTURES,
        ("metrics", "sizes"),
        ("head_auroc", "middle_auroc", "tail_auroc"),
        "size",
        digits=4,
    ),
    "code-effects": Kind(
        "Effect of each support code", ARCHITECTURES, ("top", "baseline"), ("map_gain", "rank", "rows"), "task"
    ),
}
# Those of a study that lists none.
USUAL = ("outcomes", "problems", "risk-factors", "diagnoses")
