"""Inputs beyond the limits, and interruptions, in processes with caps on memory, CPU time and disk."""

import gzip
import json
import os
import signal
import sys
import time
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hf_dynpl
from benchmarks import scaling
from benchmarks.capped import Command
from dataset_builders import limits, read_notes
from hf_dynpl.models import limits as model_limits
from tests import toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's")
STORED = Path(__file__).parents[1] / "stored/format-1"
CAPS = {"megabytes": 1500, "seconds": 30}
MILLION = 1_000_000


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_builders_and_models_have_the_same_limits_and_the_manual_states_them():
    assert (limits.NOTE_CHARACTERS, limits.LABELS) == (model_limits.NOTE_CHARACTERS, model_limits.LABELS)
    manual = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    stated = limits.NOTE_CHARACTERS, limits.LABELS, limits.CELL_CHARACTERS, limits.ROW_CHARACTERS
    assert all(f"| {limit:,} " in manual for limit in (*stated, model_limits.WORD_CHARACTERS))


def repeated_gzip(file, start, piece, times):
    file.write_bytes(gzip.compress(start) + gzip.compress(piece, 9) * times)


def endless_line(file):
    with file.open("wb") as stream:
        stream.write(b"text,codes\n" + b"a note," * 50_000)
        stream.truncate(10**9)  # Sparse, so it takes no room.


