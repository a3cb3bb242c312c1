import pytest
from typer.testing import CliRunner

from dataset_builders import read_manifest
from hf_dynpl_cli.build import app
from tests.dataset_builders.helpers import write_csv
from tests.dataset_builders.mimic.hospital import random_hospital


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_table_takes_the_users_column_names(tmp_path):
    source = write_csv(tmp_path / "t.csv", [["note", "dx", "a", "b"], ["one", "I10", 1, 0], ["", "I10", 0, 0]])
    flags = ["--text-column", "note", "--codes-column", "dx", "--outcome-columns", "a, b", "--code-system", "icd10dx"]
    printed = run("table", source, "--out", tmp_path / "out", "--seed", 3, *flags)
    manifest = read_manifest(tmp_path / "out")
    assert (manifest.outcomes, manifest.code_systems, manifest.seed) == (["a", "b"], ["icd10dx"], 3)
    assert "| no text | 1 | 1 |" in " ".join(printed.split()) and "each row is its own patient" in printed


def test_mimic_prints_the_flow_that_the_manifest_keeps(tmp_path):
    raw = random_hospital("mimic4", 0, patients=10).write(tmp_path / "raw")
    printed = run("mimic4", raw, "--out", tmp_path / "out", "--protocol", "paper", "--min-notes", 2)
    manifest = read_manifest(tmp_path / "out")
    assert (manifest.source, manifest.options) == ("mimic4", {"protocol": "paper", "min_notes": 2})
    assert all(
        "| {step} | {dropped} | {remaining} |".format(**step) in " ".join(printed.split()) for step in manifest.flow
    )


def test_years_must_be_numbers(tmp_path):
    with pytest.raises(ValueError, match="years joined by commas"):
        run("vaers", tmp_path, "--out", tmp_path / "out", "--train-years", "2001-2003")
