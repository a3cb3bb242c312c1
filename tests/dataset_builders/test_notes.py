import tracemalloc

import openpyxl
import pytest

from dataset_builders import Note, load_dataset, read_notes
from tests.dataset_builders.helpers import build_patients, write_csv


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Febrile, 38.5°C.\r\nGiven 5 µg.\r\n", "BP 120/80\u00a0mmHg", "café", ""])
def test_a_text_file_is_one_note_exactly_as_written(tmp_path, text, encoding):
    (tmp_path / "bed 4.TXT").write_bytes(text.encode(encoding))
    assert list(read_notes(tmp_path / "bed 4.TXT", list_columns=["support"])) == [Note("bed 4", text)]


def test_sources_are_read_in_order(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for name in ("b.txt", "a.txt", "._a.txt", "scan.pdf"):
        (folder / name).write_text(name)
    table = write_csv(tmp_path / "t.csv", [["Text"], ["one, two"], [], [""], ["three"]])
    found = [(note.id, note.text) for note in read_notes([table, folder])]
    assert found == [("1", "one, two"), ("2", ""), ("3", "three"), ("a", "a.txt"), ("b", "b.txt")]


def test_a_cell_split_at_commas_is_also_kept_whole(tmp_path):
    cells = ["Anemia, unspecified", "Anemia, unspecified; 428.0", '["a, b"]', ""]
    table = write_csv(tmp_path / "t.csv", [["key", "note", "Ruled out"], *(["k", "text", cell] for cell in cells)])
    notes = list(read_notes([table], text_column="note", id_column="key", list_columns=["support", "ruled_out"]))
    items = [["Anemia", "unspecified"], ["Anemia, unspecified", "428.0"], ["a, b"], []]
    assert [note.lists for note in notes] == [{"ruled_out": found} for found in items]
    assert [note.unsplit for note in notes] == [{"ruled_out": "Anemia, unspecified"}, {}, {}, {}]


def test_a_row_with_an_empty_id_does_not_take_another_patients(tmp_path):
    table = write_csv(tmp_path / "t.csv", [["id", "text"], ["2", "one"], ["", "two"]])
    assert [note.id for note in read_notes(table)] == ["2", "row 2"]


@pytest.mark.parametrize("name", ["Support set", "support_codes", "rule_out", "Ruled-out codes"])
def test_codes_under_a_nearly_right_name_are_not_passed_over(tmp_path, name):
    table = write_csv(tmp_path / "t.csv", [["text", "support_person", name], ["one", "wife", "428.0"]])
    with pytest.raises(ValueError, match=f"nothing reads the column '{name}'"):
        read_notes(table, list_columns=["support", "ruled_out"])
    assert list(read_notes(table)) == [Note("1", "one")]


def test_a_note_that_a_spreadsheet_has_cut_is_pointed_out(tmp_path, caplog):
    book = openpyxl.Workbook()
    for text in ("text", "stable " * 10_000, "stable " * 4000):
        book.active.append([text])
    book.save(tmp_path / "t.xlsx")
    assert len(list(read_notes(tmp_path / "t.xlsx"))) == 2
    assert "probably lost their ends: 1." in caplog.text


def test_a_built_dataset_gives_one_split(tmp_path):
    build_patients(tmp_path / "out")
    notes = read_notes([tmp_path / "out"], split="validation", fold=2, list_columns=["codes", "prior_codes"])
    rows = load_dataset(tmp_path / "out", 2)["validation"]
    assert len(rows) and list(notes) == [Note(row["id"], row["text"], {"codes": ["a", "b"]}) for row in rows]
    with pytest.raises(ValueError, match="no split 'dev'"):
        read_notes([tmp_path / "out"], split="dev")


def test_a_wrong_path_or_column_fails_before_any_note_is_read(tmp_path):
    table = write_csv(tmp_path / "t.csv", [["text"], ["one"]])
    with pytest.raises(FileNotFoundError, match=r"typo\.txt does not exist"):
        read_notes([table, tmp_path / "typo.txt"])
    with pytest.raises(FileNotFoundError, match=r"no \.txt file"):
        read_notes([table, tmp_path])
    with pytest.raises(ValueError, match="no column 'mrn'"):
        read_notes([table], id_column="mrn")


@pytest.mark.parametrize(("name", "header", "row"), [("t.csv", "text\n", "%s\n"), ("t.jsonl", "", '{"text": "%s"}\n')])
def test_a_large_table_is_streamed_and_a_late_accent_is_decoded(tmp_path, name, header, row):
    (tmp_path / name).write_text(header + row % ("word " * 4000) * 1500 + row % "38.5°C", encoding="cp1252")
    tracemalloc.start()
    short = [note.text for note in read_notes([tmp_path / name]) if len(note.text) < 100]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert short == ["38.5°C"]
    assert peak < (tmp_path / name).stat().st_size / 3
