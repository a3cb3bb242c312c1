"""What goes up, and what never does."""

import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, snapshot_download
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel, BertTokenizer

import hf_dynpl
from hf_dynpl.training.word_tokenizer import word_tokenizer
from tests import toy
from tests.stand_in_hub import TOKEN

SECRET = "Zebulon Quartermaine, MRN 8675309"
DATA_FILES = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md"}
DECOYS = [
    *("notes.txt", "predictions.jsonl", "ids.csv", "train.log", "training_args.bin", "token", ".env", "notes.md"),
    *("patients.json", "vocab.txt", "modeling_notes.py", "embeddings.safetensors", "model-00001-of-00002.safetensors"),
    *("checkpoint-5/config.json", ".unfinished/train.tokens", "runs/events.out.tfevents", "cache/data.arrow"),
]


def test_decoys_never_arrive_and_the_download_predicts_the_same(cli, hub, folder, edit_json):
    for name in DECOYS:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"{SECRET} {TOKEN}")
    # And inside the files whose names are allowed.
    with (folder / "modeling_dynpl.py").open("a") as code:
        code.write(f"# {SECRET}\n")
    (folder / "ops.py").unlink()
    (folder / "ops.py").symlink_to(folder / "notes.txt")
    edit_json(folder / "config.json", example=SECRET, token=TOKEN)
    edit_json(folder / "tokenizer_config.json", example=SECRET, token=TOKEN)
    edit_json(folder / "tokenizer_config.json", examples=[SECRET])
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt", "example": SECRET})
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    assert cli("push", folder, "ann/model").status == 0
    assert hub.saw("problem_codes")
    assert not any(map(hub.saw, (SECRET, TOKEN, str(folder.parent))))
    files = hub.repos["ann/model"].files
    assert {name for name in files if not name.endswith(".py")} == DATA_FILES | {".gitattributes"}
    for name in files.keys() - DATA_FILES - {".gitattributes"}:
        assert files[name] == (Path(hf_dynpl.models.__file__).parent / name).read_bytes()
    assert before == {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    assert hf_dynpl.pipeline("ann/model")(toy.NOTE) == hf_dynpl.pipeline(folder)(toy.NOTE)


@pytest.mark.parametrize("name", sorted(DATA_FILES))
def test_a_link_to_notes_under_an_allowed_name_never_arrives(cli, hub, folder, tmp_path, name):
    (tmp_path / "notes.txt").write_text(SECRET)
    (folder / name).unlink()
    (folder / name).symlink_to(tmp_path / "notes.txt")
    result = cli("push", folder, "ann/model")
    assert result.status == (name != "README.md")
    assert not hub.saw(SECRET)
    assert SECRET not in result.err


def test_a_downloaded_folder_of_links_can_be_pushed(cli, hub, toy_model):
    cli("push", toy_model, "ann/first")
    assert cli("push", snapshot_download("ann/first"), "ann/second").status == 0
    AutoModel.from_pretrained("ann/second").push_to_hub("ann/third")
    first, third = (hub.repos[name].files for name in ("ann/first", "ann/third"))
    assert {name for name in first if first[name] != third[name]} == {"README.md"}


def test_no_path_or_token_leaves_through_a_config(hub, trained, tmp_path):
    place = str(tmp_path / "dr-smith" / "encoder")
    model = AutoModel.from_pretrained(trained("pooled-attention"), token=TOKEN, cache_dir=place)
    model.config.encoder_config.name_or_path = "dr-smith/encoder"
    model.config.encoder_config.token = TOKEN
    model.config.provenance |= {"encoder": place, "parent": {"access": "open", "model": place}}
    tokenizer = AutoTokenizer.from_pretrained(trained("pooled-attention"), token=TOKEN, cache_dir=place)
    model.push_to_hub("ann/model", tokenizer=tokenizer, token=TOKEN)
    assert hub.commits
    assert not any(map(hub.saw, ("dr-smith", TOKEN, str(tmp_path.parent))))


def test_a_local_encoder_keeps_its_tokenizer_and_loses_its_path(cli, hub, toy_dataset, tmp_path):
    encoder, output = tmp_path / "dr-smith" / "bert", tmp_path / "run"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Acute", "acute", "renal", "fail", "##ure"]
    BertTokenizer({word: index for index, word in enumerate(words)}, do_lower_case=False).save_pretrained(encoder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(encoder)
    options = toy.QUICK | {"model": "text-only", "encoder": encoder, "dataset": toy_dataset, "max_steps": 2}
    assert cli("train", *toy.flags(options), "--output-dir", output, "--push-to-hub").status == 0
    assert not hub.saw("dr-smith")
    pipe = hf_dynpl.pipeline("ann/run")
    assert pipe.tokenizer.tokenize("Acute failure") == ["Acute", "fail", "##ure"]
    assert pipe(toy.NOTE) == hf_dynpl.pipeline(output)(toy.NOTE)


def test_a_token_in_a_file_that_must_go_up_stops_the_push(cli, hub, folder):
    card = folder / "README.md"
    card.write_text(card.read_text().replace("## Usage", f"## Usage\n\nLog in with hf_{'x' * 34}."))
    assert "README.md holds an access token" in cli("push", folder, "ann/model").err
    assert not hub.repos


def test_the_tokenizer_is_the_one_that_the_model_was_loaded_with(hub, folder, toy_model):
    model = AutoModel.from_pretrained(folder)
    shutil.rmtree(folder)
    model.push_to_hub("ann/model", max_shard_size="20KB", tags=["icu"])
    files = hub.repos["ann/model"].files
    assert "model.safetensors.index.json" in files
    assert "icu" in ModelCard(files["README.md"].decode()).data.tags
    assert hf_dynpl.pipeline("ann/model")(toy.NOTE) == hf_dynpl.pipeline(toy_model)(toy.NOTE)


def test_a_model_that_nobody_could_use_is_refused(hub):
    config = hf_dynpl.DynPLConfig(vocab_size=4, problem_codes=["a"])
    model, tokenizer = hf_dynpl.DynPLModel(config), word_tokenizer(["one", "two"])
    with pytest.raises(ValueError, match="tokenizer=tokenizer"):
        model.push_to_hub("ann/model")
    with pytest.raises(ValueError, match="not from the same training run"):
        model.push_to_hub("ann/model", tokenizer=word_tokenizer(["one"]))
    with pytest.raises(ValueError, match="subclass"):
        type("Mine", (hf_dynpl.DynPLModel,), {})(config).push_to_hub("ann/model", tokenizer=tokenizer)
    assert not hub.repos
    model.push_to_hub("ann/model", tokenizer=tokenizer)
    assert hf_dynpl.pipeline("ann/model")("one two")["problems"][0]["code"] == "a"


def test_the_replaced_model_goes_and_the_owners_files_stay(cli, hub, toy_model, trained):
    cli("push", trained("pooled-attention"), "ann/clean")
    cli("push", toy_model, "ann/model")
    stale = dict.fromkeys(["pytorch_model.bin", "special_tokens_map.json", "adapter_config.json"], b"{}")
    own = {"LICENSE": b"terms", "handler.py": b"pass"}
    hub.repos["ann/model"].files.update(stale | own)
    result = cli("push", trained("pooled-attention"), "ann/model")
    assert hub.repos["ann/model"].files.keys() == hub.repos["ann/clean"].files.keys() | own.keys()
    assert "LICENSE, handler.py" in result.err


def test_a_branch_or_a_pull_request_leaves_main_alone(cli, hub, toy_model, trained):
    cli("push", toy_model, "ann/model")
    main = dict(hub.repos["ann/model"].files)
    other = trained("pooled-attention")
    assert cli("push", other, "ann/model", "--create-pr").out == f"{hub.url}/ann/model/discussions/1\n"
    cli("push", other, "ann/model", "--revision", "draft")
    assert hub.repos["ann/model"].files == main
    for revision in ("draft", "refs/pr/1"):
        assert json.loads(hub.repos["ann/model"].at(revision)["config.json"])["model_type"] == "support_set"
        assert hf_dynpl.pipeline("ann/model", revision=revision)(toy.NOTE) == hf_dynpl.pipeline(other)(toy.NOTE)
