"""What must hold for any hospital."""

import tempfile
from pathlib import Path

import datasets
import duckdb
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dataset_builders import MimicBuilder, iter_corpus, load_dataset, read_manifest
from dataset_builders.mimic import builder, placement
from tests.dataset_builders.mimic.hospital import at, random_hospital

# Each example is two builds of a hospital with 60 patients, and a smaller seed is no simpler.
few = settings(max_examples=2, phases=[Phase.generate])
schemas = pytest.mark.parametrize("schema", ["mimic3", "mimic4"])


def build(hospital, **options):
    with tempfile.TemporaryDirectory() as folder:
        return hospital.build(Path(folder), **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    hospital = random_hospital("mimic3", 0)
    hospital.note(None, "outpatient", subject_id=1)
    hospital.note(10, "error", iserror=1)
    hospital.build(folder)
    return hospital, folder


@schemas
@few
@given(seed=st.integers(), task=st.sampled_from(["icu", "readmission"]))
def test_shuffled_rows_give_the_same_dataset(schema, seed, task):
    hospital = random_hospital(schema, seed)
    (first, rows), (second, shuffled) = build(hospital, task=task), build(hospital, task=task, shuffle=seed)
    assert list(rows.items()) == list(shuffled.items())
    assert first.fingerprint == second.fingerprint  # which covers the corpus and its order


@schemas
@few
@given(seed=st.integers())
def test_nothing_after_icu_discharge_changes_the_text(schema, seed):
    hospital = random_hospital(schema, seed)
    _, before = build(hospital)
    watched = {}
    for stay in hospital.tables["icustays"]:
        if str(stay["stay_id"]) in before:
            watched.setdefault(stay["subject_id"], stay)
    left = {subject: stay["outtime"] for subject, stay in watched.items()}
    for stay in hospital.tables["icustays"]:  # a stay that is joined to the watched one ends it later
        if stay["subject_id"] in left and 0 < (stay["intime"] - left[stay["subject_id"]]).total_seconds() < 86_400:
            left[stay["subject_id"]] = stay["outtime"]
    for table in ("noteevents", "discharge", "radiology"):
        for note in hospital.tables[table]:
            if note["subject_id"] in left and (note["storetime"] or note["charttime"]) >= left[note["subject_id"]]:
                note["text"] = "rewritten"
    for subject, stay in watched.items():
        hours = (left[subject] - at(0)).total_seconds() / 3600
        hospital.note(stay["hadm_id"], "written on leaving", hours, hours)
        hospital.note(stay["hadm_id"], "backdated", hours - 40, hours + 1)
        hospital.note(stay["hadm_id"], "backdated summary", hours - 40, None, summary=True)
        hospital.admission(subject, 10**6 + subject, 9000, 9100, died=9100)
    _, after = build(hospital)
    names = [str(stay["stay_id"]) for stay in watched.values()]
    assert len(names) > 10
    assert [after[name]["text"] for name in names] == [before[name]["text"] for name in names]


@pytest.mark.parametrize("fold", range(5))
def test_no_patient_is_in_two_splits_and_no_test_patient_in_the_corpus(built, fold):
    hospital, folder = built
    train, validation, test = (set(rows["patient_id"]) for rows in load_dataset(folder / "out", fold).values())
    assert not (train & validation or train & test or validation & test)
    corpus = list(iter_corpus(folder / "out", fold))
    patients = {patient for patient, _ in corpus}
    assert train | validation <= patients and not test & patients
    notes = [(str(note["subject_id"]), note["text"]) for note in hospital.tables["noteevents"]]
    assert sorted(corpus) == sorted(note for note in notes if note[0] in patients and note[1] != "error")


def test_the_corpus_is_a_config_of_its_own(built, tmp_path, monkeypatch):
    hospital, folder = built
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    corpus = datasets.load_dataset(str(folder / "out"), "corpus", split="train", cache_dir=str(tmp_path))
    assert corpus.column_names == ["patient_id", "text"]
    assert len(corpus) == len(hospital.tables["noteevents"]) - 1


def test_file_formats_folders_and_shards_make_no_difference(built, tmp_path, monkeypatch):
    _, folder = built
    first, second = tmp_path / "it's [2.2]" / "hosp", tmp_path / "notes"
    first.mkdir(parents=True)
    second.mkdir()
    for file in (folder / "raw").iterdir():
        name = file.name.removesuffix(".csv.gz")
        table = duckdb.read_csv(str(file), all_varchar=name not in ("ADMISSIONS", "ICUSTAYS"))
        if name == "NOTEEVENTS":
            table.write_csv(str(second / "NoteEvents.CSV"))
        else:
            table.write_parquet(str(first / f"{name.lower()}.parquet"))
    monkeypatch.setattr(placement, "_FEWEST_PATIENTS", 3)
    manifest = MimicBuilder.build(tmp_path / "out", paths=[first.parent, second])
    assert manifest.fingerprint == read_manifest(folder / "out").fingerprint


def test_only_real_full_mimic_is_compared_with_the_paper(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "MIMIC3_PATIENTS", 10)
    hospital = random_hospital("mimic3", 0, patients=10)
    manifest, _ = hospital.build(tmp_path, corpus=False)
    assert manifest.published_counts["rows"] == 45_260 and "45,260" in (tmp_path / "out/README.md").read_text()
    assert iter_corpus(tmp_path / "out") is None
    (tmp_path / "raw/synthetic.json").write_text("{}")
    manifest, _ = hospital.build(tmp_path)
    assert (manifest.access, manifest.published_counts) == ("synthetic", {})
    assert "**Synthetic.**" in (tmp_path / "out/README.md").read_text()
