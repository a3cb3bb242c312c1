"""Read cells that hold several codes or labels."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from dataset_builders.limits import LABELS
from dataset_builders.tables.cells import as_code_text, as_name
from dataset_builders.tables.records import CellError, shown

_SEPARATORS = re.compile(r"[;|\r\n]")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_QUOTED_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_QUOTED.pattern})[\s,]*)*[\])}}]")


def explicit_items(value: Any) -> list[str] | None:
    """The items of a list, of a list written out, or of text joined by `;`, `|` or line breaks. Otherwise None.

    >>> explicit_items("['a, b' 'c']"), explicit_items("a, b; c"), explicit_items("a, b")
    (['a, b', 'c'], ['a, b', 'c'], None)
    """
    if isinstance(value, list):
        return _names(value)
    text = as_name(value)
    if _QUOTED_LIST.fullmatch(text):
        with suppress(json.JSONDecodeError):
            return _names(json.loads(text))
        # Item by item, as Python would join NumPy's ['a' 'b'] into one string.
        with suppress(SyntaxError, ValueError):
            return _names(ast.literal_eval(item) for item in _QUOTED.findall(text))
    if re.fullmatch(r"\[[^\[\]]*\]|\{[^{}]*\}", text):
        return list_items(text[1:-1])
    return _names(_SEPARATORS.split(text)) if _SEPARATORS.search(text) else None


def list_items(value: Any) -> list[str]:
    """A cell's items, split at commas only if nothing else separates them."""
    items = explicit_items(value)
    return _names(as_name(value).split(",")) if items is None else items


def icd_codes(value: Any, system: str) -> list[str]:
    """A cell's ICD codes, each in the form `icd9dx:4019`. No code holds a comma or a space, so those separate too."""
    from dataset_builders.codes import normalize_code  # not at the top: `codes` reads its own tables with this module

    for item in value if isinstance(value, list) else [value]:
        as_code_text(item)
    items, codes = explicit_items(value), []
    for item in [as_name(value)] if items is None else items:
        if re.fullmatch(r"\d{2,3},\d{1,2}", item):
            raise CellError(f"{shown(item)} may be one code with a decimal comma, or two. Write a dot, or a ';'.")
        for code in _names(re.split(r"[,\s]", re.sub(r":\s+", ":", item))):
            try:
                codes.append(normalize_code(code, system))
            except ValueError:
                raise CellError(f"{shown(item)} is not an {system} code. Correct it, or check --code-system.") from None
    return codes


def free_label(value: Any) -> str:
    """A label as given. One that names an ICD system is that code to everything downstream, so it loses its dot."""
    from dataset_builders.codes.cells import as_icd_code
    from dataset_builders.codes.systems import FREE, split_code

    system = split_code(label := as_name(value))[0]
    return label if system == FREE else as_icd_code(label, system)


class FreeLabels:
    """Reads a column of free labels, in which a comma may separate two labels or belong to one.

    Where no cell has another separator, commas separate. Otherwise they belong to the label, unless the rest of
    the column shows that the pieces are labels in their own right.
    """

    def __init__(self, column: Iterable[Any]) -> None:
        self._known: set[str] = set()
        self._commas_separate = True
        for value in column:
            if len(self._known) > LABELS:  # the build will be refused
                break
            with suppress(CellError):  # reported, with its row, when the cell is read
                if (items := explicit_items(value)) is not None:
                    self._known.update(items)
                    self._commas_separate &= not items
                elif "," not in as_name(value):
                    self._known.add(as_name(value))

    def __call__(self, value: Any) -> list[str]:
        return [free_label(label) if ":" in label else label for label in self._split(value)]

    def _split(self, value: Any) -> list[str]:
        pieces = list_items(value)
        if self._commas_separate or len(pieces) < 2 or explicit_items(value) is not None:
            return pieces
        known = [piece in self._known for piece in pieces]
        if as_name(value) in self._known or not any(known):
            return [as_name(value)]
        if all(known):
            return pieces
        raise CellError(
            f"{shown(value)} may be one label or several, since other rows separate labels with ';' or '|'. "
            "Use that separator here too or, if it is one label, end the cell with it."
        )


def _names(values: Iterable[Any]) -> list[str]:
    return [name for name in map(as_name, values) if name]
