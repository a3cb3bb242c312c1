"""Results as HTML, for the page's script to show. These routes are no part of the documented API."""

from typing import Any

from fastapi import APIRouter, Request
from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup
from starlette.concurrency import run_in_threadpool

from dataset_builders.tables.decoding import decode
from hf_dynpl.app import schemas
from hf_dynpl.app.api import Reply
from hf_dynpl.app.service import LEAST_CHANGE, Service
from hf_dynpl.reporting import pages
from hf_dynpl.reporting.patient_view import patient_view, view_options, view_style

_templates = pages.environment.overlay(
    loader=ChoiceLoader([PackageLoader("hf_dynpl.app"), PackageLoader("hf_dynpl.reporting")])
)
_STYLE = Markup(view_style())


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(context, view_style=_STYLE)


def page_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/page")

    @router.post("/decode")
    async def upload(request: Request) -> Reply:
        """The body is the file itself: a form's file would be spooled to disk."""
        text, guessed = await run_in_threadpool(decode, await request.body())
        return Reply({"text": text, "guessed": guessed})

    if service.risk is not None:

        @router.post("/risks")
        def risks(query: schemas.Note) -> Reply:
            config = service.risk.model.config
            result = service.predict(service.risk, query.text, **view_options(config))
            return Reply({"html": patient_view(config, query.text, result)})

    if service.diagnosis is not None:
        is_readmission = service.diagnosis.model.config.task == "readmission"

        @router.post("/differential")
        def differential(query: schemas.WhatIf) -> Reply:
            result = service.what_if(query.note_id, query.codes(), query.before.codes(), query.top_k)
            settled = len(query.ruled_out) + len(query.support) * (not is_readmission)
            context = {
                "steps": _steps(service, query),
                "least": LEAST_CHANGE,
                "can_confirm": not is_readmission,
                "has_more": len(result["diagnoses"]) + settled < len(service.diagnosis.lookup.codes),
            }
            return Reply({part: render(f"{part}.html", **result, **context) for part in ("diagnoses", "movers")})

        @router.post("/checks")
        def checks(query: schemas.CheckNext) -> Reply:
            rows = service.check_next(query.note_id, query.codes(), query.top_k)
            return Reply({"checks": render("checks.html", checks=rows)})

    return router


def _steps(service: Service, query: schemas.WhatIf) -> list[str]:
    """What the visitor did between `before` and now, as words to follow "after"."""
    lookup, is_readmission = service.diagnosis.lookup, service.diagnosis.model.config.task == "readmission"
    now, before = ([set(lookup.find(codes)) for codes in known.codes().values()] for known in (query, query.before))
    changes = {
        "adding" if is_readmission else "confirming": now[0] - before[0],
        "ruling out": now[1] - before[1],
        "taking back": (before[0] | before[1]) - now[0] - now[1],
    }
    return [f"{verb} {lookup.names[label]}" for verb, labels in changes.items() for label in sorted(labels)]
