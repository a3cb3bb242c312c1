"""The shipped studies, in miniature on synthetic MIMIC."""

import json
from collections import Counter
from statistics import fmean, stdev

import pytest

from dataset_builders import MimicBuilder, load_dataset
from dataset_builders.synth import synthesize
from hf_dynpl.auto import load_model
from hf_dynpl.studies.changes import change_study
from hf_dynpl.studies.config import read_study
from hf_dynpl.studies.figures import table_figures
from hf_dynpl.studies.plan import Plan
from hf_dynpl.studies.reports import report_pages
from hf_dynpl.studies.runner import Result
from tests.hf_dynpl.studies.outputs import SHIPPED, read_csv, relabelled

ROLLED = "phecode-rolled,icd-pr-rolled"


def settings(**options):
    brief = {"max_steps": 1, "per_device_train_batch_size": 4, "bf16": False, "disable_tqdm": True}
    return [f"--set={name}={value}" for name, value in (brief | options).items()]


@pytest.fixture(scope="module")
def mimic(tmp_path_factory):
    """In MIMIC-IV's layout, whose ICU notes are short. The phecode map is made up: the real one is not packaged."""
    folder = tmp_path_factory.mktemp("mimic")
    raw = synthesize(folder / "raw", 200, "mimic4", 0)
    for task in ("icu", "admission", "readmission"):
        MimicBuilder.build(folder / task, schema="mimic4", paths=[raw], task=task, corpus=task == "icu")
    codes = {code for row in load_dataset(folder / "icu")["train"]["codes"] for code in row}
    digits = sorted(code[7:] for code in codes if code.startswith("icd9dx:") and code[7:].isdigit())
    (folder / "phecodes.csv").write_text("ICD9,PheCode\n" + "".join(f"{d[:3]}.{d[3:]},{d[:3]}.1\n" for d in digits))
    return folder


def test_the_dynpl_papers_tables(mimic, cli, tmp_path):
    command = ["study", SHIPPED / "dynpl.yaml", "--dataset", mimic / "icu", "--out", tmp_path, "--folds", "2,4"]
    command += ["--problems", ROLLED, "--outcomes", "readmission_30d", "--set", "evaluate.bootstrap=0"]
    command += settings(gate_threshold=0, min_code_count=5, phecode_map=mimic / "phecodes.csv")
    command += ["--set", "model_config={max_tokens: 50}", "--set", "oracle.model_config=null"]
    done = cli(*command)
    assert done.status == 0, done.err
    assert done.out == (tmp_path / "results/tables.md").read_text()
    assert "**Synthetic data.**" in done.out
    assert "Incomplete" not in done.out and "Published figures are in parentheses" not in done.out

    # DynPL is in five tables, and the frozen model needs the extractor of Table 2. Each is trained once a fold.
    runs = list((tmp_path / "runs").iterdir())
    assert len(runs) == 7 * 2 == done.err.count("Saved the model")
    assert "Training the extractor alone" not in done.err
    tables = {number: read_csv(tmp_path / f"results/table{number}.csv") for number in (1, 2, 3, 4, 6)}
    assert {number: list(dict.fromkeys(row["model"] for row in rows)) for number, rows in tables.items()} == {
        1: ["cnn-max", "conv-attn", "lstm-attn", "dynpl"],
        2: ["extractor", "dynpl"],
        3: ["dynpl", "frozen-dynpl"],
        4: ["dynpl", "oracle"],
        6: ["dynpl"],
    }
    for rows in tables.values():
        assert all(row["data"].startswith("synthetic") and "published_mean" not in row for row in rows)

    files = [row["file"] for row in read_csv(tmp_path / "results/study.runs.csv") if row["model"] == "dynpl"]
    models = [(tmp_path / file).parent / "model" for file in files]
    evaluations = [
        json.loads(cli("evaluate", m, "--dataset", mimic / "icu", "--json", "--bootstrap=0").out) for m in models
    ]
    aurocs = [evaluation["outcomes"]["readmission_30d"]["auroc"] for evaluation in evaluations]
    assert [evaluation["fold"] for evaluation in evaluations] == [2, 4]
    assert (float(tables[3][0]["mean"]), float(tables[3][0]["deviation"])) == (fmean(aurocs), stdev(aurocs))
    assert f"| {fmean(aurocs):.3f} ± {stdev(aurocs):.3f} |" in done.out

    loaded = [load_model(folder)[0] for folder in models]
    weights = [dict(zip(m.config.problem_codes, m.outcome_layer.weight[0].tolist(), strict=True)) for m in loaded]
    means = {code: fmean(fold[code] for fold in weights) for code in weights[0].keys() & weights[1].keys()}
    first = max(sorted(means), key=means.get)  # Sorted, or the set's order would settle a tie.
    assert (tables[6][0]["code"], float(tables[6][0]["mean"])) == (first, means[first])
    assert not (tmp_path / ".hf-dynpl-shared").exists()
    pages = sorted((tmp_path / "results/reports").iterdir())
    assert [page.name for page in pages[:2]] == [
        "01-icu-readmission_30d-fold2-seed42.html",
        "02-icu-none-fold2-seed42.html",
    ]
    assert len(pages) == 4 and f"oracle / {ROLLED}" in pages[0].read_text()
    assert str(mimic) not in done.out


