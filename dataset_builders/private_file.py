"""Output files that are private, and whole or absent."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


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
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", newline="", dir=out.parent, prefix=f".{out.name}.", suffix=".unfinished", delete=False
    ) as stream:
        try:
            yield stream
            stream.close()
            Path(stream.name).replace(out)
        finally:
            Path(stream.name).unlink(missing_ok=True)
