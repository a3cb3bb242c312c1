"""The speed benchmark still runs. Its figures mean nothing at these sizes."""

import re

import pytest

from benchmarks.speed import timing
from benchmarks.speed.__main__ import SECTIONS, main
from benchmarks.speed.plain import clean


def assert_tables(sections, arguments, capsys):
    main([*sections, "--quick", *arguments])
    _, *parts = re.split(r"^## ", capsys.readouterr().out, flags=re.MULTILINE)
    assert [part.split()[0] for part in parts] == sections
    for part in parts:
        head, rule, *rows = (line for line in part.splitlines() if line.startswith("|"))
        assert rows and {line.count("|") for line in (rule, *rows)} == {head.count("|")}


def test_the_sections_print_tables(capsys, monkeypatch):
    monkeypatch.setattr(timing, "LONG_SECONDS", 0)
    sections = ["train", "dynpl", "model", "pipeline", "predict", "evaluate", "report", "bootstrap", "help"]
    assert_tables(sections, ["--models", "dynpl"], capsys)


@pytest.mark.slow
def test_every_section_prints_a_table_for_every_model(capsys):
    assert_tables(list(SECTIONS), [], capsys)


def test_the_baseline_cleans_as_the_paper_does():
    words = clean("Seen [**2101-3-4**]: don't walk ---- BP 120/80.")
    assert words == ["seen", "datetag", ":", "do", "not", "walk", "bp", "nnn", "/", "nn", "."]
