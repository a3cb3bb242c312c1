"""The JSON API. Notes and their ids travel in bodies only, since proxies and browsers record addresses."""

import json
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from hf_dynpl.app import schemas
from hf_dynpl.app.service import Service, UnknownNoteError

_SEND_JSON = "The body must be a JSON object in UTF-8, sent with the header Content-Type: application/json."


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # Escaped, since a note may hold half an emoji.


def refusal(status: int, message: str, headers: Any = None) -> Reply:
    return Reply({"error": message}, status, headers)


def api_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/models")
    def models() -> Reply:
        described = {}
        for pipe in service.pipelines:
            config = pipe.model.config
            labels = zip(config.problem_codes, config.problem_names, strict=True)
            described[pipe.task_name] = {
                "outcomes": getattr(config, "outcomes", []),
                "labels": [{"code": code, "name": name} for code, name in labels],
            }
        return Reply({"notices": service.notices, "models": described})

    if service.risk is not None:

        @router.post(f"/{service.risk.task_name}")
        def risks(query: schemas.RiskQuery) -> Reply:
            options = query.model_dump(exclude_unset=True, exclude={"text"})
            return Reply(service.predict(service.risk, query.text, **options))

    if service.diagnosis is not None:
        _add_diagnosis_routes(router, service)
    return router


def _add_diagnosis_routes(router: APIRouter, service: Service) -> None:
    @router.post("/diagnosis-prediction")
    def diagnoses(query: schemas.DiagnosisQuery) -> Reply:
        row = {"text": query.text, **query.codes()}
        return Reply(service.predict(service.diagnosis, row, top_k=query.top_k).record())

    @router.post("/encode")
    def encode(query: schemas.Note) -> Reply:
        return Reply({"note_id": service.remember(query.text), "idle_seconds": service.notes.seconds})

    @router.post("/what-if")
    def what_if(query: schemas.WhatIf) -> Reply:
        return Reply(service.what_if(query.note_id, query.codes(), query.before.codes(), query.top_k))

    @router.post("/check-next")
    def check_next(query: schemas.CheckNext) -> Reply:
        return Reply({"checks": service.check_next(query.note_id, query.codes(), query.top_k)})

    @router.post("/forget")
    def forget(query: schemas.NoteId) -> Reply:
        service.notes.drop(query.note_id)
        return Reply({})


def explain_mistakes(app: FastAPI) -> None:
    """A caller's mistake is told to the caller alone. FastAPI's own answer would quote the whole request."""

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Reply:
        faults = error.errors()[:5]
        if any(fault["type"] == "json_invalid" or len(fault["loc"]) < 2 for fault in faults):
            return refusal(400, _SEND_JSON)
        return refusal(422, " ".join(f"{_field(fault['loc'][1:])}: {fault['msg']}." for fault in faults))

    @app.exception_handler(ValueError)
    async def refused(_: Request, error: ValueError) -> Reply:
        return refusal(404 if isinstance(error, UnknownNoteError) else 422, str(error))

    @app.exception_handler(HTTPException)
    async def failed(_: Request, error: HTTPException) -> Reply:
        return refusal(error.status_code, _SEND_JSON if error.status_code == 400 else error.detail, error.headers)


def _field(location: tuple[Any, ...]) -> str:
    name = ".".join(map(str, location))
    return name if len(name) <= 40 and " " not in name else "A field"  # Such a name may be a note.
