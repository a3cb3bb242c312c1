"""Agreement with the publishers' own files. Run with `-s` to see the figures in docs/codes.md."""

import csv
import gzip
from collections import Counter, defaultdict

import pytest

from dataset_builders.codes import PROBLEM_SETS, ProblemSets, describe, normalize_code


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="latin-1", newline="") as file:
        return list(csv.reader(file))


def ahrq(path, system, header_rows):
    cells = ((row[0].strip("' "), row[1].strip("' ")) for row in rows(path)[header_rows:])
    return {f"{system}:{code}": (f"ccs:{category}",) for code, category in cells}


def records(path):
    header, *body = rows(path)
    return [dict(zip(map(str.lower, header), row, strict=True)) for row in body]


@pytest.fixture(scope="module")
def mimic3(real_data):
    tables = {"dx": "DIAGNOSES_ICD.csv", "pr": "PROCEDURES_ICD.csv"}
    return Counter(
        normalize_code(row["icd9_code"], f"icd9{kind}")
        for kind, name in tables.items()
        for row in records(real_data / "mimic-iii-demo" / name)
    )


@pytest.fixture(scope="module")
def mimic4(real_data):
    tables = {"dx": "diagnoses_icd.csv.gz", "pr": "procedures_icd.csv"}
    return Counter(
        normalize_code(row["icd_code"], f"icd{row['icd_version']}{kind}")
        for kind, name in tables.items()
        for row in records(real_data / "mimic-iv-demo/hosp" / name)
    )


def test_ccs_agrees_with_ahrq_on_every_code(real_data, mimic4):
    icd9 = ahrq(real_data / "code-maps/$dxref 2015.csv", "icd9dx", header_rows=3)
    icd10 = ahrq(real_data / "code-maps/ccs_dx_icd10cm_2019_1.csv.gz", "icd10dx", header_rows=1)
    problems = ProblemSets(["ccs"], mimic4)
    assert [code for code, labels in (icd9 | icd10).items() if problems.labels(code) != labels] == []

    demo = {code: count for code, count in mimic4.items() if code.startswith("icd10dx")}
    agreeing = sum(count for code, count in demo.items() if problems.labels(code) == icd10.get(code))
    print(f"\nCCS: {len(icd9)} ICD-9 and {len(icd10)} ICD-10 codes; IV demo rows {agreeing} of {sum(demo.values())}")
    assert agreeing >= 0.99 * sum(demo.values())
    assert all(problems.labels(code) for code in demo)


def test_phecodes_agree_with_the_catalogue_on_every_code(real_data, mimic3):
    path = real_data / "code-maps/phecode_icd9_rolled.csv"
    expected = defaultdict(set)
    for row in records(path):
        expected["icd9dx:" + row["icd9"].replace(".", "")].add(row["phecode"])
    full, rolled = (ProblemSets([name], mimic3, phecode_map=path) for name in ("phecode", "phecode-rolled"))
    print(f"\nPhecodes: {len(expected)} codes")
    for code in [*expected, *mimic3]:
        assert set(full.labels(code)) == {f"phecode:{phecode}" for phecode in expected[code]}
        assert set(rolled.labels(code)) == {f"phecode:{int(float(phecode)):03}" for phecode in expected[code]}


@pytest.mark.parametrize("demo", ["mimic3", "mimic4"])
def test_every_problem_of_the_demos_has_a_name(real_data, request, demo):
    counts = request.getfixturevalue(demo)
    maps = real_data / "code-maps"
    problems = ProblemSets(
        list(PROBLEM_SETS),
        counts,
        phecode_map=maps / "phecode_icd9_rolled.csv",
        phecode_definitions=maps / "phecode_definitions1.2.csv" if demo == "mimic3" else None,
    )
    print("", demo, *problems.report(), sep="\n")
    names = {label: problems.name(label) for code in counts for label in problems.labels(code)}
    assert len(names) > 1000
    assert [label for label, name in names.items() if name == label or name.startswith("Unlisted")] == []


def test_nearly_all_of_mimic4_is_put_into_icd9(mimic4):
    problems = ProblemSets(["icd-dx", "icd-pr"], mimic4)
    stranded = sum(count for code, count in mimic4.items() if problems.labels(code)[0].startswith("icd10"))
    assert stranded < 0.005 * mimic4.total()


def test_codiesp_has_its_112_categories(real_data):
    cases = [line.split("\t") for line in (real_data / "codiesp/train/trainD.tsv").read_text().splitlines()]
    cases = [(case, normalize_code(code, "icd10dx")) for case, code in cases]
    problems = ProblemSets(["ccs"], Counter(code for _, code in cases))
    assert all(problems.labels(code) for _, code in cases)
    sizes = Counter(label for _, label in {(case, *problems.labels(code)) for case, code in cases})
    print(f"\nCodiEsp: {len(cases)} training diagnoses")
    assert sum(size >= 10 for size in sizes.values()) == 112


def test_the_disease_ontology_describes_infections(real_data):
    problems = ProblemSets(["ccs", "icd-dx"], {"icd9dx:481": 1})
    names = {label: problems.name(label) for label in ("icd9dx:481", "ccs:1", "ccs:98")}
    found = describe(names, problems.code_map(names), [real_data / "code-maps/DO_infectious_disease_slim.obo"])
    assert "has material basis in Streptococcus pneumoniae" in found["icd9dx:481"]
    assert found["ccs:1"].startswith("Tuberculosis. ") and "Mycobacterium" in found["ccs:1"]
    assert found["ccs:98"] == "Essential hypertension"
