import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dataset_builders.output import CACHE, staged_folder
from tests.dataset_builders.helpers import is_private, snapshot

KILLED = """
import os, pathlib, sys
from dataset_builders.output import staged_folder
rename, left = pathlib.Path.rename, iter(range(int(sys.argv[2]), -1, -1))
pathlib.Path.rename = lambda *paths: rename(*paths) if next(left) else os._exit(9)
with staged_folder(sys.argv[1], "marker") as folder:
    (folder / "marker").write_text("second")
    (folder / "second").write_text("second")
"""


def write(out, word, marker="marker"):
    with staged_folder(out, marker) as folder:
        (folder / marker).write_text(word)
        (folder / word).write_text(word)


def visible(out):
    return {path.name: path.read_text() for path in out.glob("[!.]*")}


def fail(out, error):
    with staged_folder(out, "marker") as folder:
        (folder / "marker").write_text("half")
        raise error


def test_a_rerun_replaces_everything(tmp_path):
    write(tmp_path / "a" / "out", "first")
    (tmp_path / "a" / "out" / CACHE).mkdir()
    (tmp_path / "a" / "out" / CACHE / "copy").write_text("stale")
    write(tmp_path / "a" / "out", "second")
    assert set(snapshot(tmp_path)) == {"a/out/marker", "a/out/second", "a/out/.hf-dynpl-files.json"}


def test_output_is_private_while_it_is_written_and_after(tmp_path):
    out = tmp_path / "out"
    out.mkdir(mode=0o755)
    umask = os.umask(0o022)
    with staged_folder(out, "marker") as folder:
        (folder / "marker").write_text("text")
        assert folder.is_relative_to(out) and out.stat().st_mode & 0o777 == 0o700
        (folder / "marker").chmod(0o644)
    assert os.umask(umask) == 0o022
    assert is_private(out)


def test_a_failure_leaves_things_as_they_were(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fail(tmp_path / "out", KeyboardInterrupt())
    assert not list(tmp_path.iterdir())
    write(tmp_path / "out", "first")
    before = snapshot(tmp_path)
    with pytest.raises(OSError, match=r"No room to write .*out: No space left on device"):
        fail(tmp_path / "out", OSError(errno.ENOSPC, "anything"))
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("renames", range(7))
def test_a_kill_at_any_step_of_the_swap_loses_nothing(tmp_path, renames):
    write(tmp_path, "first")
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(renames)]).returncode == 9
    whole = [{"marker": word, word: word} for word in ("first", "second")]
    assert visible(tmp_path) in whole or "marker" not in visible(tmp_path)
    with pytest.raises(ValueError, match="bad input"):
        fail(tmp_path, ValueError("bad input"))
    assert visible(tmp_path) == whole[renames > 3]


@pytest.mark.parametrize("name", ["thesis.docx", "marker"])
def test_a_foreign_folder_is_left_alone(tmp_path, name):
    tmp_path.chmod(0o755)
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match="not an earlier output"):
        write(tmp_path, "first")
    assert snapshot(tmp_path) == {name: b"mine"}
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_another_kind_of_output_and_a_file_are_left_alone(tmp_path):
    write(tmp_path, "first", marker="other")
    with pytest.raises(FileExistsError, match="not an earlier output"):
        write(tmp_path, "second")
    with pytest.raises(NotADirectoryError, match="is a file"):
        write(tmp_path / "first", "second")


def test_files_that_the_user_added_are_never_deleted(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(FileExistsError, match=r"mine\.txt"), staged_folder(tmp_path, "marker") as folder:
        (folder / "marker").write_text("second")
        (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(FileExistsError, match=r"mine\.txt"):
        write(tmp_path, "second")
    assert visible(tmp_path) == {"marker": "first", "first": "first", "mine.txt": "mine"}


def test_a_second_writer_is_turned_away(tmp_path):
    with staged_folder(tmp_path, "marker") as folder:
        (folder / "marker").write_text("first")
        with pytest.raises(OSError, match="Another run"):
            write(tmp_path, "second")
    assert visible(tmp_path) == {"marker": "first"}


def test_the_current_folder_can_be_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", "first")
    write(".", "second")
    assert Path("marker").read_text() == "second"
