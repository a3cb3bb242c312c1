"""The served models, and the questions that the page and the API put to them."""

import threading
from collections.abc import Sequence
from typing import Any

from hf_dynpl.app.expiring import ExpiringStore
from hf_dynpl.models.pipeline_diagnosis import DiagnosisPipeline
from hf_dynpl.models.support_fusion import EncodedNotes
from hf_dynpl.reporting.pages import notices

MOST_NOTES, MOST_NOTE_BYTES = 256, 1 << 30
# A smaller move than this would be shown as 0.0 points.
LEAST_CHANGE, MOST_MOVERS = 0.001, 5


class UnknownNoteError(ValueError):
    def __init__(self) -> None:
        super().__init__("No note has this note_id: it has expired or was forgotten. Send the note again.")


class Service:
    """At most one model of each family. Any number of threads may call it."""

    def __init__(self, pipelines: Sequence[Any], note_seconds: float) -> None:
        diagnosis = [pipe for pipe in pipelines if pipe.task_name == DiagnosisPipeline.task_name]
        risk = [pipe for pipe in pipelines if pipe not in diagnosis]
        if not pipelines or len(diagnosis) > 1 or len(risk) > 1:
            raise ValueError(
                f"The app takes a risk model, a diagnosis model, or one of each, but got {len(risk)} and "
                f"{len(diagnosis)}. Serve any other on a port of its own."
            )
        if risk and not getattr(risk[0].model.config, "reads_text", True):
            raise ValueError("The oracle reads true codes, and no note, so the app cannot use it. Use `predict`.")
        self.pipelines = [*risk, *diagnosis]
        self.risk: Any = risk[0] if risk else None
        self.diagnosis: Any = diagnosis[0] if diagnosis else None
        self.notes = ExpiringStore[EncodedNotes](note_seconds, MOST_NOTES, MOST_NOTE_BYTES)
        # Reading a note takes all cores and, for a long one, much memory. What-ifs do not wait for it.
        self._reading = threading.Lock()

    @property
    def notices(self) -> list[str]:
        return notices(*(pipe.model.config for pipe in self.pipelines))

    @property
    def can_check(self) -> bool:
        """Whether a confirmed diagnosis moves the model, as `check_next` requires."""
        config = self.diagnosis.model.config
        return config.reads_support and config.task == "diagnosis"

    def predict(self, pipe: Any, note: Any, **options: Any) -> Any:
        with self._reading:
            return pipe(note, **options)

    def remember(self, text: str) -> str:
        """Encode a note, and keep its vectors under a new id. Its text is not kept."""
        with self._reading:
            note = self.diagnosis.encode(text)
        return self.notes.add(note, sum(tensor.untyped_storage().nbytes() for tensor in (*note.features, note.logits)))

    def what_if(
        self, note_id: str, codes: dict[str, list[str]], before: dict[str, list[str]], top_k: int | None
    ) -> dict[str, Any]:
        """The differential for `codes`, and how it differs from that for `before`."""
        note = self._note(note_id)
        now, earlier = (self.diagnosis.what_if(note, **known, top_k=None) for known in (codes, before))
        was = {row["code"]: row["probability"] for row in earlier}
        rows = [row | {"change": row["probability"] - was[row["code"]] if row["code"] in was else None} for row in now]
        moved = sorted(
            (row for row in rows if abs(row["change"] or 0) >= LEAST_CHANGE), key=lambda row: -abs(row["change"])
        )
        return {
            "diagnoses": rows[:top_k],
            "truncated": now.truncated,
            "rose": [row for row in moved if row["change"] > 0][:MOST_MOVERS],
            "fell": [row for row in moved if row["change"] < 0][:MOST_MOVERS],
        }

    def check_next(self, note_id: str, codes: dict[str, list[str]], top_k: int | None) -> list[dict[str, Any]]:
        return self.diagnosis.check_next(self._note(note_id), **codes, top_k=top_k)

    def _note(self, note_id: str) -> EncodedNotes:
        if (note := self.notes.get(note_id)) is None:
            raise UnknownNoteError
        return note
