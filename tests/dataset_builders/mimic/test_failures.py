"""Damaged downloads, full disks and killed builds."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
import sys
import traceback

import duckdb
import pytest

from dataset_builders import MimicBuilder
from dataset_builders.mimic.notes import NoteStore
from tests.dataset_builders.helpers import is_private, rows_by_id, snapshot
from tests.dataset_builders.mimic.hospital import random_hospital

SECRET = b"note 10-0"


def edited(table, edit, *, packed=False):
    def damage(raw):
        file = raw / f"{table}.csv.gz"
        data = file.read_bytes()
        file.write_bytes(edit(data) if packed else gzip.compress(edit(gzip.decompress(data)), 1))

    return damage


def flip_a_letter(data):
    """Stored without compression, the file stays readable: only its CRC shows the change."""
    return gzip.compress(gzip.decompress(data), compresslevel=0).replace(b"next line", b"next lime", 1)


def numeric_codes(raw):
    duckdb.sql("SELECT 10 AS hadm_id, 1 AS seq_num, 389 AS icd9_code").write_parquet(f"{raw}/DIAGNOSES_ICD.parquet")


DAMAGE = {
    r"Missing from .*icustays\.csv\.gz \(ICUSTAYS\)": lambda raw: (raw / "ICUSTAYS.csv.gz").unlink(),
    r"ICUSTAYS\.csv\.gz lacks the column outtime": edited("ICUSTAYS", lambda data: data.replace(b"OUTTIME", b"OUT")),
    r"NOTEEVENTS\.csv\.gz is cut off": edited("NOTEEVENTS", lambda data: data[: len(data) // 2], packed=True),
    r"PATIENTS\.csv\.gz is cut off": edited("PATIENTS", lambda data: data[:-4], packed=True),
    r"NOTEEVENTS\.csv\.gz is a corrupt gzip": edited("NOTEEVENTS", flip_a_letter, packed=True),
    r"ADMISSIONS\.csv\.gz is cut off or damaged": edited("ADMISSIONS", lambda _: b"<html>Log in</html>", packed=True),
    r"ICUSTAYS\.csv\.gz, column intime.*'2150-13-01 00:00:00' is not a date": edited(
        "ICUSTAYS", lambda data: data.replace(b"2150-01-01 00", b"2150-13-01 00", 1)
    ),
    r"NOTEEVENTS\.csv\.gz, column chartdate.*'10/11/12' is not a date": edited(
        "NOTEEVENTS", lambda data: data + b"1,10,,,text,9999,10/11/12,Nursing,Report,\n"
    ),
    r"NOTEEVENTS\.csv\.gz, column storetime.*a value of \d+ characters": edited(
        "NOTEEVENTS", lambda data: data + b"1,10,," + SECRET + b" in the wrong column,,9999,2150-01-01,N,R,\n"
    ),
    r"NOTEEVENTS\.csv\.gz, row 3: it has another number of cells": edited(
        "NOTEEVENTS", lambda data: data.replace(b'"' + SECRET, b',,"' + SECRET, 1)
    ),
    r"NOTEEVENTS\.csv\.gz, row 3: a quote is not closed": edited(
        "NOTEEVENTS", lambda data: data[: data.index(SECRET) + len(SECRET)]
    ),
    r"NOTEEVENTS\.csv\.gz, row \d+: it is not UTF-8": edited(
        "NOTEEVENTS", lambda data: data.replace(SECRET, SECRET + b"\xb0")
    ),
    r"PATIENTS\.csv\.gz has several rows for subject_id 1": edited("PATIENTS", lambda data: data + b"1,F,,\n"),
    r"PATIENTS\.csv\.gz, column subject_id.*missing": edited("PATIENTS", lambda data: data + b",F,,\n"),
    r"ADMISSIONS\.csv\.gz: its line ends are of mixed kinds": edited(
        "ADMISSIONS", lambda data: data.replace(b"\n", b"\r\n").replace(b"\r\n", b"\n", 1)
    ),
    r"DIAGNOSES_ICD\.parquet stores icd9_code as numbers": numeric_codes,
    r"patients is in several folders": lambda raw: (raw / "hosp").mkdir() or (raw / "hosp/patients.csv").touch(),
}
# Killed after its rows are written and before the swap.
KILLED = """
import os, signal, sys
from dataset_builders import base
from hf_dynpl_cli.build import app
def kill(*_):
    assert "torch" not in sys.modules and "transformers" not in sys.modules
    os.kill(os.getpid(), signal.SIGKILL)
