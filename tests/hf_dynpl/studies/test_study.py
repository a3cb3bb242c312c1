"""Resuming, failing and reporting, on the toy dataset."""

import html
import json
import shutil
import stat

import pytest
import yaml

from dataset_builders import TableBuilder
from hf_dynpl.studies import runner
from hf_dynpl.studies import study as running
from tests import toy
from tests.hf_dynpl.studies.outputs import FORMULA, as_html, formulas, read_csv, relabelled

BRIEF = toy.QUICK | {"num_train_epochs": 1}


@pytest.fixture
def study(cli, toy_dataset, tmp_path, monkeypatch):
    """Run a study of the oracle, which trains in a moment, unless other keys are given. Reports are slow to draw."""
    monkeypatch.setattr(running, "write_reports", lambda *_: None)

    def run(*flags, **keys):
        config = {"dataset": str(toy_dataset), "models": ["oracle"], "folds": [0], "train": BRIEF}
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(config | {"evaluate": {"bootstrap": 0}} | keys))
        done = cli("study", tmp_path / "study.yaml", "--out", tmp_path / "out", *flags)
        done.trained = done.err.count("Saved the model")
        return done

    return run


def test_only_what_is_missing_or_changed_is_trained(study, toy_dataset, tmp_path):
    first = study()
    assert (first.status, first.trained) == (0, 1)
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700
    again = study()
    assert (again.trained, again.out) == (0, first.out)
    assert study("--seeds", "42,1").trained == 1
    assert study("--set", "learning_rate=1e-2", "--set", "disable_tqdm=false").trained == 0  # The same run.
    assert study("--set", "learning_rate=0.5").trained == 1
    assert study("--dataset", shutil.copytree(toy_dataset, tmp_path / "moved")).trained == 0
    other_split = study("--set", "evaluate.split=validation")
    assert other_split.trained == 0 and other_split.out.partition("##")[2] != first.out.partition("##")[2]

    table = toy.write_table(tmp_path / "other.csv", seed=1)
    TableBuilder.build(tmp_path / "moved", path=table, outcome_columns=["died", "returned"])
    assert study("--dataset", tmp_path / "moved").trained == 1
    assert study("--dry-run", "--folds", "0,1").out.count("finished\t") == 1


def test_a_run_follows_the_contents_of_the_files_that_it_reads(study, tmp_path):
    def name(contents):
        (tmp_path / "map.csv").write_text(contents)
        return study("--dry-run", "--problems=phecode", f"--set=phecode_map={tmp_path / 'map.csv'}").out.split()[-1]

    assert name("one") == name("one") != name("two")
    assert not (tmp_path / "out").exists()


def test_a_gate_that_never_opens_is_recorded_and_the_rest_go_on(study, tmp_path):
    models = {
        "gated": {"model": "dynpl", "recipe": "paper", "gate_threshold": 1.1},
        "child": {"model": "dynpl", "starts_from": "gated"},
        "oracle": None,
    }
    first = study(models=models)
    assert (first.status, first.trained) == (1, 1)
    assert "2 of 3 runs failed" in first.err and "Traceback" not in first.err
    assert "| gated | failed |" in first.out and "never reached the gate's 1.1" in first.out
    assert "It needs gated" in first.out and "**Incomplete.**" in first.out
    rows = {row["model"]: row for row in read_csv(tmp_path / "out/results/outcomes.csv")}
    assert (rows["gated"]["mean"], rows["gated"]["failed_runs"], rows["oracle"]["runs"]) == ("", "1", "1")
    again = study(models=models)
    assert again.out == first.out and "Epoch" not in again.err


def test_a_passing_failure_is_tried_again_and_an_interrupted_study_shows_no_old_figures(study, tmp_path, monkeypatch):
    def failing(error, fold):
        def train(*shared, real=runner.train, **options):
            if options["fold"] == fold:
                raise error
            return real(*shared, **options)

        return train

    with monkeypatch.context() as patch:
        patch.setattr(runner, "train", failing(RuntimeError("CUDA out of memory"), 0))
        short = study(folds=[0, 1])
    assert short.status == 1 and "1 of 2 runs" in short.out and "RuntimeError: CUDA out of memory" in short.out
    whole = study(folds=[0, 1])
    assert (whole.status, whole.trained) == (0, 1) and "±" in whole.out.partition("##")[2]
    assert not list((tmp_path / "out").rglob("failure.json"))

    monkeypatch.setattr(runner, "train", failing(KeyboardInterrupt(), 0))
    assert study(seeds=[7]).status == 130
    assert {row["mean"] for row in read_csv(tmp_path / "out/results/outcomes.csv")} == {""}


def test_a_dataset_that_is_built_again_meanwhile_stops_the_study(study, toy_dataset, tmp_path, monkeypatch):
    dataset, evaluate = shutil.copytree(toy_dataset, tmp_path / "data"), runner.evaluate_model

    def rebuild_first(*arguments, **options):
        TableBuilder.build(dataset, path=toy.write_table(tmp_path / "new.csv", seed=1), outcome_columns=["died"])
        return evaluate(*arguments, **options)

    monkeypatch.setattr(runner, "evaluate_model", rebuild_first)
    done = study("--dataset", dataset)
    assert done.status == 1 and "was built again while the study ran" in done.err
    assert not list((tmp_path / "out").rglob("evaluation-*"))


