"""A damaged or mixed model folder, or a diverged run, stops with a message by every route."""

import copy
import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

import hf_dynpl
from hf_dynpl.auto import load_model
from hf_dynpl.models.integrity import vocabulary_digest
from hf_dynpl.training.word_tokenizer import word_tokenizer
from tests import toy

STORED = Path(__file__).parents[2] / "stored/format-1"


def cut(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-100])


def removed(*names):
    return lambda folder: [(folder / name).unlink() for name in names]


def replacing(change):
    def damage(folder):
        weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
        name = max(weights, key=lambda name: weights[name].numel())
        changed = change(name, weights.pop(name))
        save_file(weights | changed, folder / "model.safetensors")

    return damage


def swap_two_words(folder):
    content = json.loads((folder / "tokenizer.json").read_text())
    words = content["model"]["vocab"]
    words["renal"], words["patient"] = words["patient"], words["renal"]
    (folder / "tokenizer.json").write_text(json.dumps(content))


def take_another_runs_config(folder):
    model = AutoModel.from_pretrained(folder)
    other = type(model)(copy.deepcopy(model.config))
    other.config.problem_codes.reverse()
    other.save_pretrained(folder.with_name("other"))
    shutil.copy(folder.with_name("other") / "config.json", folder)


DAMAGES = {
    "cut weights": (cut("model.safetensors"), "damaged or cut off"),
    "no weights": (removed("model.safetensors"), r"model\.safetensors"),
    "a missing weight": (replacing(lambda name, tensor: {}), "is missing"),
    "an extra weight": (replacing(lambda name, tensor: {name: tensor, "more": torch.ones(2)}), "more has no place"),
    "another shape": (replacing(lambda name, tensor: {name: tensor[1:].clone()}), "another shape"),
    "another run's weights": (replacing(lambda name, tensor: {name: -tensor}), "another run's"),
    "NaN": (replacing(lambda name, tensor: {name: tensor / 0 * 0}), "holds NaN"),
    "cut config": (cut("config.json"), "not a valid JSON"),
    "another run's config": (take_another_runs_config, "another run's"),
    "cut tokenizer": (cut("tokenizer.json"), "tokenizer files .* damaged"),
    "half a tokenizer": (removed("tokenizer.json"), "has lost its tokenizer.json"),
    "a tokenizer of the same size": (swap_two_words, "not from the same training run"),
    "a larger tokenizer": (
        lambda folder: word_tokenizer(map(str, range(999))).save_pretrained(folder),
        "not from the same training run",
    ),
}


@pytest.fixture(scope="module")
def folders(toy_model, tmp_path_factory):
    model, tokenizer = load_model(STORED / "pooled-attention")
    model.config.digests["vocabulary"] = vocabulary_digest(tokenizer.backend_tokenizer)
    model.save_pretrained(folder := tmp_path_factory.mktemp("support"))
    return {"dynpl": toy_model, "support": folder}


@pytest.mark.parametrize("family", ["dynpl", "support"])
@pytest.mark.parametrize("name", DAMAGES)
def test_no_route_takes_a_damaged_folder(cli, folders, toy_dataset, tmp_path, family, name):
    folder, (damage, message) = shutil.copytree(folders[family], tmp_path / "model"), DAMAGES[name]
    damage(folder)
    for load in (AutoModel.from_pretrained, hf_dynpl.pipeline):
        with pytest.raises((OSError, ValueError), match=message) as refusal:
            load(folder)
    done = cli("evaluate", folder, "--dataset", toy_dataset)
    assert (done.status, done.out) == (1, "") and str(refusal.value) in done.err


def test_weights_without_a_tokenizer_load_and_score_no_text(cli, toy_model, toy_dataset, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    removed("tokenizer.json", "tokenizer_config.json")(folder)
    assert AutoModel.from_pretrained(folder).config.outcomes == ["died", "returned"]
    assert "tokenizer files in" in cli("predict", folder, toy_dataset).err


@pytest.mark.parametrize("model", ["dynpl", "conv-attn", "pooled-attention"])
def test_a_folder_of_the_first_release_knows_its_weights_too(tmp_path, model):
    folder = shutil.copytree(STORED / model, tmp_path / "model")
    replacing(lambda name, tensor: {name: -tensor})(folder)
    with pytest.raises(OSError, match="another run's"):
        AutoModel.from_pretrained(folder)


def test_a_pipeline_refuses_another_runs_tokenizer_from_elsewhere(toy_model, tmp_path):
    swap_two_words(other := shutil.copytree(toy_model, tmp_path / "other"))
    with pytest.raises(ValueError, match="not from the same training run"):
        hf_dynpl.ProblemListPipeline(AutoModel.from_pretrained(toy_model), AutoTokenizer.from_pretrained(other))


@pytest.mark.parametrize("saved_as", [torch.float32, torch.bfloat16, torch.float16])
def test_a_model_that_a_user_changed_and_saved_loads_in_any_precision(toy_model, tmp_path, saved_as):
    model, tokenizer = load_model(toy_model)
    tokenizer.add_tokens(["zebulon"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.to(saved_as).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        assert load_model(tmp_path, dtype=dtype)[0].config.vocab_size == len(tokenizer)


@pytest.mark.parametrize("model", [["--model=dynpl", "--init-from"], ["--model=pooled-attention", "--encoder=tiny"]])
def test_a_run_that_diverges_stops_and_leaves_no_model(cli, toy_model, toy_dataset, tmp_path, model):
    flags = toy.flags(toy.QUICK | {"learning_rate": 1e30}) + model + [toy_model] * (model[-1] == "--init-from")
    done = cli("train", "--dataset", toy_dataset, "--output-dir", tmp_path, *flags)
    assert done.status == 1 and "not a finite number" in done.err
    assert "no finished model" in cli("predict", tmp_path, toy_dataset).err
