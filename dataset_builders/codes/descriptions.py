"""One description a label, for semantic set embeddings."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from .definition_tables import read_definition_table
from .obo import is_obo, read_obo
from .systems import FREE, lineage, split_code
from .umls import find_umls_files, read_umls

# A category can have thousands of members, and an encoder reads a few hundred words.
MAX_DEFINITIONS = 4


def describe(
    labels_to_names: Mapping[str, str], code_map: Mapping[str, Collection[str]], sources: Sequence[Path]
) -> dict[str, str]:
    """Each label's name, followed by what the user's files say about it.

    A description depends on the label alone. One chosen by a patient's finer code would leak that code.

    Args:
        code_map: the ICD codes of each label, as `ProblemSets.code_map` gives them.
        sources: any mix of UMLS folders or files, OBO files, Wikidata exports and code-to-text tables.
    """
    keys = {label: _keys(label, name, code_map.get(label, ())) for label, name in labels_to_names.items()}
    wanted = {key for tiers in keys.values() for tier in tiers for key in tier}
    definitions: dict[str, list[str]] = defaultdict(list)
    for path, entries in _read_sources([Path(source).expanduser() for source in sources], wanted):
        useful = [(key, " ".join(text.split())) for key, text in entries if key in wanted and text.strip()]
        if not useful:
            raise ValueError(
                f"{path} defines none of the {len(keys)} labels (such as {', '.join(list(keys)[:3])}) and none of "
                "their ICD codes. Check its codes, or leave the file out."
            )
        for key, text in useful:
            definitions[key].append(text)
    return {label: _compose(name, keys[label], definitions) for label, name in labels_to_names.items()}


def _keys(label: str, name: str, members: Collection[str]) -> list[list[str]]:
    """What to look a label up by, in order of trust: itself, its name, its members, its parents."""
    parents = [] if split_code(label)[0] == FREE else [[parent] for parent in lineage(label)]
    return [[label], [name.casefold()], sorted(members, key=lambda code: (len(split_code(code)[1]), code)), *parents]


def _read_sources(paths: list[Path], wanted: set[str]) -> Iterator[tuple[Path, Iterator[tuple[str, str]]]]:
    """Each source's entries: a code, label or case-folded name, and a text about it."""
    umls, others = find_umls_files(paths)
    for path in others:
        yield path, read_obo(path) if is_obo(path) else read_definition_table(path, wanted)
    if umls:
        yield umls.definitions, read_umls(umls, wanted)


def _compose(name: str, tiers: list[list[str]], definitions: Mapping[str, list[str]]) -> str:
    for tier in tiers:
        texts = list(dict.fromkeys(text for key in tier for text in definitions.get(key, ())))
        texts = [text for text in texts if text.casefold() != name.casefold()]
        if texts:
            # Those that share most words with the name are the likeliest to be about the label as a whole.
            texts.sort(key=lambda text: -len(_words(text) & _words(name)))
            return " ".join(part if part[-1] in ".!?" else f"{part}." for part in (name, *texts[:MAX_DEFINITIONS]))
    return name


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))
