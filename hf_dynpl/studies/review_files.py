"""The folder that reviewers get: sheets to fill in, and the notes that they are about."""

from pathlib import Path
from typing import Any

from dataset_builders import Manifest
from hf_dynpl.models.card_text import code, table
from hf_dynpl.studies.sheets import write_csv

GUIDE = "review.md"
PROBLEM = ("code", "name", "probability")
EVIDENCE = tuple(f"evidence_{number}{part}" for number in (1, 2) for part in ("", "_start", "_end"))
CONTENTS = {
    "false_positives.csv": "Problems that the model flags and the codes lack, the surest first. Read the note, and put "
    "`yes` or `no` under `patient_has_problem`.",
    "sample.csv": "The sampled rows, in random order. Read the note and then the case's list, and rate from 1 "
    "(strongly disagree) to 5 (strongly agree) whether the list shows what matters for this patient's risk.",
    "problem_lists.csv": "Each case's most probable problems, with their importance for the outcome and evidence.",
    "baseline_phrases.csv": "Each case's most attended phrases in the baseline, to be rated in the same way.",
    "key.csv": "**Not for reviewers.** Each case's stratum and true outcome, and how many rows it stands for.",
    "notes": "The notes. A sheet's `start` and `end` count their characters.",
}


def _phrase(span: dict[str, Any]) -> tuple[str, int, int]:
    return " ".join(span["text"].split()), span["start"], span["end"]


def _problem(problem: dict[str, Any]) -> dict[str, Any]:
    evidence = (cell for span in problem["evidence"] for cell in _phrase(span))
    return {name: problem[name] for name in PROBLEM} | dict(zip(EVIDENCE, evidence, strict=False))


class ReviewFiles:
    def __init__(self, folder: Path, rows: Any, pipe: Any) -> None:
        self.folder, self.rows, self.pipe, self._notes = folder, rows, pipe, dict[int, str]()
        (folder / "notes").mkdir()

    def _about(self, row: int) -> dict[str, Any]:
        """A note gets a file, as a spreadsheet's cell is too small for it. An id may not be fit to name that file."""
        if row not in self._notes:
            self._notes[row] = f"notes/{len(self._notes) + 1:03}.txt"
            (self.folder / self._notes[row]).write_text(self.rows[row]["text"], encoding="utf-8", newline="")
        return {"id": self.rows[row]["id"], "note": self._notes[row]}

    def write_false_positives(self, pairs: list[tuple[int, str]]) -> None:
        rows = list(dict.fromkeys(row for row, _ in pairs))
        results = dict(zip(rows, self.pipe([self.rows[row]["text"] for row in rows], top_k=None), strict=True))
        records = [
            {"rank": rank, **self._about(row), **_problem(problem)}
            for rank, (row, label) in enumerate(pairs, start=1)
            for problem in results[row]["problems"]
            if problem["code"] == label
        ]
        header = ["rank", "id", "note", *PROBLEM, *EVIDENCE, "patient_has_problem", "comment"]
        write_csv(self.folder / "false_positives.csv", header, records)

    def write_sample(self, sample: list[tuple[int, str, int]], outcome: str, baseline: Any) -> None:
        texts, strata = [self.rows[row]["text"] for row, _, _ in sample], [stratum for _, stratum, _ in sample]
        cases, lists = [], []
        for case, ((row, stratum, size), result) in enumerate(zip(sample, self.pipe(texts), strict=True), start=1):
            cases.append(
                {"case": case, **self._about(row), "outcome": outcome, "risk": result["risks"][outcome]}
                | {"stratum": stratum, "stands_for": size / strata.count(stratum)}
                | {"happened": (self.rows[row].get("outcomes") or {}).get(outcome)}
            )
            lists += [
                {"case": case, "rank": rank, **_problem(problem)}
                | {name: problem[name][outcome] for name in ("importance", "contribution")}
                for rank, problem in enumerate(result["problems"], start=1)
            ]
        ratings = ["problem_list_rating", *([] if baseline is None else ["baseline_rating"]), "comment"]
        write_csv(self.folder / "sample.csv", ["case", "id", "note", "outcome", "risk", *ratings], cases)
        write_csv(self.folder / "key.csv", ["case", "id", "stratum", "stands_for", "happened"], cases)
        header = ["case", "rank", *PROBLEM, "importance", "contribution", *EVIDENCE]
        write_csv(self.folder / "problem_lists.csv", header, lists)
        if baseline is not None:
            header = ["case", "rank", "phrase", "start", "end"]
            phrases = [
                dict(zip(header, (case, rank, *_phrase(span)), strict=True))
                for case, result in enumerate(baseline(texts), start=1)
                for rank, span in enumerate(result["evidence"], start=1)
            ]
            write_csv(self.folder / "baseline_phrases.csv", header, phrases)

    def write_guide(self, manifest: Manifest, source: str, outcome: str | None, top_share: float, seed: int) -> None:
        warning = "**Synthetic data.** No real patient is in these notes."
        if manifest.access != "synthetic":
            warning = "**This folder quotes patients' notes.** Guard it as you do the dataset."
        about = f"From the {len(self.rows):,} notes in {source} of the dataset {code(manifest.fingerprint[:12])}."
        if outcome is not None:
            about += (
                f" The sample was drawn with seed {seed} from two strata: the {top_share * 100:g}% with the highest "
                f"risk of {code(outcome)}, and the others."
            )
        files = [[code(name), use] for name, use in CONTENTS.items() if (self.folder / name).exists()]
        quoting = "A text that a spreadsheet could take for a formula has an apostrophe before it."
        parts = "# Review", warning, about, table(["file", "what it holds"], files), quoting
        (self.folder / GUIDE).write_text("\n\n".join(parts) + "\n", encoding="utf-8")
