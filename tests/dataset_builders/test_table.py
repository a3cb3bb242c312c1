import csv
import gzip
import json
import re
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dataset_builders import TableBuilder, load_dataset, read_titles
from tests.dataset_builders.helpers import dropped, rows_by_id, write_csv

HEADER = ["id", "patient_id", "text", "codes", "died"]
ROWS = [
    ["n1", "007", 'Fever 38.5°C, cough; "worse" at night', "038.9;401.9", "1"],
    ["n2", "007", "Ménière\u2019s disease.\nSecond line | here", "386.00", "0"],
    ["n3", "12", "NA", "V45.81;E849.0", ""],
]
CODES = [["icd9dx:0389", "icd9dx:4019"], ["icd9dx:38600"], ["icd9dx:V4581", "icd9dx:E8490"]]
EXPECTED = {
    name: {"id": name, "patient_id": patient, "text": text, "codes": codes, "outcomes": {"died": died}}
    for (name, patient, text, *_), codes, died in zip(ROWS, CODES, (1, 0, None), strict=True)
}
RECORDS = [
    {**dict(zip(HEADER, row, strict=True)), "codes": row[3].split(";"), "died": died}
    for row, died in zip(ROWS, (True, False, None), strict=True)
]


def changed(column, *values):
    at = HEADER.index(column)
    return [HEADER, *([*row[:at], value, *row[at + 1 :]] for row, value in zip(ROWS, values, strict=True))]


def write_xlsx(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def saved_csv(rows=(HEADER, *ROWS), edit=lambda data: data, name="t.csv", **dialect):
    def save(folder):
        path = write_csv(folder / name, rows, **dialect)
        path.write_bytes(edit(path.read_bytes()))
        return path

    return save


def saved_text(name, text):
    return lambda folder: (folder / name).write_text(text, encoding="utf-8") and folder / name


FORMS = {
    "clean": saved_csv(),
    "semicolons": saved_csv(delimiter=";", edit=lambda data: b"sep=;\n" + data),
    "pipes": saved_csv(delimiter="|", quoting=csv.QUOTE_ALL),
    "excel-unicode-text": saved_csv(name="t.txt", delimiter="\t", encoding="utf-16"),
    "utf-16-be": saved_csv(encoding="utf-16-be"),
    "cp1252": saved_csv(encoding="cp1252"),
    "bom-crlf": saved_csv(encoding="utf-8-sig", edit=lambda data: data.replace(b"\n", b"\r\n")),
    "gzip": saved_csv(name="t.csv.gz", edit=gzip.compress),
    "title-and-gaps": saved_csv([["Text"], [], HEADER, [""] * 5, ROWS[0], [], HEADER, *ROWS[1:], []]),
    "header-spelling": saved_csv([["ID", " Patient ID", "Text ", "CODES", "Died"], *ROWS]),
    "trailing-separator": saved_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "worded-outcomes": saved_csv(changed("died", "Yes ", "FALSE", "n/a")),
    "float-outcomes": saved_csv(changed("died", "1.0", "0,0", "NaN")),
    "other-joins": saved_csv(changed("codes", "0389 | 4019", " 38600;386.00;", "v45.81, e849.0")),
    "written-lists": saved_csv(changed("codes", "['038.9' '401.9']", '["386.00"]', "{V4581,E8490}")),
    "jsonl": saved_text("t.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
    "json-array": saved_text("t.json", json.dumps(RECORDS, indent=1)),
    "parquet": lambda folder: pq.write_table(pa.Table.from_pylist(RECORDS), folder / "t") or folder / "t",
    "xlsx": lambda folder: write_xlsx(
        folder / "t.xlsx", about=[["Exported today"]], notes=[["Ward 4"], [], *changed("patient_id", "007", "007", 12)]
    ),
}
MISTAKES = {
    r"row 4 \(line 5\), column 'died': 'maybe' is no outcome": saved_csv(changed("died", 1, 0, "maybe")),
    r"row 2, column 'codes': '38\.9' is not an icd9dx code": saved_csv(changed("codes", "38.9", "", "")),
    r"row 2, .*decimal comma": saved_csv(changed("codes", "401,9", "", "")),
    r"row 3, column 'id': row 2 has the id 'a' too": saved_csv(changed("id", "a", "a", "b")),
    r"row 3, column 'patient_id': the id is missing": saved_csv(changed("patient_id", "a", "", "b")),
    r"row 2, .*was rounded": saved_csv(changed("patient_id", "1.23457E+11", "a", "b")),
    r"no column 'codes'.*'icd'": saved_csv([["text", "icd", "died"]]),
    r"no column 'text' or 'codes'": saved_csv(ROWS),
    r"several columns called 'text'": saved_csv([[*HEADER, "Text"]]),
    r"is empty": saved_csv([]),
    r"No rows are left": saved_csv([HEADER]),
    r"row 2: 6 cells, but the header has 5": saved_csv([HEADER, ["a", "b", "Fever", " cough", "", "1"]]),
    r"row 2: 3 cells": saved_csv([HEADER, ["a", "b", "Fever"], ["and cough", "", "1"]]),
    r"row 3: a quote is out of place": saved_csv(edit=lambda data: data[: data.index(b"Second")]),
    r"cut off or damaged": saved_csv(name="t.csv.gz", edit=lambda data: gzip.compress(data)[:-12]),
    r"line 2: not JSON": saved_text("t.jsonl", json.dumps(RECORDS[0]) + '\n{"text": "Fever'),
    r"line 1, .*stored as a number": saved_text("t.jsonl", json.dumps({**RECORDS[0], "codes": [389]})),
    r"line 1, column 'text': .*half of a character": saved_text(
        "t.jsonl", json.dumps({**RECORDS[0], "text": "Fever \ud83d"})
    ),
    r"damaged Parquet": saved_text("t.parquet", "PAR1 cut"),
    r"not a readable spreadsheet": saved_text("t.xlsx", "PK\x03\x04 cut"),
    r"cell D3.*'389' is stored as a number": lambda f: write_xlsx(f / "t.xlsx", a=changed("codes", "0389", 389, "")),
    r"cell D2.*or a date": lambda f: write_xlsx(f / "t.xlsx", a=changed("codes", date(2020, 1, 2), "", "")),
    r"several sheets \(a, b\)": lambda f: write_xlsx(f / "t.xlsx", a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]]),
    r"row 2, .*a value of 37 characters is no outcome": saved_csv(changed("died", ROWS[0][2], 0, 0)),
}


