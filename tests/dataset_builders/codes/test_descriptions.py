import gzip
import json

import pytest

from dataset_builders.codes import describe

NAMES = {"icd9dx:4280": "Heart failure", "icd9pr:3893": "Venous line", "ccs:123": "Flu", "Pyrexia": "Pyrexia"}
CODE_MAP = {
    "icd9dx:4280": ["icd9dx:4280", "icd10dx:I509"],
    "icd9pr:3893": ["icd9pr:3893"],
    "ccs:123": ["icd9dx:487", "icd9dx:4871", "icd10dx:J11"],
    "Pyrexia": [],
}
OBO = r"""format-version: 1.2
ontology: made-up

[Term]
id: X:1
name: influenza
def: "A \"viral\" disease located_in the nose." [url:https\://example.org]
xref: ICD10CM:J11 {source="X:0"}
xref: ICD9CM:480-488.99

[Term]
id: X:2
name: fever
def: "A raised temperature." []
synonym: "pyrexia" EXACT []
synonym: "heart failure" RELATED []

[Term]
id: X:3
name: dropsy
def: "An old idea." []
xref: ICD9CM:428.0
is_obsolete: true
"""


def added(*sources):
    """What the sources add to each name."""
    described = describe(NAMES, CODE_MAP, sources)
    assert list(described) == list(NAMES)
    return {label: text.removeprefix(f"{NAMES[label]}. ") for label, text in described.items() if text != NAMES[label]}


def write(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def umls(folder, concepts="MRCONSO.RRF", definitions="MRDEF.RRF"):
    atoms = [
        ("C0000001", "ENG", "ICD9CM", "428.0", "CHF"),
        ("C0000002", "ENG", "ICD9CM", "38.93", "Line"),
        ("C0000003", "ENG", "ICD9CM", "389.3", "Not a procedure"),
        ("C0000004", "ENG", "MSH", "D1", "PYREXIA"),
        ("C0000004", "ENG", "MEDLINEPLUS", "1", "Fever"),
        ("C0000004", "SPA", "MSHSPA", "D1", "Fiebre"),
    ]
    texts = [
        ("C0000001", "MEDLINEPLUS", "For patients.", "N"),
        ("C0000001", "MSH", "The heart pumps too little.", "N"),
        ("C0000002", "MSH", "Withdrawn.", "O"),
        ("C0000002", "MEDLINEPLUS", "<p>A tube in a vein &amp; more.</p>", "N"),
        ("C0000003", "MSH", "Deafness.", "N"),
        ("C0000004", "MSHSPA", "Calor.", "N"),
        ("C0000004", "MEDLINEPLUS", "Too warm.", "N"),
    ]
    folder.mkdir(exist_ok=True)
    rows = (f"{c}|{lang}|P|L1|PF|S1|Y|A1||||{sab}|PT|{code}|{name}|0|N||\n" for c, lang, sab, code, name in atoms)
    return (
        write(folder / concepts, "".join(rows)),
        write(folder / definitions, "".join(f"{c}|A1|AT1||{sab}|{text}|{flag}||\n" for c, sab, text, flag in texts)),
    )


def test_the_default_is_the_name():
    assert describe(NAMES, CODE_MAP, []) == NAMES


def test_umls_as_a_folder_or_as_files_of_any_name(tmp_path):
    umls(tmp_path / "META")
    expected = {
        "icd9dx:4280": "The heart pumps too little.",
        "icd9pr:3893": "A tube in a vein & more.",
        "Pyrexia": "Too warm.",
    }
    assert added(tmp_path) == expected
    assert added(*umls(tmp_path / "renamed", "a.txt", "b.txt")[::-1]) == expected
    assert added(*umls(tmp_path / "packed", "mrconso.rrf.gz", "mrdef.rrf.gz")) == expected


def test_half_or_cut_off_umls_is_refused(tmp_path):
    with pytest.raises(ValueError, match="folder without"):
        added(tmp_path)
    concepts, definitions = umls(tmp_path)
    with pytest.raises(ValueError, match=r"together with MRDEF\.RRF"):
        added(concepts)
    definitions.write_text(definitions.read_text()[:-12])
    with pytest.raises(ValueError, match=r"MRDEF\.RRF.*line 7"):
        added(tmp_path)


@pytest.mark.parametrize(("name", "text"), [("a.obo", OBO), ("a.txt", "\ufeff" + OBO.replace("\n", "\r\n"))])
def test_obo_terms_are_found_by_code_or_exact_name(tmp_path, name, text):
    assert added(write(tmp_path / name, text)) == {
        "ccs:123": 'influenza: A "viral" disease located in the nose.',
        "Pyrexia": "fever: A raised temperature.",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("query.csv", "item,itemLabel,itemDescription,icd9,icd10\nQ1,grippe,a viral disease,487,J09-J11\n"),
        ("query.tsv", "item\titemLabel\titemDescription\tP494\nQ1\tgrippe\ta viral disease\tJ11\n"),
        ("query.json", json.dumps([{"itemLabel": "grippe", "itemDescription": "a viral disease", "ICD_10_CM": "J11"}])),
    ],
)
def test_wikidata_exports(tmp_path, name, text):
    assert added(write(tmp_path / name, text)) == {"ccs:123": "grippe: a viral disease."}


def test_a_plain_table_of_labels_and_codes(tmp_path):
    text = "Code;Description\nccs:123;Winter bug\nICD9PR:38.93;A tube\n428.0;Weak pump\npyrexia;Heat\n401.9;Pressure\n"
    assert added(write(tmp_path / "mine.csv", text)) == {
        "ccs:123": "Winter bug.",
        "icd9pr:3893": "A tube.",
        "icd9dx:4280": "Weak pump.",
        "Pyrexia": "Heat.",
    }


def test_a_label_s_own_text_comes_before_its_members_and_parents(tmp_path):
    first = write(tmp_path / "first.csv", "code,text\nicd10dx:I509,Member\nicd9pr:389,Parent\nicd9dx:4280,Own\n")
    second = write(tmp_path / "second.csv", "code,text\nicd9dx:4280,Own\nicd9dx:4280,More\n")
    assert added(first, second) == {"icd9dx:4280": "Own. More.", "icd9pr:3893": "Parent."}


def test_a_large_category_gets_a_few_definitions(tmp_path):
    codes = [f"icd9dx:0100{digit}" for digit in range(7)]
    rows = "".join(f"{code},{'Tuberculosis itself' if code[-1] == '6' else code[-1]}\n" for code in codes)
    found = describe({"ccs:1": "Tuberculosis"}, {"ccs:1": codes}, [write(tmp_path / "a.csv", f"code,text\n{rows}")])
    assert found == {"ccs:1": "Tuberculosis. Tuberculosis itself. 0. 1. 2."}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,text\n389,Ears or vessels\n", "could be icd9dx or icd9pr"),
        ("code,text\n428.0,Pump\n401.9,Pressure\n38.9,Sepsis without its zero\n", "row 4.*'38.9'"),
        ("code,text\nicd9dx:4019,Pressure\n", "defines none of the 4 labels"),
        ("a,b\n1,2\n", "needs a header with a column of codes"),
    ],
)
def test_a_table_that_would_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        added(write(tmp_path / "mine.csv", text))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(OSError, match=r"absent\.obo"):
        added(tmp_path / "absent.obo")