def swollen_workbook(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book, book.open("s.xml", "w") as sheet:
        for _ in range(260):
            sheet.write(b" " * MILLION)


def far_cell(file):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(file)


def swollen_parquet(file):
    rows = pa.table({"text": ["a " * 5 * MILLION], "codes": ["a"]})
    with pq.ParquetWriter(file, rows.schema, compression="zstd", write_statistics=False) as writer:
        for _ in range(26):
            writer.write_table(rows)


def many_codes(file):
    cells = (";".join(f"c{row}_{code}" for code in range(1000)) for row in range(2000))
    file.write_text("text,codes\n" + "".join(f"note,{cell}\n" for cell in cells))


BEYOND = {
    "note.csv": (lambda file: file.write_text(f"text,codes\n{'a ' * 9 * MILLION},a\n"), "row 2, column 'text': the"),
    "cell.csv": (lambda file: file.write_text(f"text,codes\nnote,{'a;' * MILLION}\n"), "over 100,000 characters"),
    "line.csv": (endless_line, "line 2: the row has over"),
    "quote.csv.gz": (lambda file: repeated_gzip(file, b'text,codes\n"', b"a" * 999 + b"\n", 110_000), "row has over"),
    "blank.csv.gz": (lambda file: repeated_gzip(file, b"text,codes\n", b"\n" * MILLION, 20_000), "unpacks to over"),
    "swollen.xlsx": (swollen_workbook, "unpacks to over"),
    "far.xlsx": (far_cell, "Clear cells far from the table"),
    "swollen.parquet": (swollen_parquet, "unpacks to over"),
    "nested.jsonl": (lambda file: file.write_text('{"text": ' + "[" * MILLION), "nested too deep"),
    "codes.csv": (many_codes, "over 250,000 different codes"),
}


@pytest.mark.parametrize("name", BEYOND)
def test_build_refuses_what_is_beyond_the_limits(tmp_path, name):
    write, message = BEYOND[name]
    write(tmp_path / name)
    done = Command("build", "table", tmp_path / name, "--out", tmp_path / "out", **CAPS).wait()
    (tmp_path / name).unlink()
    assert done.status == 1 and message in done.err and "Traceback" not in done.err
    assert not (tmp_path / "out").exists()


def test_a_model_with_too_many_labels_is_refused():
    with pytest.raises(ValueError, match="at most 250,000 labels"):
        hf_dynpl.DynPLConfig(problem_codes=list(map(str, range(limits.LABELS + 1))))


@pytest.mark.parametrize("model", ["dynpl", "pooled-attention"])
def test_predict_gives_a_bad_note_an_error_line_and_goes_on(tmp_path, model):
    texts = [toy.NOTE, "a " * 9 * MILLION, "a" * MILLION, ["a list"], 12, "half \ud83d", toy.NOTE]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    (tmp_path / "b.csv").write_text(f"text\n{texts[1]}\n{toy.NOTE}\n")
    endless_line(tmp_path / "huge.txt")
    (tmp_path / "picture.txt").write_bytes(bytes(range(256)) * 9 + b"\x81")
    files = [tmp_path / name for name in ("huge.txt", "picture.txt", "a.jsonl", "b.csv")]
    done = Command("predict", STORED / model, *files, "--out", tmp_path / "out.jsonl", **CAPS).wait()
    assert done.status == 1 and "8 of 11 notes" in done.err
    long, results = "over 16,000,000 characters", lines(tmp_path / "out.jsonl")
    errors = [long, "is not text", None, long, "a word of over", "got list", "got int", "half of a", None, long, None]
    for error, line in zip(errors, results, strict=True):
        assert error in line["error"] if error else "error" not in line
    with pytest.raises(ValueError, match=long):
        list(read_notes(files))


@pytest.mark.parametrize("model", ["dynpl", "conv-attn", "pooled-attention"])
def test_a_pipeline_names_a_bad_note_and_takes_pandas_rows(model):
    pipe, frame = hf_dynpl.pipeline(STORED / model), pd.DataFrame({"id": [1, 2], "text": [toy.NOTE, "septic shock"]})
    expected = pipe(frame["text"])
    assert pipe([row for _, row in frame.iterrows()]) == pipe(list(frame.itertuples())) == expected
    first, long, number, second = pipe.stream([toy.NOTE, "a " * 9 * MILLION, 3, "septic shock"])
    assert [first, second] == expected and "over 16,000,000" in str(long) and "must be a string" in str(number)


@pytest.mark.parametrize("model", ["dynpl", "pooled-attention"])
def test_a_million_tokens_with_no_space_between_them_are_scored(tmp_path, model):
    (tmp_path / "note.txt").write_text("stable," * (MILLION // 2) + "renal\tfailure")
    done = Command("predict", STORED / model, tmp_path / "note.txt", stdout=tmp_path / "out", **CAPS).wait()
    assert done.status == 0, done.err
    assert not lines(tmp_path / "out")[0]["truncated"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", scaling.KINDS)
def test_a_million_tokens_go_through_build_train_evaluate_and_predict(tmp_path, kind):
    caps = {"megabytes": 16_000, "seconds": 600}
    scaling.build(scaling.long_table(), tmp_path / "long", **caps)
    scaling.use(tmp_path / "long", kind, **caps)
    assert [line["truncated"] for line in lines(tmp_path / "long/out.jsonl")] == [False] * 60


def test_too_little_memory_is_a_message(tmp_path):
    (tmp_path / "note.txt").write_text("a " * 2 * MILLION)
    done = Command("predict", STORED / "pooled-attention", tmp_path / "note.txt", megabytes=300, seconds=30).wait()
    assert done.status == 1 and "Error: Out of memory" in done.err


@pytest.fixture
def many_notes(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "notes.csv").write_text("text\n" + "septic shock\n" * MILLION)
    return "predict", STORED / "dynpl", tmp_path / "notes.csv"


def interrupt(command, folder, stop):
    """Once it has written some results."""
    while not any(file.stat().st_size for file in folder.iterdir()) and command.process.is_alive():
        time.sleep(0.02)
    os.kill(command.process.pid, signal.Signals[stop])
    return command.wait()


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_an_interrupted_predict_leaves_no_file_of_results(many_notes, tmp_path, stop):
    folder = tmp_path / "results"
    done = interrupt(Command(*many_notes, "--out", folder / "risks.jsonl", **CAPS), folder, stop)
    assert done.status != 0 and "Traceback" not in done.err
    left = [(file.name[0], file.suffix, file.stat().st_mode & 0o077) for file in folder.iterdir()]
    assert left == [(".", ".unfinished", 0)] * (stop == "SIGKILL")


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_interrupted_standard_output_ends_by_saying_so(many_notes, tmp_path, stop):
    out = tmp_path / "results/risks.jsonl"
    assert interrupt(Command(*many_notes, stdout=out, **CAPS), out.parent, stop).status != 0
    assert json.loads(out.read_text().splitlines()[-1])["id"] is None


def test_a_full_disk_is_a_message_and_spares_the_earlier_results(many_notes, tmp_path):
    out = tmp_path / "results/risks.jsonl"
    out.write_text("earlier")
    done = Command(*many_notes, "--out", out, file_bytes=50_000, **CAPS).wait()
    assert done.status == 1 and f"No room to write {out}" in done.err
    assert list(out.parent.iterdir()) == [out] and out.read_text() == "earlier"
    done = Command(*many_notes, stdout=out, file_bytes=50_000, **CAPS).wait()
    assert done.status != 0 and "No room to write the results" in done.err
