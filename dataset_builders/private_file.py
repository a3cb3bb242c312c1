"""Output files that are private, and whole or absent."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dataset_builders.output import naming_full_disk


@contextmanager
def orderly_stop() -> Iterator[None]:
    """Let `finally` blocks run when a scheduler or a closed terminal ends the process, as they do at Ctrl+C."""
    may_handle = threading.current_thread() is threading.main_thread()
    stops = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP") and may_handle]
    unhandled = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in unhandled:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for stop in unhandled:
            signal.signal(stop, signal.SIG_DFL)


@contextmanager
def private_file(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[IO[str]]:
    """A UTF-8 stream to a file that is its owner's alone, and that gets its name once the block ends without an error.

    Line ends are written as given. A `path` that would replace one of the command's `inputs` is refused.
    """
    out = Path(path).expanduser()
    if out.exists() and not out.is_file():  # A pipe or a device cannot be replaced, and a folder is refused here.
        with out.open("w", encoding="utf-8", newline="") as device:
            yield device
        return
    out = out.resolve()
    read = {out, out.parent} if out.suffix.lower() == ".txt" else {out}
    if out.exists() and any(given.expanduser().resolve() in read for given in inputs):
        raise ValueError(f"--out {out} is one of the inputs. Name another file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with orderly_stop(), naming_full_disk(out):
        descriptor, draft = tempfile.mkstemp(dir=out.parent, prefix=f".{out.name}.", suffix=".unfinished")
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
                yield stream
                stream.flush()
                os.fsync(descriptor)  # Or a power cut could keep the name, and lose the end.
            Path(draft).replace(out)
        finally:
            Path(draft).unlink(missing_ok=True)
