"""The tables of the evaluation report, as text that is ready to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Result = Mapping[str, Any]  # What `evaluate_model` gives with `curves=True`.

_TITLES = {
    "known": "Rows",
    "positives": "Cases",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "map": "mAP",
    "ndcg": "nDCG",
    "f1": "F1",
    "brier": "Brier score",
    "macro_auroc_gain": "Gain in macro AUROC",
    "map_gain": "Gain in mAP",
}
# These are often below 0.001.
_SMALL = ("brier", "calibration_error", "rate", "mean_risk")
_CALIBRATION = ("brier", "calibration_error", "calibration_slope")
# The columns of each table of headline figures, by the kind of part.
HEADLINES: dict[str, list[tuple[str, ...]]] = {
    "outcomes": [("auroc", "auprc", "f1", *_CALIBRATION)],
    "problems": [
        ("macro_auroc", "micro_auroc", "macro_auprc", "micro_auprc", "precision_at_8"),
        ("macro_f1", "micro_f1", *_CALIBRATION),
    ],
    "diagnoses": [
        ("macro_auroc", "map", "ndcg_at_30", "precision_at_5", "recall_at_10"),
        ("macro_f1", "micro_f1", *_CALIBRATION),
    ],
}


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Row(NamedTuple):
    title: str  # Empty where the run's own says it all.
    run: int
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    corner: str
    columns: list[str]
    rows: list[Row]

    def has_intervals(self, column: int) -> bool:
        return any(row.cells[column].interval for row in self.rows)


def figure_title(name: str) -> str:
    """
    >>> [figure_title(name) for name in ("macro_auroc", "ndcg_at_30", "calibration_slope")]
    ['Macro AUROC', 'nDCG at 30', 'Calibration slope']
    """
    first, *rest = name.split("_")
    return _TITLES.get(name) or " ".join([_TITLES.get(first, first.capitalize()), *(_TITLES.get(w, w) for w in rest)])


def cell(name: str, value: float | None, bounds: Sequence[float] | None = None) -> Cell:
    if value is None or isinstance(value, int):
        return Cell("undefined" if value is None else f"{value:,}")
    digits = (
        2 if name == "calibration_slope" else 4 if name.removesuffix("_gain") in _SMALL and 0 < abs(value) < 0.01 else 3
    )
    sign = "+" if name.endswith("gain") else ""
    text, *ends = (f"{number:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}") for number in (value, *(bounds or ())))
    return Cell(text, " to ".join(ends))


def figures_of(result: Result, part: str) -> Mapping[str, Any]:
    """A part is `outcomes.NAME`, `problems` or `diagnoses`."""
    kind, dot, name = part.partition(".")
    return result[kind][name] if dot else result[kind]


def bounds_of(result: Result, path: str, name: str) -> list[float] | None:
    return result.get("intervals", {}).get(path, {}).get(name)


def cells_of(result: Result, path: str, figures: Mapping[str, Any], names: Sequence[str]) -> list[Cell]:
    return [cell(name, figures[name], bounds_of(result, path, name)) for name in names]


def headline_tables(part: str, results: Mapping[int, Result]) -> list[Table]:
    return [
        Table(
            "Run",
            list(map(figure_title, names)),
            [Row("", run, cells_of(result, part, figures_of(result, part), names)) for run, result in results.items()],
        )
        for names in HEADLINES[part.partition(".")[0]]
    ]


def gains_table(part: str, results: Mapping[int, Result]) -> Table | None:
    rows = []
    for name in (name for names in HEADLINES[part.partition(".")[0]] for name in names):
        for run, result in results.items():
            if found := result.get("gains", {}).get(f"{part}.{name}"):
                both = [cell(name, found[side]) for side in ("model", "baseline")]
                gain = cell(f"{name}_gain", found["gain"], found["interval"])
                rows.append(Row(figure_title(name), run, [*both, gain]))
    return Table("Figure", ["Model", "Baseline", "Model less baseline"], rows) if rows else None


def support_table(results: Mapping[int, Result]) -> Table:
    names = ("macro_auroc", "head_auroc", "middle_auroc", "tail_auroc", "map", "macro_auroc_gain", "map_gain")
    rows = [
        Row(size, run, cells_of(result, f"by_support_size.{size}", figures, names))
        for run, result in results.items()
        for size, figures in result["by_support_size"].items()
    ]
    return Table("Codes given", list(map(figure_title, names)), sorted(rows, key=lambda row: int(row.title)))