def build(folder, source, **options):
    options = {"outcome_columns": ["died"], "code_system": "icd9dx", **options}
    return TableBuilder.build(folder / "out", path=source, **options)


def build_free(folder, rows, **options):
    return TableBuilder.build(folder / "out", path=write_csv(folder / "t.csv", rows), **options)


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_dataset(tmp_path, form):
    build(tmp_path, FORMS[form](tmp_path))
    assert rows_by_id(tmp_path / "out") == EXPECTED


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_and_no_note_is_quoted(tmp_path, message):
    with pytest.raises(ValueError, match=message) as caught:
        build(tmp_path, MISTAKES[message](tmp_path))
    assert "Fever" not in str(caught.value) and "disease" not in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_text_and_codes_are_enough_and_every_row_is_counted(tmp_path):
    manifest = build_free(tmp_path, [["text", "codes", "mrn"], ["one", "a", 1], [], [" ", "b", 1], ["two", "", 1]])
    assert rows_by_id(tmp_path / "out") == {
        "1": {"id": "1", "patient_id": "1", "text": "one", "codes": ["a"]},
        "3": {"id": "3", "patient_id": "3", "text": "two", "codes": []},
    }
    assert dropped(manifest) == {"empty row or repeated header": 1, "no text": 1}
    assert (manifest.access, manifest.code_systems) == ("private", ["free"])
    assert "each row is its own patient" in manifest.remarks[0] and "'mrn'" in manifest.remarks[1]
    with pytest.raises(ValueError, match="no column 'subject'"):
        build_free(tmp_path, [["text", "codes"], ["one", "a"]], patient_column="subject")