def test_the_support_set_papers_tables(mimic, cli, tmp_path):
    command = ["study", SHIPPED / "support-sets.yaml", "--out", tmp_path, "--set", "evaluate.draws=2"]
    command += ["--dataset", mimic / "readmission", "--dataset", mimic / "admission", "--set", "evaluate.bootstrap=0"]
    small = "{fusion_size: 32, num_layers: 1, num_heads: 2}"
    done = cli(*command, *settings(encoder="tiny", model_config=small))
    assert done.status == 0, done.err
    assert done.err.count("Saved the model") == 16
    table3, table4, table5 = (read_csv(tmp_path / f"results/table{number}.csv") for number in (3, 4, 5))
    assert Counter(row["dataset"] for row in table3) == {"admission": 16, "readmission": 16}
    assert all(0 < float(row["mean"]) < 1 and row["deviation"] == "" for row in table3 + table4)
    assert all((row["draws_standard_error"] != "") == (row["dataset"] == "admission") for row in table3)
    assert len(table4) == 2 * 4 * 3
    gains = [float(row["mean"]) for row in table5 if row["metric"] == "map_gain"]
    assert gains == sorted(gains, reverse=True) and gains[0] > gains[-1]
    assert done.out.partition("## Table 5")[2].count("ccs:") == 10
    assert "†" not in done.out and len(list((tmp_path / "results/reports").iterdir())) == 2


@pytest.mark.parametrize(
    ("file", "tasks", "runs", "figures"),
    [
        ("dynpl", ["icu"], 300, {"table1": 80, "table2": 40, "table3": 32, "table4": 32}),
        ("support-sets", ["admission", "readmission"], 16, {"table3": 32, "table4": 15}),
    ],
)
def test_every_published_figure_finds_its_cell_on_real_mimic_iii_only(file, tasks, runs, figures, mimic, tmp_path):
    def count(name, **fields):
        datasets = [str(relabelled(mimic / task, tmp_path / name / task, **fields)) for task in tasks]
        study = read_study(SHIPPED / f"{file}.yaml")
        plan = Plan(change_study(study, datasets=datasets, settings=[f"phecode_map={mimic / 'phecodes.csv'}"]))
        assert len(plan.grid.runs) == runs
        pages = dict(report_pages({job: Result({"curves": {}}) for job in plan.jobs if job.options["curves"]}))
        assert sum(map(len, pages.values())) == runs and max(map(len, pages.values())) <= 8
        results = dict.fromkeys(plan.jobs, Result())
        return {table: sum(bool(f.published) for f in table_figures(plan, table, results)) for table in figures}

    assert count("real", source="mimic3", access="credentialed") == figures
    assert not any(count("synthetic", source="mimic3", access="synthetic").values())
    assert not any(count("fourth", source="mimic4", access="credentialed").values())