base.write_card = kill
app()
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    random_hospital("mimic3", 0, patients=20).build(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """Raw tables in raw/, and an earlier build of them in out/."""
    return shutil.copytree(original, tmp_path / "copy")


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named_and_the_earlier_build_stays(folder, message):
    DAMAGE[message](folder / "raw")
    before = snapshot(folder)
    with pytest.raises((ValueError, OSError), match=message) as caught:
        MimicBuilder.build(folder / "out", paths=[folder / "raw"])
    assert SECRET.decode() not in "".join(traceback.format_exception(caught.value))
    assert snapshot(folder) == before


def test_an_early_failure_in_a_large_gzip_does_not_hang(folder, monkeypatch):
    """The thread that unpacks it is still writing when the reader gives up."""
    rows = (b"1,10,,," + b"word " * 200 + b",9999,2150-01-01,Nursing,Report,\n") * 100_000
    edited("NOTEEVENTS", lambda data: data + b"a short row\n" + rows)(folder / "raw")
    with pytest.raises(ValueError, match="another number of cells"):
        MimicBuilder.build(folder / "out", paths=[folder / "raw"])
    edited("NOTEEVENTS", lambda data: data.replace(b"a short row\n", b""))(folder / "raw")
    monkeypatch.setattr(NoteStore, "_file", lambda *_: str(folder / "missing" / "shard"))
    with pytest.raises(FileNotFoundError):
        MimicBuilder.build(folder / "out", paths=[folder / "raw"])


def test_a_gzip_of_several_members_is_whole(folder):
    before = rows_by_id(folder / "out")
    data = gzip.decompress((folder / "raw/NOTEEVENTS.csv.gz").read_bytes())
    (folder / "raw/NOTEEVENTS.csv.gz").write_bytes(gzip.compress(data[:999]) + gzip.compress(data[999:]))
    MimicBuilder.build(folder / "out", paths=[folder / "raw"])
    assert rows_by_id(folder / "out") == before


@pytest.mark.parametrize("writer", ["duckdb", "datasets"])
def test_a_full_disk_is_named(folder, writer, monkeypatch):
    """A limit on file size fails the real writers, as a full disk does."""
    limits, before = resource.getrlimit(resource.RLIMIT_FSIZE), snapshot(folder)
    read_cohort = MimicBuilder.read_cohort

    def fill_disk(builder):
        cohort = read_cohort(builder) if writer == "datasets" else None
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
        return cohort or read_cohort(builder)

    monkeypatch.setattr(MimicBuilder, "read_cohort", fill_disk)
    try:
        with pytest.raises(OSError, match=r"No room to write .*out: File too large"):
            MimicBuilder.build(folder / "out", paths=[folder / "raw"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot(folder) == before


def test_a_killed_build_leaves_the_earlier_one_and_no_text_elsewhere(folder, tmp_path):
    out, home = folder / "out", tmp_path / "home"
    home.mkdir()
    rows, files = rows_by_id(out), snapshot(folder)
    environment = {**os.environ, **dict.fromkeys(("HOME", "HF_HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))}
    command = [sys.executable, "-c", KILLED, "mimic3", folder / "raw", "--out", out, "--min-notes", "1"]
    assert subprocess.run(command, env=environment, cwd=home).returncode == -signal.SIGKILL
    assert rows_by_id(out) == rows and files.items() <= snapshot(folder).items()
    assert all(name.startswith("copy/out/") for name in snapshot(tmp_path) if name.removeprefix("copy/") not in files)
    assert is_private(out)

    edited("NOTEEVENTS", lambda data: data.replace(b"next line", b"new words"))(folder / "raw")
    MimicBuilder.build(out, paths=[folder / "raw"])
    assert set(snapshot(folder)) == set(files)
    assert all("new words" in row["text"] for row in rows_by_id(out).values())


def test_missing_notes_name_the_remedy(tmp_path):
    raw = random_hospital("mimic4", 0, patients=5).write(tmp_path / "raw")
    (raw / "radiology.csv.gz").unlink()
    with pytest.raises(FileNotFoundError, match=r"radiology.*MIMIC-IV-Note"):
        MimicBuilder.build(tmp_path / "out", paths=raw, schema="mimic4")
    with pytest.raises(ValueError, match=r"lacks the column dob.*mimic3"):
        MimicBuilder.build(tmp_path / "out", paths=raw, min_notes=0)
