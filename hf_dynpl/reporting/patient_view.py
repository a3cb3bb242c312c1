"""One patient as HTML: risks, problem lists or the differential, and the note with its evidence marked."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from hf_dynpl.models.provenance import usual_rates
from hf_dynpl.models.wording import against_usual, unread_part
from hf_dynpl.reporting.note_marks import Span, marked_blocks, quotations
from hf_dynpl.reporting.pages import asset, environment
from hf_dynpl.reporting.problem_lists import problem_lists


def view_options(config: Any, top_k: int | None = None) -> dict[str, Any]:
    """The options of the pipeline call whose result `patient_view` needs."""
    if config.model_type == "dynpl" and config.outcomes:
        return {"outcome": config.outcomes[0], "top_k": None}
    return {} if top_k is None else {"top_k": top_k}


def view_style() -> str:
    """The CSS for any number of views. It touches nothing outside them."""
    return str(asset("base.css", "patient.css"))


def view_script() -> str:
    """JavaScript to run once in a page. It listens on the document, so views may come and go afterwards."""
    return str(asset("patient.js"))


def patient_view(
    config: Any,
    note: str,
    result: Any,
    *,
    outcome: str | None = None,
    top_k: int | None = None,
    given: Mapping[str, Sequence[str]] | None = None,
) -> Markup:
    """An HTML fragment for one note, under a model of any kind. All text in it is escaped.

        result = pipe(note, **view_options(config))
        html = patient_view(config, note, result)

    The page around it needs `view_style()` in a `<style>` and `view_script()` in a `<script>`, and shows the
    `notices`. Switching outcome and finding evidence then need no server. The view fits the width that it is given.
    When the reader switches outcome, it sends a bubbling `hfd-outcome` event, whose `detail` is the outcome's position.

    Args:
        result: The pipeline's result with `view_options`, or the `ValueError` that says why there is none.
        outcome: The outcome whose list shows first. By default the model's first.
        top_k: How many problems an outcome lists, 14 by default.
        given: Names of codes that the model was given, under headings such as "Ruled out".
    """
    context: dict[str, Any] = {"config": config, "note": note, "given": given or {}, "error": None, "warning": None}
    context |= {"risks": [], "lists": [], "problems": None, "phrases": None, "differential": None, "ignored": []}
    if isinstance(result, ValueError):
        context["error"] = str(result)
    elif isinstance(result, dict):
        context |= _risks_and_problems(config, note, result, outcome, top_k)
    else:
        context["differential"] = _differential(config, result)
        context["warning"] = unread_part(result)
    spans = context.pop("spans", [])
    return Markup(environment.get_template("patient.html").render(context, blocks=marked_blocks(note, spans)))


def _risks_and_problems(
    config: Any, note: str, result: dict[str, Any], outcome: str | None, top_k: int | None
) -> dict[str, Any]:
    rates, first = usual_rates(config.provenance), outcome or next(iter(result["risks"]), None)
    risks = [
        {"name": name, "risk": risk, "usual": rates.get(name), "comparison": against_usual(risk, rates.get(name))}
        for name, risk in result["risks"].items()
    ]
    context = {"risks": risks, "first": first, "warning": unread_part(result)}
    if "problems" in result:
        lists = problem_lists(config, result, top_k)
        places = {place for each in lists for place in each.listed} if lists else range(len(result["problems"]))
        shown = {place: _quoted(note, result["problems"][place]) for place in sorted(places)}
        sizes = [abs(size) for problem in shown.values() for size in problem["contribution"].values()]
        sizes += [abs(each.rest) for each in lists if math.isfinite(each.rest)]
        # One scale for all outcomes, on which a slight effect never fills the column.
        context |= {"lists": lists, "scale": max([1, *sizes]), "problems": shown}
    elif "evidence" in result:
        shown = {place: _quoted(note, {"evidence": [span], **span}) for place, span in enumerate(result["evidence"])}
        context["phrases"] = shown
    else:
        return context | {"ignored": result.get("ignored_codes", [])}
    spans = [
        Span(start, end, place, number)
        for place, problem in shown.items()
        for number, quote in enumerate(problem["quotes"])
        for start, end in quote.phrases
    ]
    return context | {"spans": spans}


def _quoted(note: str, problem: dict[str, Any]) -> dict[str, Any]:
    return problem | {"quotes": quotations(note, ((span["start"], span["end"]) for span in problem["evidence"]))}


def _differential(config: Any, diagnoses: list[dict[str, Any]]) -> list[dict[str, Any]]:
    rows = config.provenance.get("rows", {}).get("train")
    counts = dict(zip(config.problem_codes, config.problem_counts, strict=True)) if rows else {}
    return [item | {"usual": counts[item["code"]] / rows if counts else None} for item in diagnoses]


__all__ = ["patient_view", "view_options", "view_script", "view_style"]
