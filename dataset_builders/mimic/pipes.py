"""Hand DuckDB a gzip file that is already being unpacked.

Every gzip file is unpacked once anyway, to check its CRC. Passing those bytes on spares DuckDB its own, slower,
unpacking, which would take a fifth of a build's processor time.
"""

import os
from contextlib import suppress
from pathlib import Path

_DESCRIPTORS = Path("/dev/fd")


def can_pipe(file: Path) -> bool:
    return file.suffix.lower() == ".gz" and _DESCRIPTORS.is_dir()


class Pipe:
    """What is written to `sink` can be read, once, from `path`."""

    def __init__(self) -> None:
        import fcntl  # not on Windows, where `can_pipe` is false

        read_end, write_end = os.pipe()
        with suppress(AttributeError, OSError):  # only Linux lets it grow, which saves switches between the threads
            fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.path = _DESCRIPTORS / str(read_end)
        self._source, self.sink = os.fdopen(read_end, "rb"), os.fdopen(write_end, "wb")

    def drain(self) -> None:
        """Read until the writer closes `sink`: it would wait for ever on a reader that has given up."""
        while self._source.read(1 << 20):
            pass

    def close(self) -> None:
        self.sink.close()
        self._source.close()
