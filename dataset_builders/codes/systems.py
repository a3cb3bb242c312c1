"""How codes are written: `system:code`, upper case and without the dot.

The system is part of the key because undotted codes collide: `389` is hearing loss and a puncture of a vessel,
and `E8500` is a poisoning in ICD-9 and has the shape of a metabolic disease in ICD-10.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

FREE = "free"


class IcdSystem(NamedTuple):
    title: str
    version: int
    kind: str
    shape: re.Pattern[str]
    examples: str


ICD_SYSTEMS = {
    "icd9dx": IcdSystem(
        "ICD-9-CM diagnosis",
        9,
        "dx",
        re.compile(r"(\d{3}|V\d\d)\.?\d{0,2}|E\d{3}\.?\d?", re.ASCII),
        "428.0, 038.9, V45.81 or E878.8",
    ),
    "icd9pr": IcdSystem("ICD-9-CM procedure", 9, "pr", re.compile(r"\d\d\.?\d{0,2}", re.ASCII), "38.93 or 01.39"),
    "icd10dx": IcdSystem(
        "ICD-10-CM diagnosis", 10, "dx", re.compile(r"([A-Z][0-9][0-9A-Z]|QA0)\.?[0-9A-Z]{0,4}"), "I10 or S72.001A"
    ),
    "icd10pr": IcdSystem("ICD-10-PCS procedure", 10, "pr", re.compile(r"[0-9A-HJ-NP-Z]{3,7}"), "0BH17EZ"),
}
CODE_SYSTEMS = (FREE, *ICD_SYSTEMS)
_VOCABULARIES = {"ICD9": "icd9dx", "ICD9CM": "icd9dx", "ICD10": "icd10dx", "ICD10CM": "icd10dx", "ICD10PCS": "icd10pr"}


def normalize_code(raw: str, system: str) -> str:
    """The key of a code as people write it. A code that names its own ICD system keeps it.

    >>> normalize_code("428.0", "icd9dx"), normalize_code("icd10dx:i50.9", "icd9dx")
    ('icd9dx:4280', 'icd10dx:I509')
    """
    if system not in CODE_SYSTEMS:
        raise ValueError(f"Unknown code system {system!r}: choose one of {', '.join(CODE_SYSTEMS)}.")
    written = raw.strip()
    if system == FREE:
        if not written:
            raise ValueError("A label is empty: write it out or remove it.")
        return written
    prefix, _, rest = written.partition(":")
    if prefix.strip().lower() in ICD_SYSTEMS:
        system, written = prefix.strip().lower(), rest.strip()
    icd = ICD_SYSTEMS[system]
    # The dot's place is checked before it goes: 38.9 is 038.9 without its zero, and must not become 389.
    if not icd.shape.fullmatch(written.upper()):
        raise ValueError(
            f"{raw!r} is not an {icd.title} code, which looks like {icd.examples} (the dot is optional, "
            "leading zeros are not). Correct the code, or name the system that it belongs to."
        )
    return f"{system}:{written.upper().replace('.', '')}"


def split_code(code: str) -> tuple[str, str]:
    """A key's system and bare code. Whatever names no ICD system is a free label."""
    system, colon, bare = code.partition(":")
    return (system, bare) if colon and system in ICD_SYSTEMS else (FREE, code)


def kind_of(code: str) -> str:
    """`dx`, `pr` or `free`."""
    system = split_code(code)[0]
    return FREE if system == FREE else ICD_SYSTEMS[system].kind


def roll(code: str) -> str:
    """The category of an ICD code: three characters, or four for ICD-9's E codes.

    >>> roll("icd9dx:5849"), roll("icd9dx:E8788"), roll("icd10dx:E119"), roll("icd9pr:3893")
    ('icd9dx:584', 'icd9dx:E878', 'icd10dx:E11', 'icd9pr:389')
    """
    system, bare = split_code(code)
    return f"{system}:{bare[: 4 if system == 'icd9dx' and bare.startswith('E') else 3]}"


def lineage(code: str) -> Iterator[str]:
    """An ICD code, then each of its parents up to its category."""
    for length in range(len(code), len(roll(code)) - 1, -1):
        yield code[:length]


def vocabulary_code(vocabulary: str, written: str) -> str | None:
    """The key of a code as ontologies cite it, such as `ICD9CM` and `38.93`. None for ranges and other vocabularies."""
    system = _VOCABULARIES.get(re.sub(r"[^A-Z0-9]", "", vocabulary.upper()))
    if system == "icd9dx" and len(written.partition(".")[0]) == 2:
        system = "icd9pr"
    return normalize_code(written, system) if system and ICD_SYSTEMS[system].shape.fullmatch(written) else None
