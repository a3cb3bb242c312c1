"""VAERS and CodiEsp."""

import zipfile
from collections import Counter

import pytest

from dataset_builders import CodiEspBuilder, VaersBuilder, load_dataset
from tests.dataset_builders.helpers import dropped, rows_by_id, write_csv

YEARS = {"train_years": [2001], "validation_years": [2002], "test_years": [2003]}
REPORTS = {
    2001: [
        [1, " Fever of 39°C; HOSPITALIZED, then died. ", "F", "0.5", "Y", "Y", "", ""],
        [2, "  ", "M", "", "", "", "", ""],
        [3, "None", "U", "", "", "", "Y", ""],
    ],
    2002: [[4, "None", "M", "70", "", "", "", ""], [5, "ER", "M", "70", "", "", "Y", "Y"]],
    2003: [[6, "Redness and edema", "F", "18", "", "", "", ""], [6, "Better now", "F", "18", "", "", "", ""]],
}


@pytest.fixture
def vaers(tmp_path):
    folder = tmp_path / "csv"
    folder.mkdir()
    header = ["VAERS_ID", "SYMPTOM_TEXT", "SEX", "AGE_YRS", "HOSPITAL", "DIED", "ER_VISIT", "L_THREAT"]
    terms = [["VAERS_ID", *(f"SYMPTOM{n}" for n in range(1, 6))], [1, "Pyrexia", "Sudden death", "", "", ""]]
    for year, reports in REPORTS.items():
        write_csv(folder / f"{year}VAERSDATA.csv", [header, *reports], encoding="cp1252")
        write_csv(folder / f"{year}VAERSSYMPTOMS.csv", [*terms, [1, "Chills", "Pyrexia", "", "", "Intensive care"]])
    return folder


@pytest.fixture
def zips(vaers, tmp_path):
    (tmp_path / "zips").mkdir()
    for file in vaers.iterdir():
        with zipfile.ZipFile(tmp_path / "zips" / f"{file.name[:4]}VAERSData.zip", "a") as archive:
            archive.write(file, file.name)
    return tmp_path / "zips"


def test_vaers_masks_outcomes_and_counts_what_it_drops(vaers, zips, tmp_path):
    manifest = VaersBuilder.build(tmp_path / "out", path=vaers, **YEARS)
    rows = rows_by_id(tmp_path / "out")
    assert [row["text"] for row in rows.values()] == ["Fever of 39°C;  , then  .", "None", " ", "Redness and edema"]
    assert rows["1"]["codes"] == ["Chills", "Pyrexia"]
    assert rows["1"]["outcomes"] == {"hospitalized": 1, "died": 1, "er_visit": 0, "life_threatening": 0}
    assert rows["1"]["groups"] == {"sex": "female", "age_band": "0-1"}
    assert dropped(manifest) == {"no text": 1, "repeats an earlier text": 1, "follows up an earlier report": 1}
    assert manifest.split_sizes() == {"train": 2, "validation": 1, "test": 1}
    assert VaersBuilder.build(tmp_path / "out", path=zips, **YEARS).fingerprint == manifest.fingerprint
    with pytest.raises(ValueError, match="one fixed split"):
        load_dataset(tmp_path / "out", 1)


def test_vaers_mistakes_are_named(vaers, zips, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"2004VAERSData\.zip"):
        VaersBuilder.build(tmp_path / "out", path=vaers)
    with pytest.raises(ValueError, match="2001 is both a train year and a test year"):
        VaersBuilder.build(tmp_path / "out", path=vaers, **{**YEARS, "test_years": [2001]})
    (zips / "2002VAERSData.zip").write_bytes((zips / "2002VAERSData.zip").read_bytes()[:100])
    with pytest.raises(ValueError, match=r"2002VAERSData\.zip is damaged"):
        VaersBuilder.build(tmp_path / "out", path=zips, **YEARS)
    write_csv(vaers / "2003VAERSDATA.csv", [["VAERS_ID"]])
    with pytest.raises(ValueError, match=r"2003VAERSDATA\.csv lacks the column SYMPTOM_TEXT"):
        VaersBuilder.build(tmp_path / "out", path=vaers, **YEARS)


def test_the_published_vaers_years_give_the_benchmark_counts(real_data, tmp_path):
    VaersBuilder.build(tmp_path, path=real_data / "vaers")
    dataset = {split: rows.to_dict() for split, rows in load_dataset(tmp_path).items()}
    assert [len(rows["id"]) for rows in dataset.values()] == [43_852, 15_162, 15_395]
    assert sum(not text.strip() for rows in dataset.values() for text in rows["text"]) == 3
    cases = Counter(code for codes in dataset["train"]["codes"] for code in codes)
    assert sum(count >= 50 for count in cases.values()) == 249
    assert sum(outcomes["hospitalized"] for outcomes in dataset["test"]["outcomes"]) == 920


def test_codiesp_joins_texts_with_both_kinds_of_code(tmp_path):
    for name in ("train", "dev", "test"):
        (tmp_path / name / "text_files").mkdir(parents=True)
        (tmp_path / name / "text_files" / f"{name}-1.txt").write_text(" Varón de 70 años.\n", encoding="utf-8")
        (tmp_path / name / f"{name}D.tsv").write_text(f"{name}-1\ti10\n{name}-1\tr60.9\n{name}-1\ti10\n")
        (tmp_path / name / f"{name}P.tsv").write_text(f"{name}-1\tbw03zzz\n")
    CodiEspBuilder.build(tmp_path / "out", path=tmp_path, language="es")
    [row] = load_dataset(tmp_path / "out")["validation"]
    codes = ["icd10dx:I10", "icd10dx:R609", "icd10pr:BW03ZZZ"]
    assert row == {"id": "dev-1", "patient_id": "dev-1", "text": " Varón de 70 años.\n", "codes": codes}
    with pytest.raises(FileNotFoundError, match="text_files_en is missing"):
        CodiEspBuilder.build(tmp_path / "out", path=tmp_path)
    (tmp_path / "test/testP.tsv").write_text("test-2\tbw03zzz\n")
    with pytest.raises(ValueError, match=r"testP\.tsv, line 1.*no text"):
        CodiEspBuilder.build(tmp_path / "out", path=tmp_path, language="es")


def test_published_codiesp_keeps_its_splits_and_evidence_offsets(real_data, tmp_path):
    manifest = CodiEspBuilder.build(tmp_path, path=real_data / "codiesp", language="es")
    assert manifest.split_sizes() == {"train": 500, "validation": 250, "test": 250}
    assert manifest.code_systems == ["icd10dx", "icd10pr"]
    rows, matches = rows_by_id(tmp_path), []
    for line in (real_data / "codiesp/test/testX.tsv").read_text(encoding="utf-8").splitlines():
        case, _, _, words, span = line.split("\t")
        if ";" not in span:
            matches.append(rows[case]["text"][slice(*map(int, span.split()))].lower() == words.lower())
    assert sum(matches) > 0.99 * len(matches)
