import json
import subprocess
import sys

import pytest

from dataset_builders.synth import GroundTruth, synthesize


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_gives_the_same_bytes_in_another_process_and_loads_no_torch(tmp_path):
    program = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); "
    program += "from hf_dynpl_cli.main import main; main()"
    arguments = ["synth", tmp_path / "a", "--patients", "4", "--schema", "mimic4", "--seed", "7"]
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    assert "4  hosp/patients.csv.gz" in result.stdout
    assert result.stdout.endswith("False\n")
    assert contents(tmp_path / "a") == contents(synthesize(tmp_path / "b", 4, "mimic4", seed=7))


def test_a_small_database_starts_a_large_one_and_another_seed_replaces_it(tmp_path, mimic3):
    notes = list(GroundTruth(synthesize(tmp_path, 3)).notes())
    assert notes == mimic3.notes()[: len(notes)]
    truth = GroundTruth(synthesize(tmp_path, 3, seed=1))
    assert truth.marker["seed"] == 1
    assert next(truth.notes()).text != notes[0].text


def test_the_marker_says_what_was_made(database):
    marker = database.truth.marker
    assert (marker["synthetic"], marker["schema"], marker["seed"]) == (True, database.schema, 0)
    assert marker["patients"] == len(database.table("patients"))
    assert len(database.table("notes")) in marker["rows"].values()
    weights = database.truth.weights("bounceback")
    assert next(iter(weights)) == "icd9dx:5070"
    assert ("icd10dx:J690" in weights) == (database.schema == "mimic4")
    assert database.truth.codes("aspiration") == ["icd9dx:5070", "icd10dx:J690"]


def test_a_folder_of_somebody_else_is_left_alone(tmp_path):
    (tmp_path / "PATIENTS.csv.gz").write_text("real")
    with pytest.raises(FileExistsError, match="not an earlier output"):
        synthesize(tmp_path, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["real"]


@pytest.mark.parametrize(
    ("patients", "schema", "message"), [(0, "mimic3", "at least 1"), (1, "eicu", "mimic3, mimic4")]
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, patients, schema, message):
    with pytest.raises(ValueError, match=message):
        synthesize(tmp_path / "out", patients, schema)
    assert not (tmp_path / "out").exists()


def test_the_reader_names_a_users_mistakes(tmp_path, mimic3):
    with pytest.raises(ValueError, match="Choose from: bounceback"):
        mimic3.truth.weights("death")
    with pytest.raises(FileNotFoundError, match="hf-dynpl synth"):
        GroundTruth(tmp_path)
    (tmp_path / "synthetic.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match="newer"):
        GroundTruth(tmp_path)
