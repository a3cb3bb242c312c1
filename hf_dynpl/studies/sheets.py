"""CSV and Markdown in which a user's text stays text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_dynpl.models.card_text import plain, table

_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
# A spreadsheet that splits at semicolons or tabs ignores the quotes, so a cell can start after those too.
_FORMULA = re.compile(rf"\A(?=\s*{_SIGN}|[\t\r])|(?<=[;\t\r\n])(?=\"?{_SIGN})")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def inert(value: Any) -> Any:
    """A cell that no spreadsheet runs as a formula.

    >>> [inert(value) for value in ("=1+1", "a;@b", "a-b", "-12", -0.5)]
    ["'=1+1", "a;'@b", 'a-b', '-12', -0.5]
    """
    return _FORMULA.sub("'", value) if isinstance(value, str) and not _NUMBER.fullmatch(value) else value


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    # Without the byte order mark, Excel misreads every accent.
    with file.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(inert, header))
        writer.writerows([inert(row.get(name)) for name in header] for row in rows)


def text(value: Any) -> str:
    r"""Markdown that shows just this text, and is still readable as it stands.

    >>> print(text("mortality_30d <b> _x_"))
    mortality_30d \<b\> \_x\_
    """
    return re.sub(r"(?<=[^\W_])\\_(?=[^\W_])", "_", plain(value))


def markdown_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    return table(list(map(text, header)), (list(map(text, row)) for row in rows))
