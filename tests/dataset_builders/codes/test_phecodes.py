import pytest
from openpyxl import Workbook

from dataset_builders.codes import ProblemSets

COUNTS = {"icd9dx:4280": 2, "icd9dx:4281": 5, "icd9pr:389": 1, "icd9dx:4019": 1}


def test_a_code_may_have_several_phecodes(phecode_map):
    problems = ProblemSets(["phecode"], COUNTS, phecode_map=phecode_map)
    assert problems.labels("icd9dx:40491") == ("phecode:003.1", "phecode:004.1")
    assert problems.labels("icd9dx:0389") == ("phecode:001",)
    assert problems.labels("icd9dx:389") == ("phecode:002",)
    assert problems.labels("icd9pr:389") == ()
    assert problems.report() == ["1 of 8 ICD diagnoses (1 distinct, such as icd9dx:4019) have no phecode."]


def test_icd10_reaches_an_icd9_map_through_the_crosswalk(phecode_map):
    problems = ProblemSets(["phecode", "phecode-rolled"], COUNTS, phecode_map=phecode_map)
    assert problems.labels("icd10dx:I501") == ("phecode:003.2", "phecode:003")
    assert {"icd9dx:4280", "icd9dx:4281", "icd10dx:I509"} <= set(problems.code_map(["phecode:003"])["phecode:003"])


def test_a_rolled_phecode_is_named_by_the_definitions_or_else_by_its_members(phecode_map, tmp_path):
    definitions = tmp_path / "definitions.csv"
    definitions.write_text("phecode,phenotype\n3,Heart trouble\n")
    without, given = (
        ProblemSets(["phecode-rolled"], COUNTS, phecode_map=phecode_map, phecode_definitions=file)
        for file in (None, definitions)
    )
    assert without.name("phecode:003") == "Weak left heart; Wet heart"
    assert given.name("phecode:003") == "Heart trouble"


@pytest.mark.parametrize(
    "text",
    [
        "icd10cm,icd10cm_str,phecode,phecode_str\nI50.9,Failure,3.10,Wet heart\nZ00,Check-up,,\n",
        "ICD;Flag;Phecode;PhecodeString\n428.0;9;003.1;Wet heart\nI50.9;10;003.1;Wet heart\n",
    ],
)
def test_the_catalogues_other_layouts(tmp_path, text):
    (path := tmp_path / "map.csv").write_text(text)
    problems = ProblemSets(["phecode"], COUNTS, phecode_map=path)
    assert problems.labels("icd10dx:I509") == problems.labels("icd9dx:4280") == ("phecode:003.1",)
    assert problems.name("phecode:003.1") == "Wet heart"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ICD9,PheCode\n38.9,1\n", "row 2.*'38.9'.*drops the zeros"),
        ("ICD9,PheCode\n038.9,ID_002\n", "row 2.*not a phecode of version 1.2"),
        ("ICD,PheCode\n038.9,001\n", "needs a Flag column"),
        ("phecode,phenotype\n001,Blood infection\n", "maps no codes.*phewascatalog.org"),
    ],
)
def test_a_wrong_map_is_refused(tmp_path, text, message):
    (path := tmp_path / "map.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        ProblemSets(["phecode"], COUNTS, phecode_map=path)


def test_a_code_stored_as_a_number_is_refused(tmp_path):
    book = Workbook()
    book.active.append(["ICD9", "PheCode"])
    book.active.append([428.0, 3.1])
    book.save(tmp_path / "map.xlsx")
    with pytest.raises(ValueError, match="cell A2"):
        ProblemSets(["phecode"], COUNTS, phecode_map=tmp_path / "map.xlsx")
