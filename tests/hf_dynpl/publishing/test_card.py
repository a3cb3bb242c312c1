import json
import re
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from transformers import AutoModel

import hf_dynpl
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.models.card import make_card
from tests import toy


def card_for(toy_model, **entries):
    config = hf_dynpl.DynPLConfig.from_pretrained(toy_model)
    provenance = {key: value for key, value in config.provenance.items() if key != "data_access"}
    return make_card(config, provenance | entries, "problem-list")


def test_a_run_writes_its_own_figures_and_names_their_split(toy_model, toy_dataset):
    card, pipe = ModelCard.load(toy_model / "README.md"), hf_dynpl.pipeline(toy_model)
    measured = evaluate_model(pipe.model, pipe.tokenizer, toy_dataset, "validation")
    figures = {result.metric_name: result.metric_value for result in card.data.eval_results}
    expected = {f"Validation AUROC: {name}": values["auroc"] for name, values in measured["outcomes"].items()}
    expected["Validation micro AUROC: problems"] = measured["problems"]["micro_auroc"]
    expected["Validation macro AUPRC: problems"] = measured["problems"]["macro_auprc"]
    assert figures == pytest.approx(expected, abs=1e-4)
    assert {result.dataset_split for result in card.data.eval_results} == {"validation"}
    assert f"| `died` | AUROC | validation | {measured['outcomes']['died']['auroc']:.3f} |" in card.text
    for words in (f"validation {measured['rows']}", "| no text | 0 | 500 |", "| `learning_rate` | `0.01` |"):
        assert words in card.text
    assert "not a medical device" in card.text
    assert "Lovelace" in card.text
    assert "synthetic" not in str(card).lower()


def test_a_diagnosis_model_has_its_own_figures_and_citation(trained):
    card = ModelCard.load(trained("pooled-attention") / "README.md")
    figures = json.loads((trained("pooled-attention") / "config.json").read_bytes())["provenance"]["validation"]
    assert {result.metric_value for result in card.data.eval_results} >= {round(figures["map"], 4)}
    assert "Grundmann" in card.text
    assert "Lovelace" not in card.text


@pytest.mark.parametrize(
    "entries",
    [{"access": "synthetic"}, {"access": "private", "data_access": "synthetic", "parent": {"access": "private"}}],
)
def test_generated_notes_never_pass_for_mimic(toy_model, entries):
    card = card_for(toy_model, source="mimic3", **entries)
    assert "**Trained on synthetic data.**" in card.text.strip().split("\n\n")[1]
    assert {result.dataset_type for result in card.data.eval_results} == {"synthetic"}
    assert "mimic" not in str(card).lower()


def test_an_inherited_access_does_not_say_that_the_notes_were_real(toy_model):
    card = card_for(toy_model, source="mimic3", access="credentialed", parent={"access": "credentialed"})
    assert {result.dataset_name for result in card.data.eval_results} == {"data in the layout of MIMIC-III"}
    real = card_for(toy_model, source="mimic3", access="credentialed").text
    assert "Trained on MIMIC-III." in real
    assert "same agreement as MIMIC" in real


@pytest.mark.parametrize(
    "name", ["<img src=x> [a](b) **c** | d", 'it\'s "x" \\ {{ y }}', "a\n```\n# b\n---\nc: d", "`é`", "problems_micro"]
)
def test_a_users_names_stay_text(name):
    def structure(label):
        provenance = {"validation": {f"{label}_auroc": 0.5}}
        configs = {
            "problem-list": hf_dynpl.DynPLConfig(problem_codes=[label], outcomes=[label]),
            "diagnosis-prediction": hf_dynpl.SupportSetConfig(problem_codes=[label], architecture="set-only"),
        }
        cards = [ModelCard(str(make_card(config, provenance, task))) for task, config in configs.items()]
        assert cards[0].data.eval_results[0].metric_name == f"Validation AUROC: {' '.join(label.split())}"
        html = MarkdownIt().enable("table").render("\n".join(card.text for card in cards))
        return re.findall(r"<(\w+)", html), cards[1].text

    tags, text = structure(name)
    assert tags == structure("died")[0]
    call = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1].splitlines()[-1]
    assert eval(call, {"pipe": lambda row, top_k: row["support"], "print": list}) == [name]


def test_an_edited_card_is_kept_and_goes_up(cli, hub, folder, tmp_path):
    file = folder / "README.md"
    edited = file.read_text().replace("library_name:", "license: mit\nlibrary_name:") + "\nAsk the ICU team.\n"
    file.write_text(edited, newline="\r\n")
    model = AutoModel.from_pretrained(folder)
    for place in (folder, tmp_path / "copy"):
        model.save_pretrained(place)
        assert (place / "README.md").read_text() == edited
    cli("push", tmp_path / "copy", "model")
    assert hub.repos["ann/model"].files["README.md"].decode() == edited.replace("= '.'", "= 'ann/model'")


def test_a_card_about_another_model_is_kept_but_stays_behind(cli, hub, folder, trained):
    text = (trained("pooled-attention") / "README.md").read_text() + "\nMy remark.\n"
    (folder / "README.md").write_text(text)
    AutoModel.from_pretrained(folder).save_pretrained(folder)
    assert (folder / "README.md").read_text() == text
    assert "--card" in cli("push", folder, "ann/model").err
    assert not hub.saw("My remark.")
    cli("push", folder, "ann/model", "--card", folder / "README.md")
    assert hub.repos["ann/model"].files["README.md"].decode() == text


def test_an_unedited_card_follows_the_model(folder, trained):
    AutoModel.from_pretrained(trained("pooled-attention")).save_pretrained(folder)
    assert (folder / "README.md").read_text() == (trained("pooled-attention") / "README.md").read_text()


def test_broken_metadata_is_refused_before_a_repo_is_made(cli, hub, toy_model, tmp_path):
    (tmp_path / "card.md").write_text("---\ntags: [a\n---\n")
    assert "not valid" in cli("push", toy_model, "ann/model", "--card", tmp_path / "card.md").err
    assert not hub.repos


@pytest.mark.parametrize("name", ["dynpl", "support-sets"])
def test_each_family_has_a_card(name):
    card = ModelCard.load(Path(__file__).parents[3] / "model_cards" / f"{name}.md")
    assert card.data.library_name == "transformers"
    assert "not a medical device" in card.text
    assert not card.data.eval_results  # The Hub would show the papers' figures as this software's.


def test_fine_tuning_on_generated_notes_says_so_and_stays_guarded(
    cli, hub, toy_model, toy_dataset, tmp_path, edit_json
):
    dataset = shutil.copytree(toy_dataset, tmp_path / "generated")
    edit_json(dataset / "manifest.json", access="synthetic", source="mimic3")
    options = toy.QUICK | {"dataset": dataset, "init_from": toy_model, "num_train_epochs": 1}
    assert cli("train", *toy.flags(options), "--output-dir", tmp_path / "tuned").status == 0
    card = (tmp_path / "tuned" / "README.md").read_text()
    assert "**Trained on synthetic data.**" in card
    assert "started from a model that was trained on a user's own table" in card
    assert "private data" in cli("push", tmp_path / "tuned", "ann/model", "--public").err
