"""The bodies of requests. A misspelt field is refused, since its codes would go unread without a word."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=0)]
CodeList = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)


class Note(Body):
    text: str


class RiskQuery(Note):
    """What is left out has the pipeline's default."""

    top_k: Count | None = None
    outcome: str | None = None
    max_evidence: Annotated[int, Field(ge=0, le=100)] = 2


class Codes(Body):
    support: CodeList = Field(default_factory=list)
    ruled_out: CodeList = Field(default_factory=list)

    def codes(self) -> dict[str, list[str]]:
        return {"support": self.support, "ruled_out": self.ruled_out}


class DiagnosisQuery(Note, Codes):
    top_k: Count | None = 10


class NoteId(Body):
    note_id: str


class WhatIf(NoteId, Codes):
    before: Codes = Field(default_factory=Codes)
    top_k: Count | None = 10


class CheckNext(NoteId, Codes):
    top_k: Count | None = 5
