import json
import shutil

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, Trainer, TrainingArguments

import hf_dynpl
from hf_dynpl import DynPLCollator, DynPLConfig, DynPLModel
from hf_dynpl.training.word_tokenizer import word_tokenizer

IDS = torch.tensor([[3, 4, 5, 6, 7], [8, 9, 0, 0, 0]])


def make_model(**settings):
    torch.manual_seed(0)
    config = {"vocab_size": 10, "problem_codes": ["a", "b", "c"], "outcomes": ["x", "y"]}
    return DynPLModel(DynPLConfig(**config | settings)).eval()


@pytest.mark.parametrize("unknown", [torch.nan, -100])
def test_unknown_outcomes_count_in_no_loss(unknown):
    output = make_model()(IDS, labels=torch.tensor([[1, unknown], [unknown, 0.0]]))
    assert output.loss.item() == pytest.approx(
        F.binary_cross_entropy_with_logits(output.logits.diag(), torch.tensor([1.0, 0.0])).item()
    )


def test_no_outcomes_trains_extraction_only():
    model, labels = make_model(outcomes=[]), torch.ones(2, 3)
    output = model(IDS, problem_labels=labels)
    assert output.logits.shape == (2, 0)
    assert output.loss.item() == pytest.approx(F.binary_cross_entropy_with_logits(output.problem_logits, labels).item())


def test_a_batch_with_no_text_or_labels_gives_every_parameter_a_zero_gradient():
    model = make_model(freeze_embeddings=False).train()
    output = model(IDS * 0, labels=torch.full((2, 2), torch.nan), problem_labels=torch.full((2, 3), torch.nan))
    output.loss.backward()
    assert output.loss == 0
    assert all(not parameter.grad.any() for parameter in model.parameters())


def test_max_tokens_keeps_the_end_of_a_note():
    torch.testing.assert_close(
        make_model(max_tokens=2)(IDS).logits, make_model()(torch.tensor([[6, 7], [8, 9]])).logits
    )


def test_calibration_applies_in_eval_mode_and_recentring_changes_nothing():
    model = make_model(embedding_dropout=0, feature_dropout=0, score_dropout=0)
    raw = model(IDS).logits
    model.outcome_layer.recenter(torch.tensor([1.0, -2.0, 3.0]))
    model.outcome_layer.scale.fill_(2)
    model.outcome_layer.shift.fill_(-1)
    torch.testing.assert_close(model(IDS).logits, 2 * raw - 1)
    torch.testing.assert_close(model.train()(IDS).logits, raw)


def test_saving_and_loading_keep_results_and_frozen_word_vectors(tmp_path):
    model = make_model()
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert torch.equal(loaded(IDS).logits, model(IDS).logits)
    assert not loaded.get_input_embeddings().weight.requires_grad


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"problem_codes": []}, "at least one"),
        ({"problem_codes": ["a", "a"]}, "twice"),
        ({"problem_names": ["only"]}, "a name for each"),
        ({"kernel_sizes": [0]}, "kernel_sizes"),
        ({"feature_dropout": 1}, "feature_dropout"),
        ({"format_version": 99}, "Upgrade hf-dynpl"),
    ],
)
def test_bad_configs_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        make_model(**settings)


def test_labels_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        make_model()(IDS, labels=torch.ones(2, 3))


@pytest.mark.parametrize("damage", ["cut off", "missing weight", "other problems", "other tokenizer", "nan"])
def test_a_damaged_folder_never_gives_a_risk(toy_model, tmp_path, damage):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    weights_file = folder / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(weights_file).items()}
    if damage == "cut off":
        weights_file.write_bytes(weights_file.read_bytes()[:-100])
    elif damage == "missing weight":
        save_file({name: tensor for name, tensor in weights.items() if name != "outcome_layer.weight"}, weights_file)
    elif damage == "nan":
        save_file(weights | {"outcome_layer.bias": torch.full((2,), torch.nan)}, weights_file)
    elif damage == "other problems":
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"problem_codes": ["a"], "problem_names": ["a"]}))
    else:
        word_tokenizer(["one", "two"]).save_pretrained(folder)
    with pytest.raises((OSError, ValueError), match=r"damaged|do not match|same training run"):
        hf_dynpl.pipeline(folder)("septic shock")


def test_the_stock_trainer_trains_and_evaluates_a_built_dataset(toy_dataset, toy_model, tmp_path):
    tokenizer, data = AutoTokenizer.from_pretrained(toy_model), hf_dynpl.load_dataset(toy_dataset)
    model = make_model(vocab_size=len(tokenizer), problem_codes=["kidney", "blood"], outcomes=["died", "returned"])
    args = TrainingArguments(tmp_path, max_steps=40, learning_rate=1e-2, remove_unused_columns=False, use_cpu=True)
    collator = DynPLCollator(tokenizer, model.config)
    trainer = Trainer(model, args, collator, train_dataset=data["train"], eval_dataset=data["validation"])
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.7 * before


def test_the_stock_trainer_evaluates_a_classifier_that_is_given_outcomes_only(tmp_path):
    model = hf_dynpl.DynPLForSequenceClassification(make_model().config)
    rows = [{"input_ids": ids, "labels": torch.tensor([1.0, 0.0])} for ids in IDS]
    output = Trainer(model, TrainingArguments(tmp_path, use_cpu=True)).predict(rows)
    assert output.predictions.shape == (2, 2)
    assert output.metrics["test_loss"] > 0


def test_an_empty_note_has_the_average_patients_risk():
    model = make_model()
    model.outcome_layer.recenter(torch.tensor([-4.0, -5.0, -6.0]))
    logits, _ = model(IDS * torch.tensor([[1], [0]]), return_dict=False)
    torch.testing.assert_close(logits[1], model.outcome_layer.bias)


def test_the_vocabulary_can_grow():
    model = make_model()
    before = model(IDS).logits
    model.resize_token_embeddings(12, mean_resizing=False)
    assert model.config.vocab_size == 12
    assert torch.equal(model(IDS).logits, before)


def test_saving_over_another_model_replaces_its_tokenizer(toy_model, tmp_path):
    make_model().save_pretrained(tmp_path)
    word_tokenizer(["one", "two"]).save_pretrained(tmp_path)
    AutoModel.from_pretrained(toy_model).save_pretrained(tmp_path)
    assert (tmp_path / "tokenizer.json").read_bytes() == (toy_model / "tokenizer.json").read_bytes()
