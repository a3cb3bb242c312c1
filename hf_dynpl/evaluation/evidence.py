"""Whether a problem list's evidence is what people marked, and whether it takes denials for diagnoses.

The measures read lists of problems as the pipeline gives them, so they serve any method that gives that shape.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hf_dynpl.evaluation.bootstrap import draw_weights, interval

DRAWS = 1000
SUPPORTING, MISLEADING = ("affirmed", "indirect"), ("negated", "family")

Problems = list[dict[str, Any]]  # One note's, each with a `code` and its `evidence`.
Figure = dict[str, Any]


class Annotation(NamedTuple):
    """`note[start:end]` is about this code, which is a label of the model or a code that counts as one."""

    start: int
    end: int
    code: str
    kind: str = "affirmed"


def mean_figure(cases: Sequence[tuple[int, float]], lowest: float = 0) -> Figure:
    """The `value`, `interval` and number of `cases` of a mean over (note, value) pairs. Notes are drawn whole."""
    if not cases:
        return {"value": None, "interval": None, "cases": 0}
    notes, values = zip(*cases, strict=True)
    names, owners = np.unique(notes, return_inverse=True)
    weights = np.c_[np.ones(len(names)), draw_weights(names.tolist(), DRAWS, seed=0)]
    means = np.bincount(owners, values) @ weights / (np.bincount(owners) @ weights)
    return {"value": float(means[0]), "interval": interval(means, lowest), "cases": len(cases)}


def likely_problems(pipe: Any, texts: Iterable[str], **options: Any) -> list[Problems]:
    """Each note's problems that reach their thresholds: those that `outcome=` lists. `options` are the pipeline's."""
    if not hasattr(pipe.model, "problem_thresholds"):
        raise ValueError("Only a DynPL model has problems with evidence. Give a problem-list pipeline.")
    thresholds = dict(zip(pipe.model.config.problem_codes, pipe.model.problem_thresholds.tolist(), strict=True))
    return [
        [problem for problem in result["problems"] if problem["probability"] >= thresholds[problem["code"]]]
        for result in pipe(iter(texts), top_k=None, **options)
    ]


def _by_label(
    config: Any, lists: Sequence[Problems], annotations: Sequence[Sequence[Annotation]]
) -> Iterator[tuple[int, Problems, dict[str, list[Annotation]]]]:
    """Each note's number and list, and its annotations by the model's label."""
    if len(lists) != len(annotations):
        raise ValueError(f"Expected a list of annotations for each of {len(lists)} notes, but got {len(annotations)}.")
    indices = config.label_indices() | {label: [index] for index, label in enumerate(config.problem_codes)}
    if not any(mark.code in indices for marks in annotations for mark in marks):
        raise ValueError(f"No annotation has a code of this model. Write codes as it does: {config.problem_codes[0]}.")
    for note, (problems, marks) in enumerate(zip(lists, annotations, strict=True)):
        labelled: dict[str, list[Annotation]] = {}
        for mark in marks:
            if mark.kind not in SUPPORTING + MISLEADING:
                raise ValueError(f"Unknown kind {mark.kind!r}. Choose from: {', '.join(SUPPORTING + MISLEADING)}.")
            for index in indices.get(mark.code, ()):
                labelled.setdefault(config.problem_codes[index], []).append(mark)
        yield note, problems, labelled


def _overlap(phrase: dict[str, Any], marks: Iterable[Annotation]) -> float:
    """The characters shared with the best-matching annotation, over those in either."""
    start, end = phrase["start"], phrase["end"]
    shares = ((min(end, m.end) - max(start, m.start)) / (max(end, m.end) - min(start, m.start)) for m in marks)
    return max([0.0, *shares])


def span_agreement(
    config: Any, lists: Sequence[Problems], annotations: Sequence[Sequence[Annotation]]
) -> dict[str, Figure]:
    """Over the listed problems that have a supporting annotation in their note:

    - `first_hit`: how often the first phrase overlaps one. A problem with no phrase is a miss.
    - `first_overlap`: that phrase's intersection over union with it, in characters.
    - `precision`: the share of all phrases that overlap one.
    - `recall`: the share of annotations that a phrase overlaps.
    """
    cases: dict[str, list] = {name: [] for name in ("first_hit", "first_overlap", "precision", "recall")}
    for note, problems, labelled in _by_label(config, lists, annotations):
        for problem in problems:
            spans = {mark[:2]: mark for mark in labelled.get(problem["code"], ()) if mark.kind in SUPPORTING}
            if not (marks := list(spans.values())):
                continue
            overlaps = [_overlap(phrase, marks) for phrase in problem["evidence"]]
            first = overlaps[0] if overlaps else 0.0
            cases["first_hit"].append((note, first > 0))
            cases["first_overlap"].append((note, first))
            cases["precision"] += [(note, overlap > 0) for overlap in overlaps]
            cases["recall"] += [(note, any(_overlap(p, [mark]) for p in problem["evidence"])) for mark in marks]
    return {name: mean_figure(found) for name, found in cases.items()}


def mention_errors(
    config: Any, lists: Sequence[Problems], annotations: Sequence[Sequence[Annotation]]
) -> dict[str, Figure]:
    """How often mentions that are not of the patient's own problems get into the lists.

    - `negated_listed`, `family_listed`: of the problems with such a mention and no supporting one, the share listed.
    - `supported_listed`, `unmentioned_listed`: the same share where there is a supporting mention, and where none.
    - `negated_quoted`, `family_quoted`: the share of listed problems whose evidence overlaps such a mention of them.
    """
    names = [f"{kind}_listed" for kind in (*MISLEADING, "supported", "unmentioned")]
    cases: dict[str, list] = {name: [] for name in (*names, *(f"{kind}_quoted" for kind in MISLEADING))}
    for note, problems, labelled in _by_label(config, lists, annotations):
        evidence = {problem["code"]: problem["evidence"] for problem in problems}
        for label in config.problem_codes:
            kinds = {mark.kind for mark in labelled.get(label, ())}
            for kind in {"supported"} if kinds.intersection(SUPPORTING) else kinds or {"unmentioned"}:
                cases[f"{kind}_listed"].append((note, label in evidence))
        for label, phrases in evidence.items():
            for kind in MISLEADING:
                marks = [mark for mark in labelled.get(label, ()) if mark.kind == kind]
                cases[f"{kind}_quoted"].append((note, any(_overlap(phrase, marks) for phrase in phrases)))
    return {name: mean_figure(found) for name, found in cases.items()}
