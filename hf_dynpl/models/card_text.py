"""The fixed wording of a model card, and the ways in which a user's own words go into one."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

SUMMARIES = {
    "problem-list": "Extracts a patient's problems from clinical notes, with the phrases behind each one.",
    "diagnosis-prediction": "Ranks a patient's likely diagnoses.",
}
ENCODER_SUMMARY = "In place of the paper's convolutions, a {} encoder reads the note, in windows of up to {} tokens."
BASELINE_SUMMARIES = {
    "cnn-max": "A baseline of the DynPL paper: convolutions over a clinical note, max-pooled.",
    "conv-attn": "A baseline of the DynPL paper: convolutions over a clinical note, and one attention head whose "
    "strongest phrases it shows.",
    "lstm-attn": "A baseline of the DynPL paper: a bidirectional LSTM over a clinical note, with additive attention.",
    "oracle": "The DynPL paper's oracle: a logistic regression on a patient's true codes. It reads no note.",
}
INPUTS = {
    "text-only": "It reads a clinical note, and takes no known codes.",
    "set-only": "It reads only the codes that are already known, and no note.",
    None: "It reads a clinical note and a support set: the codes that are already known.",
}
SYNTHETIC = (
    "**Trained on synthetic data.** The notes were generated, and no real patient is in them. The figures below say "
    "nothing about real patients, and the predictions have no clinical meaning."
)
SOURCES = {
    "mimic3": "MIMIC-III",
    "mimic4": "MIMIC-IV",
    "vaers": "VAERS",
    "codiesp": "CodiEsp",
    "table": "a user's own table",
}
CREDITS = {
    "vaers": "VAERS is published by the US CDC and FDA (vaers.hhs.gov). A report does not show that a vaccine caused "
    "an event. Reports are written after the event, so figures on them are no measure of prognosis.",
    "codiesp": "CodiEsp is published by the Barcelona Supercomputing Center and was coded by its clinical coders "
    "(Miranda-Escalada et al. 2020, zenodo.org/records/3837305, CC BY 4.0).",
    "mimic3": "MIMIC-III is published on PhysioNet: Johnson et al. 2016, *MIMIC-III, a freely accessible critical care "
    "database*, Scientific Data 3:160035.",
    "mimic4": "MIMIC-IV is published on PhysioNet. Cite the version that you used, as its page there asks.",
}
LIMITS = """\
**This is research software, not a medical device.** It is meant for research on clinical text. Do not use it to make \
or to support decisions about a patient's care.

- Another hospital, language, period or kind of note can lower its accuracy and upset its probabilities. Evaluate it \
on your own data, by patient subgroup too.
- Its labels are recorded codes and outcomes, with the gaps and biases of the way in which they were recorded. It \
cannot name a condition that is not among them.
- Its weights, vocabulary and labels come from the training data, and may reveal something of it."""
# By task, or by model where a task's models differ.
TASK_LIMITS = {
    "conv-attn": "- Its phrases show where attention went, for all outcomes alike. They do not show a cause.",
    "oracle": "- Codes are assigned afterwards, and may record the outcome itself. Its figures are a yardstick for "
    "other models, and no measure of prognosis.",
    "problem-list": "- A problem's contribution and its evidence show what the model used. They do not show a cause.",
    "diagnosis-prediction": "- A diagnosis that ranks low is not ruled out, and a wrong known code misleads the rest.",
}
CITATIONS = {
    "problem-list": """\
@inproceedings{lovelace2020dynamically,
  title = {Dynamically Extracting Outcome-Specific Problem Lists from Clinical Notes with Guided Multi-Headed Attention},
  author = {Lovelace, Justin and Hurley, Nathan C. and Haimovich, Adrian D. and Mortazavi, Bobak J.},
  booktitle = {Machine Learning for Healthcare},
  year = {2020}
}""",  # noqa: E501
    "diagnosis-prediction": r"""@inproceedings{grundmann2022attention,
  title = {Attention Networks for Augmenting Clinical Text with Support Sets for Diagnosis Prediction},
  author = {Grundmann, Paul and Oberhauser, Tom and Gers, Felix and L{\"o}ser, Alexander},
  booktitle = {COLING},
  year = {2022}
}""",
}
CITATIONS["outcome-prediction"] = CITATIONS["problem-list"]
EXAMPLE_NOTE = "Patient admitted with fever, cough and shortness of breath. History of heart failure and diabetes."


def one_line(value: Any) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in str(value)).split())


def code(value: Any) -> str:
    """Any text as a Markdown code span, inside which nothing is a link, an image or HTML.

    >>> code("a`b")
    '`` a`b ``'
    """
    text = one_line(value) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def plain(value: Any) -> str:
    """Any text as Markdown that shows just that text."""
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", one_line(value))


def literal(value: Any) -> str:
    """A Python literal that cannot end the fenced block around it."""
    return repr(value).replace("`", r"\x60")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
