"""What every page shares: the template environment, the frame and stylesheet, the notices, and the way to disk."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dataset_builders.private_file import private_file
from hf_dynpl.models.wording import code_title, notices, outcome_title, percent, signed

TEMPLATES = Path(__file__).with_name("templates")

environment = Environment(
    loader=PackageLoader("hf_dynpl.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "note"), counted(1200, "note")
    ('1 note', '1,200 notes')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def css_string(text: str) -> Markup:
    """Any text as a string in a stylesheet."""
    return Markup('"' + re.sub(r"[^\w .,]", lambda found: f"\\{ord(found[0]):x} ", text) + '"')


environment.filters |= {f.__name__: f for f in (code_title, counted, css_string, outcome_title, percent, signed)}


def asset(*names: str) -> Markup:
    """Stylesheets or scripts of `templates/`, joined, to put inside a page."""
    return Markup("\n".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names))


def render_page(template: str, **context: Any) -> str:
    """A whole page as a string. The arguments are those of `stream_page`."""
    return "".join(stream_page(template, **context))


def stream_page(
    template: str,
    *,
    title: str,
    notices: Sequence[str],
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    **context: Any,
) -> Iterator[str]:
    """A page in pieces, from a template that extends `base.html` and fills its blocks `subtitle` and `content`.

    `styles` and `scripts` name files of `templates/`. The page's policy lets only those scripts run, and loads nothing
    but `data:` images. Inline SVG and `style` attributes work.
    """
    script = asset(*scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).generate(
        title=title, notices=notices, style=asset("base.css", *styles), script=script, script_digest=digest, **context
    )


def write_page(path: str | os.PathLike[str], template: str, inputs: Iterable[Path] = (), **context: Any) -> None:
    """Write a page to a `private_file`, which may not be one of `inputs`."""
    with private_file(path, inputs) as stream:
        for piece in stream_page(template, **context):
            stream.write(piece.encode(errors="replace").decode())  # A file's name may hold bytes that are no text.


__all__ = [
    "asset",
    "environment",
    "notices",
    "outcome_title",
    "percent",
    "private_file",
    "render_page",
    "stream_page",
    "write_page",
]
