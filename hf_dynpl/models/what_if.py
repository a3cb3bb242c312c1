"""Questions about a note that is already encoded."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from .integrity import require_finite
from .support_collation import code_masks
from .support_fusion import EncodedNotes

MOST_CANDIDATES, FEWEST_CANDIDATES = 20, 3
# The multiply-adds that a processor core does in about a second. A count, unlike a clock, gives one answer every time.
WORK_BUDGET = 4e10


class Question(NamedTuple):
    """What is known beside the note, as positions of labels."""

    support: list[int]
    ruled_out: list[int]

    def open_labels(self, scores: np.ndarray, task: str) -> np.ndarray:
        """The labels that are not settled for this admission, the highest score first."""
        order = np.argsort(-scores, kind="stable")
        return order[~np.isin(order, self.ruled_out + self.support * (task == "diagnosis"))]


@torch.inference_mode()
def probabilities(model: Any, encoded: EncodedNotes, questions: Sequence[Question], notes: np.ndarray) -> np.ndarray:
    """(questions, labels), for the note of each question."""
    labels = len(model.config.problem_codes)
    support, ruled_out = (torch.from_numpy(code_masks(sets, labels)) for sets in zip(*questions, strict=True))
    logits = model.answer(encoded, support, ruled_out, notes).cpu()
    require_finite(logits)
    return logits.double().sigmoid().numpy()


def affordable_candidates(config: Any, note: EncodedNotes) -> int:
    """Only full text attention goes over the note's tokens again for each question."""
    if config.architecture != "full-text-attention" or note.windows is None:
        return MOST_CANDIDATES
    # A layer has 12 square matrices, of which the last layer applies 2 to every token.
    work = int(note.windows.lengths.sum()) * (12 * config.num_layers - 10) * config.stack_width**2
    return int(np.clip(WORK_BUDGET / work / (1 + config.reads_ruled_out), FEWEST_CANDIDATES, MOST_CANDIDATES))


def rank_checks(
    model: Any, note: EncodedNotes, known: Question, candidates: int | None
) -> list[tuple[int, dict[str, float]]]:
    """The likeliest open labels, by how far settling each is expected to move the others."""
    config = model.config
    if not config.reads_support or config.task != "diagnosis":
        kind = "text-only" if not config.reads_support else "readmission"
        raise ValueError(
            f"A {kind} model takes no confirmed diagnosis of this admission, so no check would move its list. "
            "Use a support-set model of the diagnosis task."
        )
    (now,) = probabilities(model, note, [known], np.zeros(1, dtype=int))
    still_open = known.open_labels(now, config.task)
    tried = still_open[: affordable_candidates(config, note) if candidates is None else candidates].tolist()
    if not tried:
        return []
    questions = [known._replace(support=[*known.support, label]) for label in tried]
    if config.reads_ruled_out:
        questions += [known._replace(ruled_out=[*known.ruled_out, label]) for label in tried]
    moves = np.abs(probabilities(model, note, questions, np.zeros(len(questions), dtype=int)) - now)
    moves = moves.reshape(-1, len(tried), len(now))
    moves[:, np.arange(len(tried)), tried] = 0
    shifts = moves[:, :, still_open].sum(axis=2)
    confirmed, ruled_out = shifts[0], shifts[1] if config.reads_ruled_out else np.zeros(len(tried))
    figures = {
        "probability": now[tried],
        "expected_shift": now[tried] * confirmed + (1 - now[tried]) * ruled_out,
        "shift_if_confirmed": confirmed,
        "shift_if_ruled_out": ruled_out,
    }
    order = np.argsort(-figures["expected_shift"], kind="stable")
    return [(tried[place], {name: float(values[place]) for name, values in figures.items()}) for place in order]
