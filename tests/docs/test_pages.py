"""Links resolve, and what the pages name exists."""

import re
from urllib.parse import unquote, urlsplit

import pytest

import hf_dynpl
from hf_dynpl.training.run import FAMILIES
from tests.docs import manual
from tests.docs.commands import CLI
from tests.launching import ROOT


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_and_anchors_resolve(page):
    broken = []
    for link in manual.links(page):
        if not (parts := urlsplit(link)).scheme:
            target = (ROOT / page).parent / unquote(parts.path) if parts.path else ROOT / page
            if not target.exists() or (parts.fragment and parts.fragment not in manual.anchors(target)):
                broken.append(link)
    assert not broken


def test_the_readme_links_every_page():
    linked = {urlsplit(link).path for link in manual.links("README.md")}
    assert {page for page in manual.PAGES if page.startswith("docs/")} <= linked


def test_no_code_hides_in_a_block_of_another_language():
    others = [block for page in manual.PAGES for block in manual.blocks(page) if block.language not in manual.CODE]
    for block in others:
        assert block.language in ("text", "csv", "json", "yaml"), block
        assert not re.search(r"^(hf-dynpl|accelerate|python|import) ", block.text, re.MULTILINE), block


def test_files_named_in_the_architecture_exist():
    files = [f"/{file.relative_to(ROOT).as_posix()}" for top in ROOT.glob("[!.]*") for file in top.rglob("*.*")]
    named = [token.content for token in manual.inline("docs/architecture.md", "code_inline")]
    named = [name for name in named if re.fullmatch(r"[\w/]+\.(py|js)", name)]
    assert named and not [name for name in named if not any(file.endswith(f"/{name}") for file in files)]


def test_the_reference_has_every_command_model_and_public_name():
    code = [token.content for token in manual.inline("docs/reference.md", "code_inline")]
    named = {re.match(r"(?:hf_dynpl\.)?([\w-]*)", text)[1] for text in code}
    assert {*CLI.commands, *FAMILIES, *hf_dynpl.__all__} <= named
