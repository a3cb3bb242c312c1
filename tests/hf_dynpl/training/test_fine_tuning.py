import csv
import json
import shutil

import pytest
import torch

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.models.provenance import strictest_access
from hf_dynpl.training.run import train
from tests import toy

STILL = toy.QUICK | {"max_steps": 1, "learning_rate": 0.0, "part_learning_rates": "{}"}


@pytest.fixture(scope="module")
def other_hospital(tmp_path_factory):
    """No `skin`, a new code with new words, `returned` only, and a new outcome that follows the new code."""
    folder = tmp_path_factory.mktemp("other")
    with toy.write_table(folder / "toy.csv", seed=5).open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    for row in rows:
        row["text"] = row["text"].replace("pressure ulcer", "femur fracture")
        row["codes"] = row["codes"].replace("skin", "bone")
        row["surgery"] = int("bone" in row["codes"])
    (folder / "other.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    TableBuilder.build(folder / "dataset", path=folder / "other.jsonl", outcome_columns=["surgery", "returned"])
    return str(folder / "dataset")


def by_code(listed):
    return {item["code"]: item["probability"] for item in listed if item["code"] not in ("skin", "bone")}


def test_dynpl_starts_where_its_parent_ended_whatever_the_order_of_labels(toy_model, other_hospital, tmp_path):
    # The paper recipe does not fit the outcome layer again, so its starting weights can be seen.
    options = STILL | {"recipe": "paper", "gate_threshold": 0}
    child = hf_dynpl.pipeline(train(dataset=other_hospital, output_dir=str(tmp_path), init_from=toy_model, **options))
    parent, note = hf_dynpl.pipeline(toy_model), toy.NOTE + " femur"
    assert [code.replace("bone", "skin") for code in child.model.config.problem_codes] != (
        parent.model.config.problem_codes
    )
    assert by_code(child(note)["problems"]) == pytest.approx(by_code(parent(note)["problems"]), abs=1e-6)
    weights = [
        pipe.model.outcome_layer.weight[1, pipe.model.config.problem_codes.index("heart")] for pipe in (parent, child)
    ]
    assert weights[0] == weights[1] != 0
    assert child.model.config.provenance["parent"] == parent.model.config.provenance


def test_one_flag_learns_new_words_codes_and_outcomes(cli, toy_model, other_hospital, tmp_path):
    flags = ["--dataset", other_hospital, "--output-dir", tmp_path, *toy.flags(toy.QUICK | {"num_train_epochs": 4})]
    assert cli("train", "--init-from", toy_model, *flags).status == 0
    metrics = evaluate_model(*load_model(tmp_path), other_hospital)
    assert metrics["problems"]["macro_auprc"] > 0.98
    assert metrics["outcomes"]["surgery"]["auroc"] > 0.95
    assert "Leave --model out" in cli("train", "--init-from", toy_model, "--model", "dual-stack", *flags).err


@pytest.mark.parametrize(("parents", "frozen"), [(3000, False), (3, False), (3, True)])
def test_the_usual_length_covers_every_note_that_the_extractor_learned_from(toy_dataset, tmp_path, parents, frozen):
    def usual(name, **options):
        folder = train(dataset=str(toy_dataset), output_dir=str(tmp_path / name), **STILL | options)
        return load_model(folder)[0].config.usual_tokens

    assert usual("parent", model_config=json.dumps({"usual_tokens": parents})) == parents
    found = usual("child", init_from=tmp_path / "parent", freeze_extractor=frozen)
    assert found == parents if frozen or parents == 3000 else 10 < found < 100


def test_a_parents_extractor_can_stay_frozen(toy_model, toy_dataset, tmp_path):
    options = toy.QUICK | {"num_train_epochs": 1, "outcomes": "returned", "freeze_extractor": True}
    child = load_model(train(dataset=toy_dataset, output_dir=str(tmp_path), init_from=toy_model, **options))[0]
    parent = load_model(toy_model)[0]
    assert all(map(torch.equal, child.extractor.parameters(), parent.extractor.parameters()))


@pytest.mark.parametrize("model", ["pooled-attention", "full-text-attention", "set-only"])
def test_a_diagnosis_model_starts_where_its_parent_ended(model, toy_dataset, other_hospital, tmp_path):
    options = toy.QUICK | {"model": model, "encoder": "tiny", "max_steps": 10}
    parent = train(dataset=toy_dataset, output_dir=str(tmp_path / "parent"), **options)
    child = train(dataset=other_hospital, output_dir=str(tmp_path / "child"), init_from=parent, **STILL)
    question = {"text": toy.NOTE, "support": ["heart"], "ruled_out": ["lung"]}
    before = hf_dynpl.pipeline(parent)
    shutil.rmtree(parent)
    after = hf_dynpl.pipeline(child)
    after.model.config.calibration = before.model.config.calibration  # Each run fits its own.
    assert by_code(after(question)) == pytest.approx(by_code(before(question)), abs=1e-5)
    assert load_model(child)[0].config.provenance["encoder"] == "tiny"


@pytest.mark.parametrize(
    ("own", "parent", "expected"),
    [
        ("open", {"access": "credentialed"}, "credentialed"),
        ("private", {"access": "synthetic"}, "private"),
        ("synthetic", {}, None),
        ("open", {"parent": {"access": "credentialed"}}, "credentialed"),
    ],
)
def test_a_model_is_as_guarded_as_its_parent(own, parent, expected):
    assert strictest_access({"access": own, "parent": parent}) == expected


def test_the_fold_follows_a_model_into_its_children_and_the_recipe_does_not(toy_dataset, tmp_path):
    options = STILL | {"dataset": toy_dataset}
    parent = train(**options, output_dir=tmp_path / "parent", fold=3, recipe="paper", gate_threshold=0)
    child, tokenizer = load_model(train(**options, output_dir=tmp_path / "child", init_from=parent))
    assert (child.config.provenance["fold"], child.config.max_tokens, child.config.freeze_embeddings) == (
        3,
        None,
        False,
    )
    with pytest.raises(ValueError, match="Use its own fold, 3"):
        train(**options, output_dir=tmp_path / "leaky", init_from=parent, fold=0)
    child.half().save_pretrained(tmp_path / "changed")
    assert evaluate_model(load_model(tmp_path / "changed")[0], tokenizer, toy_dataset)["fold"] == 3


def test_a_low_learning_rate_reaches_every_part(toy_model, toy_dataset, tmp_path):
    options = toy.QUICK | {"learning_rate": 1e-9, "max_steps": 3}
    tuned = train(init_from=str(toy_model), dataset=str(toy_dataset), output_dir=str(tmp_path), **options)
    before, after = (load_model(folder)[0].extractor.state_dict() for folder in (toy_model, tuned))
    torch.testing.assert_close(after, before, atol=1e-6, rtol=0)
