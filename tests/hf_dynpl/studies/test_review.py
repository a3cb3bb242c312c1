"""The exports for expert review."""

import csv
import stat
from collections import Counter

import numpy as np
import pytest

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.studies.review import ReviewSizes, stratified_sample
from hf_dynpl.studies.sheets import markdown_table, write_csv
from hf_dynpl.training.run import train
from tests import toy
from tests.hf_dynpl.studies.outputs import FORMULA, as_html, formulas, read_csv


@pytest.fixture(scope="module")
def undercoded(tmp_path_factory):
    """New patients, whose kidney problems were never coded, and whose ids and notes look like formulas."""
    folder = tmp_path_factory.mktemp("undercoded")
    rows = read_csv(toy.write_table(folder / "toy.csv", rows=2400, seed=5))
    for number, row in enumerate(rows):
        row["id"], row["codes"] = f"=../{row['id']}", row["codes"].replace("kidney", "other")
        row["text"] = "" if number % 50 == 0 else f"=1+1 {row['text'].replace('acute renal', '@renal')}\r\nend"
    with (folder / "toy.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    TableBuilder.build(folder / "dataset", path=folder / "toy.csv", outcome_columns=["died", "returned"])
    return folder / "dataset"


def test_the_sheets_hold_what_the_pipeline_says(cli, toy_model, toy_dataset, undercoded, tmp_path):
    brief = toy.QUICK | {"num_train_epochs": 1}
    baseline = train(model="conv-attn", dataset=str(toy_dataset), output_dir=str(tmp_path / "baseline"), **brief)
    out = tmp_path / "review"
    command = "review", toy_model, "--dataset", undercoded, "--outcome", "died", "--baseline", baseline, "--out", out
    done = cli(*command)
    assert (done.status, done.out) == (0, f"{out / 'review.md'}\n"), done.err
    assert not formulas(out)
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in (out, *out.rglob("*")))

    pipe = hf_dynpl.pipeline(toy_model)
    rows = {f"'{row['id']}": row for row in hf_dynpl.load_dataset(undercoded)["test"] if row["text"]}
    results = dict(zip(rows, pipe([row["text"] for row in rows.values()], top_k=None), strict=True))
    uncoded = [
        p["probability"] for key in rows for p in results[key]["problems"] if p["code"] not in rows[key]["codes"]
    ]
    listed = read_csv(out / "false_positives.csv")
    assert [float(row["probability"]) for row in listed] == pytest.approx(sorted(uncoded, reverse=True)[:50], abs=1e-5)
    for row in listed:
        note = (out / row["note"]).read_bytes().decode()
        assert note == rows[row["id"]]["text"] and row["code"] == "kidney"
        quoted = note[int(row["evidence_1_start"]) : int(row["evidence_1_end"])]
        assert row["evidence_1"].removeprefix("'") == " ".join(quoted.split())

    sample, key = read_csv(out / "sample.csv"), read_csv(out / "key.csv")
    assert Counter(row["stratum"] for row in key) == {"high risk": 10, "others": 15}
    assert sum(float(row["stands_for"]) for row in key) == pytest.approx(len(rows))
    cut = np.quantile([result["risks"]["died"] for result in results.values()], 0.95, method="higher")
    for case, hidden in zip(sample, key, strict=True):
        risk = results[case["id"]]["risks"]["died"]
        assert float(case["risk"]) == pytest.approx(risk, abs=1e-5)
        assert (risk >= cut) == (hidden["stratum"] == "high risk")
        assert int(hidden["happened"]) == rows[case["id"]]["outcomes"]["died"]
    assert not {"stratum", "happened"} & sample[0].keys()
    for name in ("problem_lists.csv", "baseline_phrases.csv"):
        assert {row["case"] for row in read_csv(out / name)} == {row["case"] for row in sample}

    (out / "sample.csv").write_text("filled in")
    assert "Name a new folder" in cli(*command).err
    assert (out / "sample.csv").read_text() == "filled in"


def test_a_small_split_gives_what_it_has_and_says_so(cli, toy_model, toy_dataset, tmp_path):
    done = cli("review", toy_model, "--dataset", toy_dataset, "--outcome", "died", "--out", tmp_path)
    assert done.status == 0 and "'high risk' has only" in done.err and "false positives in this split" in done.err
    assert 15 < len(read_csv(tmp_path / "sample.csv")) < 25


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Say with --outcome"),
        (["--outcome", "dead"], "Unknown outcome"),
        (["--outcome", "died", "--top-share", "5"], "between 0 and 1"),
        (["--outcome", "died", "--split", "dev"], "Unknown split"),
    ],
)
def test_a_mistake_is_named(cli, toy_model, toy_dataset, tmp_path, flags, message):
    done = cli("review", toy_model, "--dataset", toy_dataset, "--out", tmp_path / "out", *flags)
    assert done.status == 1 and message in done.err and not (tmp_path / "out").exists()


def test_the_sample_follows_its_seed_and_mixes_its_strata():
    first, same, other = (stratified_sample(np.arange(1000.0), ReviewSizes(), seed) for seed in (0, 0, 1))
    assert first == same != other and len({row for row, _, _ in first}) == 25
    assert all((row >= 950) == (stratum == "high risk") == (size == 50) for row, stratum, size in first)
    assert len({stratum for _, stratum, _ in first[:10]}) == 2


def test_text_stays_text_in_csv_and_markdown(tmp_path):
    texts = [FORMULA, "+1+1", "-A1", "@A1", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", "a\\|b", "[a](b) ![c](d) `e` &lt;"]
    write_csv(tmp_path / "a.csv", ["=title", "number"], [{"=title": text, "number": -1.5} for text in texts])
    assert not formulas(tmp_path)
    rows = read_csv(tmp_path / "a.csv")
    assert [row["'=title"].replace("'", "") for row in rows] == texts and {row["number"] for row in rows} == {"-1.5"}
    page = as_html(markdown_table(["a|b", "c"], [[text, "x"] for text in texts]))
    assert page.count("<td>x</td>") == len(texts) and "<td>a\\|b</td>" in page and "&amp;lt;" in page
    assert not any(tag in page for tag in ("<b>", "<em>", "<a ", "<img", "<code>"))
