"""Many patients in one file: a worklist, and views that the browser builds only when they are asked for."""

import base64
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import Any

from markupsafe import Markup

from hf_dynpl.models.pipeline_base import text_of
from hf_dynpl.models.wording import unread_part
from hf_dynpl.reporting.pages import notices, outcome_title, percent, write_page
from hf_dynpl.reporting.patient_view import patient_view
from hf_dynpl.reporting.problem_lists import problem_lists

# Where a note is longer, printing leaves the notes out until the reader asks for them.
PRINTED_CHARACTERS = 10_000
# The time to open a file follows its size, so views past this many characters are compressed.
PLAIN_CHARACTERS = 6_000_000
_GIVEN = {"support": "Known", "prior_codes": "Previous admission", "codes": "Recorded codes", "ruled_out": "Ruled out"}


@dataclass
class Page:
    """One patient's part of a report. `entry` is what the worklist knows of them."""

    entry: dict[str, Any]
    view: Markup


@dataclass
class Worklist:
    entries: list[dict[str, Any]] = field(default_factory=list)

    @property
    def unscored(self) -> int:
        return sum(not entry["scored"] for entry in self.entries)

    def collect(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            self.entries.append(page.entry)
            yield page


def patient_page(
    pipe: Any, id: str, row: Any, result: Any, *, outcome: str | None = None, top_k: int | None = None
) -> Page:
    """`row` is the pipeline's input, and `result` what its `stream` gave for it with `view_options`."""
    config, note, scored = pipe.model.config, text_of(row), not isinstance(result, ValueError)
    given = _given(pipe, row) if scored and isinstance(row, Mapping) else {}
    view = patient_view(config, note, result, outcome=outcome, top_k=top_k, given=given)
    entry = {"id": id, "scored": scored, "long": len(note) > PRINTED_CHARACTERS, "risks": [], "shown": []}
    entry |= {"leading": [], "names": [], "truncated": bool(unread_part(result))}
    return Page(entry | (_summary(config, result, top_k) if scored else {}), view)


def _given(pipe: Any, row: Mapping[str, Any]) -> dict[str, list[str]]:
    """The names of the codes that the model took from a row."""
    columns = [column for column in getattr(pipe, "list_columns", ()) if row.get(column) is not None]
    headings = _GIVEN
    if "prior_codes" in getattr(pipe, "list_columns", ()):  # A readmission model, whose support is from last time.
        headings = _GIVEN | {"support": _GIVEN["prior_codes"]}
        columns = [column for column in columns if column != "prior_codes" or "support" not in columns]
    given = {}
    for column in columns:
        find = pipe.lookup.find if column in ("support", "ruled_out") else pipe.lookup.find_recorded
        given[headings[column]] = [pipe.lookup.names[label] for label in find(row[column])]
    return given


def _summary(config: Any, result: Any, top_k: int | None) -> dict[str, Any]:
    """For each way to sort the worklist, a figure and the finding behind it."""
    items = result.get("problems", []) if isinstance(result, dict) else result
    risks = list(result["risks"].values()) if isinstance(result, dict) else []
    leading, shown = [], items
    if risks and "problems" in result:
        lists = problem_lists(config, result, top_k)
        for each in lists:
            raising = (items[place] for place in each.listed if items[place]["contribution"][each.outcome] > 0)
            leading.append(next((problem["name"] for problem in raising), ""))
        shown = [items[place] for place in sorted({place for each in lists for place in each.listed})]
    elif items:
        leading = [f"{percent(items[0]['probability'])} {items[0]['name']}"]  # A long name is cut at its end.
    names = [item["name"] for item in shown]
    return {"risks": risks, "shown": [percent(risk) for risk in risks], "leading": leading, "names": names}


def _stored(pages: Iterable[Page]) -> Iterator[tuple[str, str]]:
    """Each view with its media type, as the file holds it."""
    characters = 0
    for page in pages:
        characters += len(page.view)
        if characters <= PLAIN_CHARACTERS:
            yield "text/html", page.view
        else:
            yield "application/zlib", base64.b64encode(zlib.compress(page.view.encode(errors="replace"))).decode()


def write_report(
    path: str | os.PathLike[str],
    config: Any,
    pages: Iterable[Page],
    *,
    outcome: str | None = None,
    inputs: Sequence[Path] = (),
) -> Worklist:
    """Write each page as it comes, so that only the worklist stays in memory."""
    worklist, outcomes = Worklist(), getattr(config, "outcomes", [])
    pages = worklist.collect(pages)
    first = list(islice(pages, 2))
    if not first:
        raise ValueError("There is no note in the input, so there is nothing to report. Check the files and --split.")
    titles = {"dynpl": "Problem lists", "dynpl_baseline": "Risks"}
    write_page(
        path,
        "report.html",
        inputs,
        title=titles.get(config.model_type, "Differential diagnoses"),
        notices=notices(config),
        styles=["patient.css", "report.css"],
        scripts=["patient.js", "report.js"],
        model_name=Path(config.name_or_path).resolve().name if config.name_or_path else config.model_type,
        today=date.today().isoformat(),
        outcomes=[outcome_title(name, config) for name in outcomes],
        first_outcome=outcomes.index(outcome) if outcome else 0,
        only=first[0] if len(first) == 1 else None,
        views=_stored(chain(first, pages)),
        worklist=worklist,
    )
    return worklist


__all__ = ["patient_page", "write_report"]
