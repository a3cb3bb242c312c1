"""Tables and sentences as HTML or plain text. This travels with a model, so it cannot use Jinja or rich."""

import shutil
import textwrap
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from .card_text import one_line

NARROWEST_COLUMN = 11


class Table(NamedTuple):
    heads: list[str]
    rows: list[list[str]]
    figures: range  # The columns to align to the right.


Block = Table | str


def as_html(blocks: list[Block]) -> str:
    body = "".join(_html_table(block) if isinstance(block, Table) else f"<p>{escape(block)}</p>" for block in blocks)
    # Without these classes, a notebook typesets whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _html_table(table: Table) -> str:
    def line(tag: str, cells: list[str]) -> str:
        sides = ("right" if column in table.figures else "left" for column in range(len(cells)))
        pairs = zip(sides, map(escape, cells), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs) + "</tr>"

    rows = "".join(line("td", row) for row in table.rows)
    return f"<table><thead>{line('th', table.heads)}</thead><tbody>{rows}</tbody></table>"


def as_text(blocks: list[Block]) -> str:
    """Without the control characters by which a note could drive a terminal."""
    width = shutil.get_terminal_size((120, 0)).columns
    return "\n\n".join(
        _text_table(block, width) if isinstance(block, Table) else textwrap.fill(one_line(block), width)
        for block in blocks
    )


def _text_table(table: Table, room: int) -> str:
    heads, *rows = ([one_line(cell) for cell in row] for row in (table.heads, *table.rows))
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    if sum(widths) + 2 * len(widths) > room:  # Wrap the figures' headings first, and then the longest text.
        for column in table.figures:
            widths[column] = max(map(len, [*heads[column].split(), *(row[column] for row in rows)]))
    while sum(widths) + 2 * len(widths) > room and max(widths) > NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    lines, pads = [], [str.rjust if column in table.figures else str.ljust for column in range(len(heads))]
    for row in (heads, ["-" * width for width in widths], *rows):
        wrapped = (textwrap.wrap(cell, width or 1) for cell, width in zip(row, widths, strict=True))
        for parts in zip_longest(*wrapped, fillvalue=""):
            cells = (pad(part, width) for pad, part, width in zip(pads, parts, widths, strict=True))
            lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
