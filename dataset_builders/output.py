"""Output folders that are private, and whole or absent."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

INVENTORY = ".hf-dynpl-files.json"
CACHE = ".hf-dynpl-cache"
_WORK = ".hf-dynpl-unfinished"
_DISPOSABLE = {INVENTORY, CACHE, _WORK, "__pycache__", ".DS_Store", "Thumbs.db"}
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def staged_folder(path: str | os.PathLike[str], marker: str) -> Iterator[Path]:
    """Yield an empty folder whose contents replace those of `path` once the block has ended without an error.

    The block must write `marker`, the file by which this kind of output is known. `path` may be missing, empty, or
    an earlier output of the same kind to which nothing was added; anything else is refused before work starts.

    The staging folder lies inside `path`, so that not even a killed run leaves text anywhere else, and so that
    `path` may be a mounted volume or the current folder. Folders get mode 0700 and files 0600.
    """
    out = Path(path).expanduser().resolve()
    work = out / _WORK
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file. Name a new or empty folder for the output.")
    if not work.is_dir():
        _refuse_foreign(out, marker)
    created = not out.exists()
    out.parent.mkdir(parents=True, exist_ok=True)
    umask = os.umask(0o077)
    try:
        with naming_full_disk(out), _workspace(out, marker):
            _refuse_foreign(out, marker)
            out.chmod(0o700)
            (work / "new").mkdir()
            yield work / "new"
            _seal(work / "new", marker)
            _refuse_foreign(out, marker)  # a long run gives its user time to add files
            (work / "old").mkdir()
            _move_entries(out, work / "old", marker, marker_first=True)
            (work / "new").rename(work / "ready")
    finally:
        os.umask(umask)
        if created:
            with suppress(OSError):
                out.rmdir()  # succeeds only where a failed first run left it empty


@contextmanager
def naming_full_disk(out: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        message = f"No room to write {out}: {os.strerror(error.errno)}. Free some space, or write to another disk."
        raise OSError(message) from error


@contextmanager
def _workspace(out: Path, marker: str) -> Iterator[None]:
    """Hold `out` against other writers, and settle what a run left there, this one or a killed one."""
    work = out / _WORK
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another run is writing {out}. Wait for it, or name another folder.") from None
    try:
        _settle(out, marker)
        yield
    finally:
        try:
            _settle(out, marker)
        finally:
            lock.release()
        shutil.rmtree(work, ignore_errors=True)


def _settle(out: Path, marker: str) -> None:
    """Finish a swap that reached its commit, the rename of `new` to `ready`; undo one that did not."""
    work = out / _WORK
    for survivor in (work / "ready", work / "old"):
        if survivor.exists():
            _move_entries(survivor, out, marker, marker_first=False)
            break
    for name in ("old", "new", "ready"):  # `ready` goes last: without it, `old` would be restored
        if (work / name).exists():
            shutil.rmtree(work / name)


def _move_entries(source: Path, target: Path, marker: str, *, marker_first: bool) -> None:
    # The marker leaves first and arrives last, so a folder that has one is never a mix of two outputs.
    for entry in sorted(source.iterdir(), key=lambda entry: (entry.name == marker) != marker_first):
        if entry.name != _WORK:
            entry.rename(target / entry.name)


def _files(folder: Path) -> set[str]:
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.as_posix() for path in found if _DISPOSABLE.isdisjoint(path.parts)}


def _seal(folder: Path, marker: str) -> None:
    if not (folder / marker).is_file():
        raise RuntimeError(f"The output lacks its marker file, {marker}.")
    (folder / INVENTORY).write_text(json.dumps(sorted(_files(folder)), indent=1), encoding="utf-8")
    for path in folder.rglob("*"):
        if not path.is_symlink():
            path.chmod(0o700 if path.is_dir() else 0o600)


def _refuse_foreign(out: Path, marker: str) -> None:
    if not out.exists() or all(entry.name in _DISPOSABLE for entry in out.iterdir()):
        return
    if not ((out / marker).is_file() and (out / INVENTORY).is_file()):
        raise FileExistsError(
            f"{out} is not empty, and is not an earlier output of this command. Name a new or empty folder."
        )
    extra = sorted(_files(out) - set(json.loads((out / INVENTORY).read_text(encoding="utf-8"))))
    if extra:
        names = ", ".join(extra[:5]) + (f" and {len(extra) - 5} more" if len(extra) > 5 else "")
        raise FileExistsError(
            f"{out} holds files that this command did not write ({names}). Move them away, or name another folder."
        )
