"""The baselines from training to a colleague's machine."""

import json
import subprocess
import sys
from functools import cache

import pytest
import torch
from transformers import AutoModel

import hf_dynpl
from hf_dynpl.models.configuration_baseline import BASELINES
from hf_dynpl.training.run import train
from tests import toy
from tests.hf_dynpl.publishing import colleague

NOTES = [toy.NOTE, "Diabetes [PAD] mellitus.", "pressure ulcer. " * 50]
WITHOUT_THE_PACKAGE = """
import json, runpy, sys
sys.modules.update(dict.fromkeys(["hf_dynpl", "dataset_builders", "accelerate", "datasets", "scipy", "sklearn"]))
file, notes, *folders, oracle = sys.argv[1:]
colleague = runpy.run_path(file)
routes = [colleague["stock_routes"](folder, json.loads(notes), trust_remote_code=True) for folder in folders]
print(json.dumps([routes, [colleague["run_example"](folder) for folder in (*folders, oracle)]]))
"""


@pytest.fixture(scope="module")
def fitted(toy_dataset, tmp_path_factory):
    @cache
    def fit(kind, **options):
        folders = {"dataset": str(toy_dataset), "output_dir": str(tmp_path_factory.mktemp(kind))}
        small = {"model_config": '{"lstm_size": 16}'} if kind == "lstm-attn" and "init_from" not in options else {}
        return train(model=kind, **folders | toy.QUICK | {"save_strategy": "no"} | small | options)

    return fit


@pytest.mark.parametrize("kind", BASELINES)
def test_it_learns_and_is_evaluated_as_dynpl_is(kind, fitted, cli, toy_dataset, toy_model):
    def evaluate(model, other):
        done = cli("evaluate", model, "--dataset", toy_dataset, "--json", "--bootstrap=5", "--baseline", other)
        return json.loads(done.out)

    ours, dynpl = evaluate(fitted(kind), toy_model), evaluate(toy_model, fitted(kind))
    assert ours.keys() == dynpl.keys() - {"problems", "problem_subgroups"}
    for name, figures in dynpl["outcomes"].items():
        assert ours["outcomes"][name].keys() == figures.keys()
        assert ours["outcomes"][name]["known"] == figures["known"]
        assert ours["outcomes"][name]["auroc"] > 0.75
        assert dynpl["gains"][f"outcomes.{name}.auroc"]["baseline"] == pytest.approx(ours["outcomes"][name]["auroc"])


@pytest.mark.parametrize("kind", BASELINES)
def test_predict_gives_the_models_own_risks(kind, fitted, cli, toy_dataset):
    results = [json.loads(line) for line in cli("predict", fitted(kind), toy_dataset).out.splitlines()]
    pipe, rows = hf_dynpl.pipeline(fitted(kind)), list(hf_dynpl.load_dataset(toy_dataset)["test"])
    risks = pipe.model(**hf_dynpl.DynPLCollator(pipe.tokenizer, pipe.model.config)(rows)).logits.sigmoid()
    torch.testing.assert_close(torch.tensor([list(result["risks"].values()) for result in results]), risks)
    assert pipe(rows[3])["risks"] == pytest.approx(results[3]["risks"], abs=1e-5)
    extra = {"oracle": {"ignored_codes"}, "conv-attn": {"truncated", "evidence"}}.get(kind, {"truncated"})
    assert results[0].keys() == {"id", "risks", *extra}
    assert "does not apply" in cli("predict", fitted(kind), toy_dataset, "--outcome=died").err
    with pytest.raises(ValueError, match="reads true codes" if kind == "oracle" else "empty"):
        pipe("")


def test_the_oracle_reads_a_tables_codes_and_names_those_that_it_ignores(fitted, cli, tmp_path):
    (tmp_path / "stays.csv").write_text("id,text,codes\na,,Kidney;zebra\nb,septic shock,\n")
    ill, well = map(json.loads, cli("predict", fitted("oracle"), tmp_path / "stays.csv").out.splitlines())
    assert (ill["ignored_codes"], well["ignored_codes"]) == (["zebra"], [])
    assert ill["risks"]["died"] > 0.5 > well["risks"]["died"]


@pytest.mark.parametrize("kind", BASELINES)
def test_fine_tuning_by_the_paper_recipe_starts_from_the_saved_weights(kind, fitted):
    options = {"recipe": "paper", "outcomes": "returned", "max_steps": 1, "learning_rate": 0.0}
    folders = fitted(kind), fitted(kind, init_from=str(fitted(kind)), **options)
    parent, child = map(AutoModel.from_pretrained, folders)
    assert child.config.outcomes == ["returned"]
    assert torch.equal(child.outcome_layer.weight[0], parent.outcome_layer.weight[1])
    if kind != "oracle":
        torch.testing.assert_close(child.reader.state_dict(), parent.reader.state_dict())
        assert (child.config.max_tokens, child.reader.embeddings.weight.requires_grad) == (8000, False)


@pytest.mark.parametrize("kind", BASELINES)
def test_the_card_describes_this_model(kind, fitted):
    card = (fitted(kind) / "README.md").read_text()
    assert f"A `{kind}` model" in card
    assert "| `died` | AUROC | validation |" in card
    assert "lovelace2020" in card
    assert "Extracts" not in card
    assert ("Labels: 6" in card) == ("reads no note" in card) == ("pipeline_tag" not in card) == (kind == "oracle")


def test_they_load_with_and_without_the_package(fitted, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path))
    folders = [str(fitted(kind)) for kind in BASELINES]
    command = [sys.executable, "-P", "-c", WITHOUT_THE_PACKAGE, colleague.__file__, json.dumps(NOTES), *folders]
    process = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]
    routes, examples = json.loads(process.stdout)
    assert ["Died" in example for example in examples] == [True] * 4
    for folder, without in zip(folders[:3], routes, strict=True):
        expected = [pytest.approx(result["risks"], abs=1e-5) for result in hf_dynpl.pipeline(folder)(NOTES)]
        assert [*without.values(), *colleague.stock_routes(folder, NOTES).values()] == [expected] * 6


@pytest.mark.parametrize(
    ("kind", "flag", "message"),
    [
        ("cnn-max", "--problems=free", "--problems does not apply"),
        ("conv-attn", "--gate-threshold=0.9", "--gate-threshold does not apply"),
        ("lstm-attn", "--freeze-extractor", "--freeze-extractor does not apply"),
        ("lstm-attn", "--encoder=tiny", "--encoder does not apply"),
        ("oracle", "--min-word-patients=2", "--min-word-patients does not apply"),
        ("oracle", "--outcomes=none", "predicts only outcomes"),
        ("lstm-attn", '--model-config={"num_filters": 8}', "num_filters in --model-config does not apply"),
        ("cnn-max", '--model-config={"architecture": "oracle"}', "architecture in --model-config does not apply"),
        ("lstm-attn", '--model-config={"lstm_size": 0}', "must be positive"),
    ],
)
def test_what_does_not_apply_is_refused(kind, flag, message, cli, toy_dataset, tmp_path):
    done = cli("train", "--model", kind, "--dataset", toy_dataset, "--output-dir", tmp_path / "model", flag)
    assert done.status != 0
    assert message in done.err
