"""Definitions from an ontology in OBO format, such as the Disease Ontology or Mondo."""

import re
from collections.abc import Iterator
from pathlib import Path

from .systems import vocabulary_code

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')


def is_obo(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".obo" or bool(re.search(rb"format-version:|\[Term\]", file.read(200)))


def read_obo(path: Path) -> Iterator[tuple[str, str]]:
    """Each live term's definition, under the ICD codes that it cites, its name and its exact synonyms."""
    import obonet  # It loads networkx, which nothing else here needs.

    try:
        with path.open(encoding="utf-8-sig") as file:
            terms = obonet.read_obo(file).nodes.values()
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is not an OBO file in UTF-8 ({error}). Download it again.") from error
    for term in terms:
        if "name" not in term or not (definition := _QUOTED.match(term.get("def", ""))):
            continue
        # The Disease Ontology writes its relations into the text: "has_material_basis_in".
        text = f"{term['name']}: {_unescape(definition[1]).replace('_', ' ')}"
        synonyms = [_QUOTED.match(synonym) for synonym in term.get("synonym", ())]
        names = [term["name"], *(_unescape(found[1]) for found in synonyms if found and found[2] == "EXACT")]
        codes = [vocabulary_code(*xref.split()[0].partition(":")[::2]) for xref in term.get("xref", ())]
        yield from ((key, text) for key in (*filter(None, codes), *map(str.casefold, names)))


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "nWt" else found[1], text)
