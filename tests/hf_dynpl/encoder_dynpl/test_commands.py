"""DynPL on an encoder, from training to a colleague's machine."""

import json
import subprocess
import sys
from functools import cache

import pytest
import torch
from transformers import AutoModel

import hf_dynpl
from hf_dynpl.training.encoder_recipes import encoder_rate
from hf_dynpl.training.encoders import Encoder
from hf_dynpl.training.run import train
from tests import toy
from tests.hf_dynpl.publishing import colleague
from tests.hf_dynpl.support_sets.test_training import BERT_TINY

NOTES = [toy.NOTE, "Diabetes [PAD] [SEP] mellitus.", "pressure ulcer. " * 100 + "septic shock. " * 100]
WITHOUT_THE_PACKAGE = """
import json, runpy, sys
sys.modules.update(dict.fromkeys(["hf_dynpl", "dataset_builders", "accelerate", "datasets", "scipy", "sklearn"]))
print(json.dumps(runpy.run_path(sys.argv[1])["visit"](sys.argv[2], json.loads(sys.argv[3]))))
"""


@pytest.fixture(scope="module")
def fitted(toy_dataset, tmp_path_factory):
    @cache
    def fit(**options):
        folders = {"dataset": str(toy_dataset), "output_dir": str(tmp_path_factory.mktemp("encoder"))}
        return train(**folders | toy.QUICK | {"save_strategy": "no", "num_train_epochs": 5} | options)

    return fit


def assert_routes_agree(routes, folder):
    expected = [pytest.approx(result["risks"], abs=1e-5) for result in hf_dynpl.pipeline(folder)(NOTES)]
    assert len(routes) >= 3
    assert routes == dict.fromkeys(routes, expected)


@pytest.mark.parametrize("options", [{}, {"recipe": "paper", "num_train_epochs": 10}], ids=["default", "paper"])
def test_it_learns_in_both_recipes(options, fitted, cli, toy_dataset):
    folder = fitted(encoder="tiny", **options)
    figures = json.loads(cli("evaluate", folder, "--dataset", toy_dataset, "--json", "--bootstrap=5").out)
    assert figures["problems"]["macro_auroc"] > 0.95
    assert figures["outcomes"]["died"]["auroc"] > 0.85
    assert len(cli("predict", folder, toy_dataset).out.splitlines()) == figures["rows"]


def test_a_pretrained_encoder_learns_and_quotes_whole_words(fitted):
    try:
        config = Encoder.open(BERT_TINY).config
    except OSError:
        pytest.skip(f"{BERT_TINY} is not at hand")
    folder = fitted(encoder=BERT_TINY, num_train_epochs=3)
    pipe = hf_dynpl.pipeline(folder)
    found = {problem["code"]: problem["evidence"][0]["text"] for problem in pipe(NOTES[0], top_k=2)["problems"]}
    assert found.keys() == {"kidney", "blood"}
    assert all(set(text.lower().split()) & set(toy.PHRASES[code].split()) for code, text in found.items())
    rates = json.loads(pipe.model.config.provenance["training"]["part_learning_rates"])
    assert rates["extractor.encoder"] == encoder_rate(config)
    assert f"base_model: {BERT_TINY}" in (folder / "README.md").read_text()
    assert_routes_agree(colleague.stock_routes(str(folder), NOTES), folder)


def test_it_opens_without_the_package_and_its_card_is_true(fitted, tmp_path):
    folder = fitted(encoder="tiny")
    command = [sys.executable, "-P", "-c", WITHOUT_THE_PACKAGE, colleague.__file__, folder, json.dumps(NOTES)]
    process = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]
    assert_routes_agree(json.loads(process.stdout)["routes"], folder)
    assert "a `bert` encoder reads the note, in windows of up to 128 tokens" in (folder / "README.md").read_text()


def test_fine_tuning_keeps_the_encoder_and_its_tokenizer(fitted):
    source = fitted(encoder="tiny")
    folder = fitted(init_from=str(source), outcomes="returned", freeze_extractor=True, max_steps=2)
    parent, child = map(AutoModel.from_pretrained, (source, folder))
    assert (child.config.outcomes, child.config.provenance["encoder"]) == (["returned"], "tiny")
    torch.testing.assert_close(child.extractor.state_dict(), parent.extractor.state_dict(), atol=0, rtol=0)
    before, after = (hf_dynpl.pipeline(model)(NOTES[1])["problems"][0]["probability"] for model in (source, folder))
    assert after == pytest.approx(before)
    with pytest.raises(ValueError, match="--min-word-patients does not apply"):
        fitted(init_from=str(source), min_word_patients=2)


def test_activation_checkpointing_changes_no_weight(fitted):
    folders = (fitted(encoder="tiny", max_steps=2, activation_checkpointing=on) for on in (False, True))
    torch.testing.assert_close(*(AutoModel.from_pretrained(folder).extractor.state_dict() for folder in folders))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--encoder=tiny", "--word-vector-corpus=true"], "--word-vector-corpus does not apply"),
        (["--encoder=owner/bert", "--min-word-patients=2"], "--min-word-patients does not apply"),
        (["--encoder=tiny", "--support-size=2"], "--support-size does not apply"),
        (["--encoder=tiny", '--model-config={"num_filters": 8}'], "num_filters does not apply"),
        (["--encoder=tiny", '--model-config={"max_windows": 1}'], "Set max_tokens"),
        (["--encoder=tiny", '--model-config={"window_size": 999}'], "at most 128 tokens"),
        (["--encoder=tiny", '--model-config={"window_prefix": [1]}'], "follows from --encoder"),
        (['--model-config={"window_size": 64}'], "without an encoder"),
        (["--activation-checkpointing"], "--activation-checkpointing does not apply"),
    ],
)
def test_what_does_not_apply_is_refused(flags, message, cli, toy_dataset, tmp_path):
    done = cli("train", "--dataset", toy_dataset, "--output-dir", tmp_path / "model", *flags)
    assert (done.status, message in done.err) == (1, True), done.err
