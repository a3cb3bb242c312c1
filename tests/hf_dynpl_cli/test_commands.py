import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import hf_dynpl
from tests import toy


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_predict_reads_files_tables_and_datasets_in_order(cli, toy_model, toy_dataset, tmp_path):
    (tmp_path / "first.txt").write_text(toy.NOTE)
    (tmp_path / "more.csv").write_text("id,text\n007,pressure ulcer\n")
    done = cli("predict", toy_model, tmp_path / "first.txt", tmp_path / "more.csv", toy_dataset)
    results = lines(done.out)
    assert done.status == 0
    assert [line["id"] for line in results] == ["first", "007", *hf_dynpl.load_dataset(toy_dataset)["test"]["id"]]
    assert results[0]["risks"] == pytest.approx(hf_dynpl.pipeline(toy_model)(toy.NOTE)["risks"], abs=1e-6)


def test_an_empty_note_gets_an_error_line_and_the_others_their_scores(cli, toy_model, tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\na,septic shock\nb,\nc,pressure ulcer\n")
    done = cli("predict", toy_model, tmp_path / "notes.csv", "--out", tmp_path / "out.jsonl")
    results = lines((tmp_path / "out.jsonl").read_text())
    assert (done.status, done.out) == (1, "")
    assert "1 of 3 notes" in done.err
    assert [("risks" in line, "error" in line) for line in results] == [(True, False), (False, True), (True, False)]
    assert results[1]["id"] == "b"
    assert stat.S_IMODE((tmp_path / "out.jsonl").stat().st_mode) == 0o600


def test_predict_never_replaces_its_input_or_leaves_half_a_file(cli, toy_model, tmp_path):
    notes = tmp_path / "notes.jsonl"
    notes.write_text('{"text": "septic shock"}\n')
    assert "one of the inputs" in cli("predict", toy_model, notes, "--out", notes).err
    notes.write_text('{"text": "septic shock"}\n' * 1500 + "{broken\n")
    assert cli("predict", toy_model, notes, "--out", tmp_path / "out.jsonl").status == 1
    assert list(tmp_path.iterdir()) == [notes]


def test_evaluate_prints_json_or_tables(cli, toy_model, toy_dataset):
    metrics = json.loads(cli("evaluate", toy_model, "--dataset", toy_dataset, "--json").out)
    assert {"micro_auroc", "macro_auroc", "micro_auprc", "macro_auprc"} <= metrics["problems"].keys()
    assert f"{metrics['outcomes']['died']['auroc']:.3f}" in cli("evaluate", toy_model, "--dataset", toy_dataset).out


def test_the_launch_script_with_yaml_trains_the_same_model_as_the_command(cli, toy_dataset, tmp_path):
    options = toy.QUICK | {"dataset": toy_dataset, "num_train_epochs": 1, "learning_rate": "1e-3"}
    done = cli("train", "--model", "dynpl", "--output-dir", tmp_path / "a", "--outcomes=died", *toy.flags(options))
    assert (done.status, done.out) == (0, "")
    options |= {"output_dir": tmp_path / "b", "outcomes": "[died]"}
    (tmp_path / "run.yaml").write_text("".join(f"{name}: {value}\n" for name, value in options.items()))
    script = Path(__file__).parents[2] / "train_scripts/train.py"
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes=1", script, tmp_path / "run.yaml"]
    subprocess.run(launch, check=True, capture_output=True)
    first, second = (hf_dynpl.pipeline(tmp_path / name)(toy.NOTE)["risks"] for name in "ab")
    assert first == pytest.approx(second, abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--outcomes", "dead"], "Choose from: died, returned"),
        (["--model", "dynlp"], "Unknown model"),
        (["--lerning-rate", "1"], "--learning-rate"),
        (["--fold", "9"], "no fold 9"),
        (["--problems", "ccs"], "needs ICD diagnoses"),
        (["--min-code-count", "9999"], "Lower --min-code-count"),
        (["--model-config", '{"num_filter": 8}'], "num_filters"),
        (["--model-config", '{"num_filters": "many"}'], "num_filters"),
        (["--num-train-epochs", "many"], "invalid float"),
        (["--gradient-accumulation-steps", "0"], "above 0"),
        (["--report-to", "comet_ml"], "not installed"),
        (["--save-strategy", "best"], "not supported"),
        (["--dataset", "nowhere"], "not a built dataset"),
    ],
)
def test_a_mistake_in_train_is_a_short_message(cli, toy_dataset, tmp_path, flags, message):
    done = cli("train", "--dataset", toy_dataset, "--output-dir", tmp_path / "model", *flags)
    assert done.status == 1
    assert message in done.err.partition("Error: ")[2]


def test_a_missing_model_is_a_short_message(cli, toy_dataset, tmp_path):
    assert "no model folder" in cli("predict", tmp_path / "none", toy_dataset).err
    assert "no finished model" in cli("evaluate", tmp_path, "--dataset", toy_dataset).err


def test_a_dataset_with_nothing_that_the_model_knows_is_refused(cli, toy_model, tmp_path):
    (tmp_path / "other.csv").write_text("text,codes\n" + "".join(f"note {row},other\n" for row in range(100)))
    assert cli("build", "table", tmp_path / "other.csv", "--out", tmp_path / "other").status == 0
    assert "none of the model's outcomes or codes" in cli("evaluate", toy_model, "--dataset", tmp_path / "other").err


def test_help_loads_no_heavy_library():
    code = "import sys, hf_dynpl_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "datasets", "duckdb"} & set(loaded)
