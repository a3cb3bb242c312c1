"""Seeded properties of the table reader, code parsing and the section parser."""

import csv
import gzip
import io
import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_builders import read_notes
from dataset_builders.codes.systems import ICD_SYSTEMS, lineage, normalize_code, roll
from dataset_builders.mimic.sections import admission_note
from dataset_builders.tables.lists import icd_codes, list_items
from dataset_builders.tables.records import CellError


def joined(pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


NOTES = joined(
    [*",;|\t\"'\\ {[", "\n", "\r\n", "\r", '""', "text", "id", "NA", "007", "fièvre", "°", "心", "🙂", "\u2028"]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def delimited(rows, separator=",", **dialect):
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows([["id", "text"], *rows])
    return text.getvalue()


def parquet(rows):
    pq.write_table(pa.table(list(zip(*rows, strict=True)), ["id", "text"]), content := io.BytesIO())
    return content.getvalue()


FORMATS = {
    "t.csv": lambda rows: delimited(rows).encode(),
    "excel.csv": lambda rows: delimited(rows, ";").encode("utf-8-sig"),
    "quoted.csv": lambda rows: delimited(rows, "|", quoting=csv.QUOTE_ALL).encode(),
    "t.tsv": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "t.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "t.jsonl": lambda rows: "\n".join(json.dumps({"id": a, "text": b}, ensure_ascii=False) for a, b in rows).encode(),
    "t.json": lambda rows: json.dumps([{"id": a, "text": b} for a, b in rows], indent=1).encode(),
    "t.parquet": parquet,
}
ROWS = st.lists(NOTES, min_size=1, max_size=4).map(lambda texts: [(f"00{at}", text) for at, text in enumerate(texts)])


@settings(max_examples=200)
@given(ROWS, st.sampled_from(list(FORMATS)))
def test_every_format_gives_back_each_note_as_it_was_written(folder, rows, name):
    (folder / name).write_bytes(FORMATS[name](rows))
    assert [(note.id, note.text) for note in read_notes(folder / name)] == rows


@settings(max_examples=200)
@given(ROWS, st.sampled_from(list(FORMATS)), st.data())
def test_a_damaged_table_gives_notes_or_a_message_that_names_it(folder, rows, name, data):
    content = FORMATS[name](rows)
    start = data.draw(st.integers(0, len(content)))
    stop = data.draw(st.sampled_from([start, start + 1, len(content)]))
    (folder / name).write_bytes(content[:start] + data.draw(st.binary(max_size=3)) + content[stop:])
    try:
        notes = list(read_notes(folder / name))
    except ValueError as error:
        assert name in str(error)
    else:
        assert all(isinstance(note.text, str) and note.id for note in notes)


def test_a_long_note_without_one_ascii_character_is_read(folder):
    for text in ("心" * 300_000, "é" + "🙂" * 200_000):
        (folder / "note.txt").write_text(text, encoding="utf-8")
        assert [note.text for note in read_notes(folder / "note.txt")] == [text]


LIST_FORMS = [list, json.dumps, repr, lambda items: repr(items).replace("', '", "' '"), " | ".join, ";".join, "\n".join]


@given(st.data(), st.sampled_from(list(ICD_SYSTEMS)), st.sampled_from([*LIST_FORMS, ", ".join, " ".join]))
def test_codes_mean_the_same_however_they_are_written_and_listed(data, system, form):
    codes = data.draw(st.lists(st.from_regex(ICD_SYSTEMS[system].shape, fullmatch=True), max_size=4))
    spellings = st.sampled_from([str, str.lower, lambda code: code.replace(".", ""), f"{system}:{{}}".format])
    keys = icd_codes(form([data.draw(spellings)(code) for code in codes]), system)
    assert keys == [f"{system}:{code.replace('.', '')}" for code in codes]
    assert all(key.startswith(roll(key)) and list(lineage(key))[-1] == roll(key) for key in keys)


@given(joined([*"0149VEei.,;:| []{}'\"\\\n٣", "428", "icd10dx:", "icd9pr:"], 8), st.sampled_from(list(ICD_SYSTEMS)))
def test_any_cell_gives_whole_codes_or_says_what_is_wrong(cell, system):
    with suppress(CellError):
        for key in icd_codes(cell, system):
            assert normalize_code(key, system) == key and key.isascii()
            assert key.partition(":")[2] in cell.upper().replace(".", "")


@given(st.lists(joined([*"abé,/ ", "(x)"], 5).map("L{}l".format), min_size=2, max_size=4), st.sampled_from(LIST_FORMS))
def test_labels_keep_their_commas_in_every_kind_of_list(labels, form):
    assert list_items(form(labels)) == labels


HEADINGS = ["HPI", "Chief Complaint", "Physical Exam", "Allergies", "Hospital Course", "Discharge Diagnosis", "Labs"]
SUMMARIES = joined([*HEADINGS, *":-#*_.\n\n\n ", ": ", ":\n", "\r\n", "___", "10:30", "cough", "on discharge", "İ"], 40)


@settings(max_examples=300)
@given(SUMMARIES, st.booleans())
def test_an_admission_note_has_only_its_summarys_words_and_ignores_line_ends_and_repeats(rest, is_addendum):
    text = "HPI: fever\n" + rest
    note = admission_note([(text, is_addendum)])
    bodies = re.sub(r"(\A|\n\n)(PRESENT ILLNESS|CHIEF COMPLAINT|PHYSICAL EXAM|ALLERGIES): ", " ", note)
    assert all(word in text for word in bodies.split())
    assert note == admission_note([(re.sub(r"\r?\n", "\r\n", text), is_addendum)] * 2)


@given(SUMMARIES, st.sampled_from(["Brief Hospital Course:", "HOSPITAL COURSE", "Discharge Diagnosis:"]))
def test_the_course_is_dropped_whatever_comes_before_it(before, heading):
    assert "intubated" not in admission_note([(f"HPI: fever\n{before}\n\n{heading}\nShe was intubated.", False)])