def test_published_figures_stand_beside_ours_with_their_remark(study, toy_dataset, tmp_path):
    real = relabelled(toy_dataset, tmp_path / "real", source="mimic3", access="credentialed", task="icu")
    row = {"died": {"auroc": "0.125 ± 0.010", "auprc": 0.25, "kidney": 0.5, "ccs:1": 0.75}, "remark": "Doubtful."}
    published = {"source": "A paper", "figures": {"icu": {"oracle": row}}}
    done = study("--dataset", real, published=published)
    assert "(0.125 ± 0.010†) |" in done.out and "(0.250†) |" in done.out and "† Doubtful." in done.out
    assert "| ccs:1 |  | undefined (0.750†) |" in done.out
    first = read_csv(tmp_path / "out/results/outcomes.csv")[0]
    assert [first[f"published_{key}"] for key in ("mean", "deviation", "remark")] == ["0.125", "0.01", "Doubtful."]
    assert "†" not in study("--dataset", real, "--set", "evaluate.split=validation", published=published).out


def test_the_page_says_where_overlap_cannot_be_known(study, toy_model, tmp_path):
    TableBuilder.build(tmp_path / "new", path=toy.write_table(tmp_path / "new.csv", seed=1), outcome_columns=["died"])
    models = {"tuned": {"model": "dynpl", "init_from": str(toy_model)}}
    assert "Overlap unknown" in study("--dataset", tmp_path / "new", models=models).out
    assert "Overlap unknown" not in study().out


def test_names_stay_text_and_figures_stay_numbers(study, tmp_path):
    table = toy.write_table(tmp_path / "toy.csv")
    table.write_text(table.read_text().replace("kidney", "=1+1 <i>x</i>").replace("skin", "@SUM(A1)"))
    TableBuilder.build(tmp_path / "data", path=table, outcome_columns=["died"])
    tables = {"risk-factors": {"top": 6, "title": FORMULA, "note": FORMULA}}
    done = study("--dataset", tmp_path / "data", title=FORMULA, models={FORMULA: {"model": "oracle"}}, tables=tables)
    assert done.status == 0, done.err
    assert not formulas(tmp_path / "out/results")
    rows = read_csv(tmp_path / "out/results/risk-factors.csv")
    assert {"'=1+1 <i>x</i>", "'@SUM(A1)"} < {row["name"] for row in rows} and rows[0]["model"] == f"'{FORMULA}"
    assert min(float(row["mean"]) for row in rows) < 0
    page = as_html(done.out)
    assert f"<td>{html.escape(FORMULA)}</td>" in page and "<td>=1+1 &lt;i&gt;x&lt;/i&gt;</td>" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<em>"))


@pytest.mark.parametrize(
    ("flags", "keys", "message"),
    [
        ([], {"model": "dynpl"}, "Unknown key: model"),
        ([], {"models": []}, "`models` is missing"),
        ([], {"models": ["dinpl"]}, "Unknown `model` of dinpl"),
        ([], {"models": {"oracle": {"freeze_extractor": True}}}, "--freeze-extractor does not apply"),
        ([], {"models": {"dynpl": {"starts_from": "dynpl"}}}, "starts from itself"),
        ([], {"outcomes": ["dead"]}, "Choose from: died, returned"),
        ([], {"outcomes": ["died", "died,returned"]}, "died is listed twice"),
        ([], {"problems": ["phecode"]}, "--set phecode_map=FILE"),
        ([], {"seeds": [1.5]}, "seeds must be whole numbers"),
        ([], {"tables": {"../t": {"kind": "outcomes"}}}, "names a file"),
        ([], {"tables": {"t": {"kind": "problems", "models": ["oracle"]}}}, "oracle has no such figures"),
        ([], {"tables": {"outcomes": {"top": 3}}}, "Unknown key of tables.outcomes: top"),
        ([], {"tables": {"outcomes": {"metrics": ["aurok"]}}}, "Unknown metric"),
        ([], {"dataset": "absent"}, "--dataset DIR points the study"),
        (["--folds", "5"], {}, "There is no fold 5"),
        (["--models", "dynpl"], {}, "Unknown model: dynpl"),
        (["--set", "lerning_rate=1"], {}, "--learning-rate"),
        (["--set", "max_steps=few"], {}, "invalid int value"),
        (["--set", "seed=1"], {}, "--seeds"),
        (["--set", "evaluate.bootstrap=-1"], {}, "cannot be -1"),
    ],
)
def test_a_mistake_is_named(study, flags, keys, message):
    done = study(*flags, **keys)
    assert done.status == 1 and message in done.err and done.out == ""
    assert done.trained == (message == "Unknown metric")  # Only an evaluation shows which there are.


def test_a_token_is_refused_before_anything_is_written(study, tmp_path):
    done = study("--set", "hub_token=hf_madeup")
    assert done.status == 1 and "cannot set hub_token" in done.err
    assert "hf_madeup" not in done.out + done.err and not (tmp_path / "out").exists()


def test_a_users_own_results_folder_is_not_replaced(study, tmp_path):
    (tmp_path / "out/results").mkdir(parents=True)
    (tmp_path / "out/results/mine.json").write_text("1")
    done = study()
    assert (done.status, done.trained) == (1, 0)
    assert json.loads((tmp_path / "out/results/mine.json").read_text()) == 1
