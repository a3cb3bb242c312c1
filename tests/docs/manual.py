"""The manual's pages, as code blocks, commands, links and anchors."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.launching import ROOT

FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"), *ROOT.glob("model_cards/*.md")]
PAGES = sorted(file.relative_to(ROOT).as_posix() for file in FILES)
CODE = ("sh", "python", "pycon")
NOT_RUN = re.compile(r"<!-- not run: (.+) -->\s*")
# A here-document, or a line with its continuations.
COMMAND = re.compile(r"^[^\n]*<<'(\w+)'\n.*?^\1$|^(?:[^\n]*\\\n)*[^\n]+", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: str
    line: int  # That of the opening fence.
    language: str
    text: str
    reason_not_run: str | None

    def commands(self):
        return [match[0] for match in COMMAND.finditer(self.text) if not match[0].startswith("#")]


def words(command):
    """A command's arguments, without the variables that are set before it."""
    found = shlex.split(command.replace("\\\n", "").partition("\n")[0], comments=True)
    while re.match(r"[A-Z_]+=", found[0]):
        del found[0]
    return found


@cache
def _tokens(file):
    return MarkdownIt("commonmark").enable("table").parse(file.read_text(encoding="utf-8"))


def blocks(page):
    tokens = _tokens(ROOT / page)
    found = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            mark = before and before.type == "html_block" and NOT_RUN.fullmatch(before.content)
            found.append(Block(page, token.map[0] + 1, token.info, token.content, mark[1] if mark else None))
    return found


def inline(page, *kinds):
    return [child for token in _tokens(ROOT / page) for child in token.children or () if child.type in kinds]


def links(page):
    return [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]


def anchors(file):
    """As GitHub makes them from the headings."""
    tokens, seen = _tokens(file), Counter()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1
