"""Bytes to text. charset-normalizer names the encoding, in one call, and a strict codec then streams the file."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from charset_normalizer import from_bytes

from dataset_builders.limits import LONG_ROW, ROW_CHARACTERS, SMALL_FILE_BYTES, check_expansion

logger = logging.getLogger(__name__)

# Left to choose among all code pages, the detector takes one "°" in an English note for Chinese, and Spanish for
# Polish. Even among these, its first choice for a short UTF-8 or Windows-1252 note is now and then UTF-16.
_CANDIDATES = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_PREFERRED = {"utf_8": 0, "cp1252": 1}
_CODE_PAGE = (
    "%s is not Unicode. Reading it as Windows-1252 gives these characters: %s. "
    "If they are not yours, name its code page with --encoding, such as mac_roman or cp1250."
)
_REMEDY = "Name its encoding with --encoding, or save it as UTF-8."
_BLOCK_BYTES, _GZIP_FACTOR = 1 << 18, 1032  # Nothing shrinks more under gzip.
_LAST_UTF8_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,3}\Z")


def _open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _sample(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """The first block that is not plain ASCII: a file of any size can then be streamed."""
    first = block = stream.read(_BLOCK_BYTES)
    while block and block.isascii():
        block = stream.read(_BLOCK_BYTES)
    while block[-1:] >= b"\x80" and (rest := stream.read(4)):  # end between characters
        block += rest
        if len(block) > _BLOCK_BYTES + 1024:  # Some scripts never come to an ASCII character.
            return _LAST_UTF8_CHARACTER.sub(b"", block)
    return block or first


def check_gzip(path: Path) -> None:
    """Refuse a file that expands beyond reason before its rows are read, which takes far longer than unpacking it."""
    if path.suffix.lower() == ".gz" and path.stat().st_size * _GZIP_FACTOR > SMALL_FILE_BYTES:
        with _reading(path, "text"), path.open("rb") as packed, gzip.open(packed) as unpacked:
            while unpacked.read(_BLOCK_BYTES):
                check_expansion(path, packed.tell(), unpacked.tell())


def _detect(stream: IO[bytes] | gzip.GzipFile) -> tuple[str | None, str]:
    """The encoding, if there is one that fits, and the letters that are a guess."""
    matches = from_bytes(_sample(stream), cp_isolation=_CANDIDATES, threshold=1.0, preemptive_behaviour=False)
    if not matches:
        return None, ""
    match = min(matches, key=lambda match: _PREFERRED.get(match.encoding, 2))
    # Nothing in the bytes tells one code page from another, but a reader of these letters can.
    letters = sorted(letter for letter in set(str(match)) if not letter.isascii()) if match.encoding == "cp1252" else []
    return match.encoding, " ".join(letters[:30])


def find_encoding(path: Path, encoding: str | None) -> str:
    """`encoding` if one is given, or else the file's."""
    if encoding is None:
        with _reading(path, "text"), _open_bytes(path) as stream:
            encoding, guessed = _detect(stream)
        if encoding is None:
            raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_REMEDY}")
        if guessed:
            logger.warning(_CODE_PAGE, path.name, guessed)
    return codec_name(encoding)


def decode(content: bytes) -> tuple[str, str]:
    """What `read_text` gives for a file of these bytes, and the letters that it would warn of. Nothing is logged."""
    encoding, guessed = _detect(io.BytesIO(content))
    if encoding is not None:
        with suppress(UnicodeError):
            return io.TextIOWrapper(io.BytesIO(content), codec_name(encoding), newline="").read(), guessed
    raise ValueError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # `lookup` alone would take hex or zip
        name = codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
    return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open a file, gzipped or not, with its line ends as they are."""
    with _reading(path, encoding), io.TextIOWrapper(_open_bytes(path), encoding, newline="") as stream:
        yield stream


def bounded_lines(path: Path, stream: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(stream.readline, ROW_CHARACTERS + 1), ""), 1):
        if len(line) > ROW_CHARACTERS:
            raise ValueError(f"{path}, line {number}: {LONG_ROW}")
        yield line


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, find_encoding(path, encoding)) as stream:
        return stream.read()


@contextmanager
def _reading(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise ValueError(f"{path} is not valid {encoding.removesuffix('-sig')} throughout. {_REMEDY}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is cut off or damaged ({error}). Copy it again.") from None
