"""Definitions from a table: an export of a Wikidata query, or the user's own codes and texts."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dataset_builders.tables import Record, open_table
from dataset_builders.tables.cells import as_code_text, as_name

from .cells import as_icd_code
from .systems import FREE, ICD_SYSTEMS, kind_of, normalize_code, split_code, vocabulary_code
from .tables import is_listed

# A query names its own columns: usually after the vocabulary, or after its Wikidata property.
_VOCABULARY_COLUMNS = {
    **dict.fromkeys(("icd9", "icd9cm", "icd9code", "icd9cmcode", "p493", "p1692"), "ICD9CM"),
    **dict.fromkeys(("icd10", "icd10cm", "icd10code", "icd10cmcode", "p494", "p4229"), "ICD10CM"),
    **dict.fromkeys(("icd10pcs", "p1690"), "ICD10PCS"),
}
_CODE_COLUMNS = ("code", "icd_code", "label")
_TEXT_COLUMNS = ("definition", "description", "text", "itemDescription", "diseaseDescription")
_NAME_COLUMNS = ("itemLabel", "diseaseLabel")


def read_definition_table(path: Path, wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    table = open_table(path, (), [*_VOCABULARY_COLUMNS, *_CODE_COLUMNS, *_TEXT_COLUMNS, *_NAME_COLUMNS])
    vocabularies = {
        column: partial(_cited_codes, vocabulary=vocabulary)
        for column, vocabulary in _VOCABULARY_COLUMNS.items()
        if column in table.columns
    }
    code_column = next((column for column in _CODE_COLUMNS if column in table.columns), None)
    text_column = next((column for column in _TEXT_COLUMNS if column in table.columns), None)
    if not text_column or not (vocabularies or code_column):
        raise ValueError(
            f"{path} is no UMLS or OBO file, and as a table it needs a header with a column of codes (code, icd9cm, "
            "icd10cm or icd10pcs) and one of texts (definition, description, text or itemDescription)."
        )
    records = [record for record in table if record.get(text_column, as_name)]
    if code_column and not vocabularies:
        keys = _own_keys(path, records, code_column, wanted)
    else:
        keys = [
            [code for column, parse in vocabularies.items() for code in record.get(column, parse)] for record in records
        ]
    for record, found in zip(records, keys, strict=True):
        names = [name for column in _NAME_COLUMNS if (name := record.get(column, as_name))]
        text = ": ".join([*names, record.get(text_column, as_name)])
        yield from ((key, text) for key in (*found, *map(str.casefold, names)))


def _cited_codes(value: Any, vocabulary: str) -> list[str]:
    """Wikidata also holds ranges and slips of the pen, which are no codes and are passed over."""
    return [code] if (code := vocabulary_code(vocabulary, as_code_text(value))) else []


def _own_keys(path: Path, records: list[Record], column: str, wanted: Collection[str]) -> list[list[str]]:
    """Each row's key: a label or name as it stands, a code that names its system, or a code of the table's system."""
    written = [record.get(column, as_name) for record in records]
    bare = {code for code in written if code and ":" not in code and code.casefold() not in wanted}
    system = _system_of(sorted(bare), path) if any(kind_of(key) != FREE for key in wanted) else FREE

    def keys(record: Record, code: str) -> list[str]:
        own = system if code in bare else split_code(code.lower())[0]
        return [code, code.casefold()] if own == FREE else [record.get(column, partial(as_icd_code, system=own))]

    return [keys(record, code) for record, code in zip(records, written, strict=True)]


def _system_of(codes: list[str], path: Path) -> str:
    """The ICD system that most bare codes belong to, if any. Taken singly, 389 is a diagnosis and a procedure."""
    listed = {
        system: sum(is_listed(normalize_code(code, system)) for code in codes if icd.shape.fullmatch(code.upper()))
        for system, icd in ICD_SYSTEMS.items()
    }
    best = [system for system, count in listed.items() if count == max(listed.values()) > 0]
    if len(best) > 1:
        raise ValueError(
            f"{path}: its codes, such as {codes[0]!r}, could be {' or '.join(best)}. "
            f"Write each with its system, as in {best[0]}:{codes[0]}."
        )
    return best[0] if best else FREE