def test_a_given_split_is_followed_unless_it_divides_a_patient(tmp_path):
    rows = [["note", "dx", "mrn", "set", "site"], ["a", "", 1, "Train", "N"], ["b", "", 2, "dev", ""]]
    names = {"text_column": "note", "codes_column": "dx", "patient_column": "mrn", "split_column": "set"}
    build_free(tmp_path, [*rows, ["c", "", 3, "TEST", "S"]], group_columns=["site"], **names)
    found = [(split[0]["text"], split[0]["groups"]["site"]) for split in load_dataset(tmp_path / "out").values()]
    assert found == [("a", "N"), ("b", "unknown"), ("c", "S")]
    with pytest.raises(ValueError, match=r"row 4.*patient '1' is in test here and in train at row 2"):
        build_free(tmp_path, [*rows, ["c", "", 1, "test", ""]], **names)
    with pytest.raises(ValueError, match=r"row 4.*'' is no split"):
        build_free(tmp_path, [*rows, ["c", "", 3, "", ""]], **names)


def build_train_and_test(folder, patients, **options):
    rows = [["note", "a", number, "train"] for number in range(patients) for _ in range(2)]
    header = ["text", "codes", "patient_id", "split"]
    manifest = build_free(folder, [header, *rows, ["note", "a", "held", "test"]], **options)
    return manifest, {split: set(rows["patient_id"]) for split, rows in load_dataset(folder / "out").items()}


def test_a_split_without_validation_takes_it_from_the_training_patients(tmp_path):
    _, few = build_train_and_test(tmp_path, 100)
    manifest, many = build_train_and_test(tmp_path, 300)
    assert many["test"] == {"held"} and not many["train"] & many["validation"]
    assert 15 < len(many["validation"]) < 45 and all(few[split] <= many[split] for split in few)
    assert "a tenth of its training patients" in manifest.split_rule


def test_too_few_training_patients_for_that_get_a_better_seed(tmp_path):
    manifest, patients = build_train_and_test(tmp_path, 2)
    assert not patients["validation"]
    _, patients = build_train_and_test(tmp_path, 2, seed=int(re.search(r"--seed (\d+)", manifest.remarks[0])[1]))
    assert all(patients.values())


def test_a_guessed_code_page_is_shown_and_recorded(tmp_path, caplog):
    source = write_csv(tmp_path / "t.csv", [["text", "codes"], ["Fever 38°C", "a"]], encoding="mac_roman")
    assert "Windows-1252" in " ".join(TableBuilder.build(tmp_path / "out", path=source).remarks)
    [record] = [record for record in caplog.records if record.name.startswith("dataset_builders")]
    assert record.levelname == "WARNING" and "characters: ¡." in record.message and "Fever" not in record.message
    assert "1252" not in " ".join(TableBuilder.build(tmp_path / "out", path=source, encoding="mac_roman").remarks)


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["flu", "cough, flu"], ["cough", "flu"]),
        (["flu;cough", "Anemia, unspecified"], ["Anemia, unspecified"]),
        (["flu;cough", "cough,flu"], ["cough", "flu"]),
        (["flu;flu, viral", "flu, viral"], ["flu, viral"]),
        (["flu", "icd9dx:428.0;stage: 2.0"], ["icd9dx:4280", "stage: 2.0"]),
        (["flu", "flu, viral;"], ["flu, viral"]),
        (["flu", "0389|Me\u0301nie\u0300re\u00a0disease"], ["0389", "Ménière disease"]),
    ],
)
def test_commas_in_free_labels(tmp_path, cells, last):
    build_free(tmp_path, [["text", "codes"], *(["note", cell] for cell in cells)])
    assert rows_by_id(tmp_path / "out")["2"]["codes"] == last


def test_a_comma_that_could_be_either_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"row 3.*one label or several"):
        build_free(tmp_path, [["text", "codes"], ["note", "flu;cough"], ["note", "flu, viral"]])


def test_encoding_sheet_and_titles_options(tmp_path):
    titles = write_csv(tmp_path / "titles.csv", [["Code", "Title"], ["401.9", "High blood pressure"]])
    build(tmp_path, saved_csv(encoding="mac_roman")(tmp_path), encoding="mac_roman", titles=titles)
    assert rows_by_id(tmp_path / "out") == EXPECTED
    assert read_titles(tmp_path / "out") == {"icd9dx:4019": "High blood pressure"}
    for encoding, message in (("utf-8", "not valid utf-8"), ("klingon", "Unknown encoding"), ("zip", "Unknown")):
        with pytest.raises(ValueError, match=message):
            build(tmp_path, tmp_path / "t.csv", encoding=encoding)
    build(tmp_path, write_xlsx(tmp_path / "t.xlsx", a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]]), sheet="b")
    assert list(rows_by_id(tmp_path / "out")) == ["n2"]
