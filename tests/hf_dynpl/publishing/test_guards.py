"""Who may see a pushed model, on every route to the Hub."""

import pytest
import torch
from transformers import AutoModel

import hf_dynpl
from tests.stand_in_hub import READ_TOKEN, Repo


@pytest.fixture(params=["command", "model", "pipeline", "model-save", "pipeline-save"])
def push(request, cli, folder, tmp_path):
    def run(repo_id, **options):
        if request.param == "command":
            flags = ["--public"] * (options.get("private") is False)
            flags += ["--data-owner-approved"] * options.get("data_owner_approved", False)
            if (result := cli("push", folder, repo_id, *flags)).status:
                raise ValueError(result.err)
            return
        subject = AutoModel.from_pretrained(folder) if "model" in request.param else hf_dynpl.pipeline(folder)
        if request.param.endswith("save"):
            subject.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id=repo_id, **options)
        else:
            subject.push_to_hub(repo_id, **options)

    return run


def test_every_route_has_every_guard(push, hub, record):
    record(access="credentialed")
    hub.repos["ann/open"] = Repo(private=False)
    with pytest.raises(ValueError, match=r"exists and is public.*--public"):
        push("ann/open")
    with pytest.raises(ValueError, match=r"PhysioNet.*same agreement.*--data-owner-approved"):
        push("ann/new", private=False)
    assert not hub.commits
    assert "ann/new" not in hub.repos

    push("ann/default")
    push("ann/new", private=False, data_owner_approved=True)
    assert hub.commits == ["ann/default", "ann/new"]
    assert hub.repos["ann/default"].private
    assert not hub.repos["ann/new"].private
    assert {"tokenizer.json", "model.safetensors", "README.md"} < hub.repos["ann/default"].files.keys()


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ({"access": "open"}, None),
        ({"access": "synthetic", "parent": {"access": "open"}}, None),
        ({"access": "private"}, "private data"),
        ({"access": None}, "no record"),
        ({"access": "Open"}, "no record"),
        ({"access": "open", "parent": {}}, "no record"),
        ({"access": "open", "parent": {"access": "open", "parent": {"access": "credentialed"}}}, "credentialed"),
    ],
)
def test_only_open_or_synthetic_data_goes_public_unconfirmed(cli, hub, folder, record, entries, reason):
    record(**entries)
    result = cli("push", folder, "ann/model", "--public")
    if reason is None:
        assert result.out.startswith(f"{hub.url}/ann/model/commit/")
        assert not hub.repos["ann/model"].private
    else:
        assert result.status == 1
        assert reason in result.err
        assert not hub.repos


def test_weights_trained_further_no_longer_count_as_open(hub, folder, record, tmp_path):
    record(access="open")
    AutoModel.from_pretrained(folder).save_pretrained(tmp_path / "open")
    AutoModel.from_pretrained(tmp_path / "open", dtype="bfloat16").push_to_hub("ann/cast", private=False)

    model = AutoModel.from_pretrained(tmp_path / "open").train()
    model(input_ids=torch.tensor([[2, 3, 4]]), labels=torch.ones(1, 2)).loss.backward()
    torch.optim.SGD(model.parameters(), lr=1e-2).step()
    model.save_pretrained(tmp_path / "tuned")
    for tuned in (model, AutoModel.from_pretrained(tmp_path / "tuned")):
        with pytest.raises(ValueError, match="weights were changed"):
            tuned.push_to_hub("ann/tuned", private=False)
    assert hub.commits == ["ann/cast"]
    card = (tmp_path / "tuned" / "README.md").read_text()
    assert "No figures are recorded" in card
    assert "AUROC" not in card


@pytest.mark.parametrize("flags", [["--create-pr"], ["--revision", "draft"], ["--data-owner-approved"]])
def test_no_other_flag_opens_a_public_repo(cli, hub, folder, flags):
    hub.repos["ann/open"] = Repo(private=False)
    assert "is public" in cli("push", folder, "open", *flags).err
    assert hub.repos["ann/open"] == Repo(private=False)


def test_a_private_repo_and_its_history_are_never_made_public(cli, hub, folder):
    hub.repos["ann/closed"] = Repo(private=True)
    assert "history" in cli("push", folder, "ann/closed", "--public", "--data-owner-approved").err
    assert hub.repos["ann/closed"] == Repo(private=True)


def test_a_word_is_no_approval(hub, toy_model):
    with pytest.raises(ValueError, match="True or False"):
        AutoModel.from_pretrained(toy_model).push_to_hub("ann/model", private=False, data_owner_approved="no")


def test_mistakes_get_a_cause_and_a_remedy(cli, hub, toy_model, monkeypatch):
    assert "Repo id" in cli("push", toy_model, "a/b/c").err
    assert "404" in cli("push", toy_model, "ann/model", "--revision", "refs/pr/7").err
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    result = cli("push", toy_model, "ann/model")
    assert (result.status, result.out) == (1, "")
    assert "hf auth login" in result.err
    assert READ_TOKEN not in result.err
    assert not hub.commits


def test_a_hub_that_is_down_is_a_short_message(cli, hub, toy_model):
    hub.shutdown()
    hub.server_close()
    assert "could not be reached" in cli("push", toy_model, "ann/model").err
