import json
import math
import os
import subprocess
import sys

import datasets
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.pipelines.pt_utils import KeyDataset

import hf_dynpl
from benchmarks.baseline import plain_attention
from hf_dynpl.models import packing
from hf_dynpl.models.span_choice import choose_ngrams
from hf_dynpl.training.run import train
from tests.toy import FILLER, NOTE, PHRASES, QUICK


@pytest.fixture(scope="module")
def pipe(toy_model):
    return hf_dynpl.pipeline(toy_model)


def rounded(result):
    return json.loads(json.dumps(result), parse_float=lambda text: pytest.approx(float(text), abs=1e-4))


def test_the_list_has_the_notes_problems_with_their_phrases(pipe):
    result = pipe(NOTE, top_k=4)
    probabilities = [problem["probability"] for problem in result["problems"]]
    assert len(probabilities) == 4
    assert probabilities == sorted(probabilities, reverse=True)
    assert {problem["code"] for problem in result["problems"][:2]} == {"kidney", "blood"}
    for problem in result["problems"][:2]:
        assert set(problem["evidence"][0]["text"].lower().split()) & set(PHRASES[problem["code"]].split())
    assert result["risks"]["died"] > 0.6 > 0.3 > pipe("patient seen today")["risks"]["died"]
    assert result["truncated"] is False


def test_contributions_add_up_to_the_models_own_risk(pipe):
    result = pipe(NOTE, top_k=None)
    logits = pipe.model(**pipe.tokenizer(NOTE, return_tensors="pt")).logits[0]
    for (outcome, risk), logit in zip(result["risks"].items(), logits.tolist(), strict=True):
        total = result["base_log_odds"][outcome] + sum(p["contribution"][outcome] for p in result["problems"])
        assert total == pytest.approx(math.log(risk / (1 - risk)), abs=1e-9)
        assert total == pytest.approx(logit, abs=1e-5)
        assert max(abs(problem["importance"][outcome]) for problem in result["problems"]) == 1


def test_contributions_are_against_the_average_training_patient(pipe, toy_dataset):
    results = list(pipe(hf_dynpl.load_dataset(toy_dataset)["train"], top_k=None))
    kidney = [p["contribution"]["died"] for result in results for p in result["problems"] if p["code"] == "kidney"]
    assert sum(kidney) / len(kidney) == pytest.approx(0, abs=1e-4)


def test_an_outcomes_list_has_likely_problems_by_contribution(pipe):
    note = "diabetes mellitus, congestive heart failure, septic shock"
    for outcome, first in (("died", "blood"), ("returned", "heart")):
        problems = pipe(note, outcome=outcome)["problems"]
        assert {problem["code"] for problem in problems} == {"sugar", "heart", "blood"}
        assert problems[0]["code"] == first
        assert problems == sorted(problems, key=lambda problem: -problem["contribution"][outcome])


def test_evidence_is_the_baselines_strongest_attention(pipe):
    encoding = pipe.tokenizer(NOTE, return_tensors="pt")
    attention = plain_attention(pipe.model, **encoding)[1][0]
    for problem in pipe(NOTE, evidence_method="attention")["problems"]:
        weight, place = attention[pipe.model.config.problem_codes.index(problem["code"])].max(0)
        assert problem["evidence"][0]["score"] == pytest.approx(weight.item(), abs=1e-5)
        assert problem["evidence"][0]["start"] == encoding.token_to_chars(place % encoding.input_ids.shape[1]).start


def test_evidence_is_by_default_a_share_of_what_raises_the_problems_score(toy_dataset, tmp_path):
    as_in_the_paper = '{"kernel_sizes": [1, 2, 3], "context_heads": 0}'
    pipe = hf_dynpl.pipeline(
        train(dataset=str(toy_dataset), output_dir=str(tmp_path), model_config=as_in_the_paper, **QUICK)
    )
    note = NOTE + " Plan continue monitor."
    model, encoding = pipe.model, pipe.tokenizer(note, return_tensors="pt")
    features, attention = (tensor[0] for tensor in plain_attention(model, **encoding))
    parts = attention * (model.extractor.readouts(features) - model.outcome_layer.center).T
    torch.testing.assert_close(parts.sum(1), model(**encoding).problem_logits[0] - model.outcome_layer.center)
    shares = (parts.relu() / parts.relu().sum(1, keepdim=True)).unflatten(1, (3, -1))
    for problem in pipe(note, top_k=2)["problems"]:
        own, best = shares[model.config.problem_codes.index(problem["code"])], problem["evidence"][0]
        first, last = (encoding.char_to_token(place) for place in (best["start"], best["end"] - 1))
        width, token = divmod(int(own.argmax()), own.shape[1])
        assert first <= token <= last
        joined = own[0, first:token].sum() + own[0, token + width + 1 : last + 1].sum()
        assert best["score"] == pytest.approx((own.max() + joined).item(), abs=1e-5)


def test_a_phrase_that_argues_against_a_problem_is_not_its_evidence(toy_model):
    pipe = hf_dynpl.pipeline(toy_model)
    pipe.model.outcome_layer.center.fill_(1000)
    assert not any(problem["evidence"] for problem in pipe(NOTE)["problems"])
    assert all(problem["evidence"] for problem in pipe(NOTE, evidence_method="attention")["problems"])


def test_neighbours_join_a_span_and_are_not_quoted_again():
    ids, candidates = (5, 1, 2, 3, 4, 9, 1, 7), [(0.4, 2, 1), (0.2, 1, 1), (0.1, 3, 1), (0.05, 7, 1), (0.001, 0, 1)]
    assert choose_ngrams(candidates, ids, 3, join=True) == [(1, 3, pytest.approx(0.7)), (7, 7, 0.05)]
    assert choose_ngrams(candidates, ids, 2, join=False) == [(2, 2, 0.4), (1, 1, 0.2)]


def test_a_stronger_repeat_replaces_a_faint_first_mention():
    assert choose_ngrams([(0.1, 0, 1), (0.5, 2, 1), (0.5001, 4, 1)], (1, 2, 1, 2, 1), 2, join=False) == [(2, 2, 0.5)]


PIECES = ["🙂", "İ", "é", "e\u0301", "ﬁ", "\r\n", "[**2101-3-4**]", "don't", "----", "<pad>", "\ud83d", " ", "12.5"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_offsets_are_exact_after_any_characters(pipe, pieces):
    before = "".join(pieces) + " plan "
    note = before + "PRESSURE   Ulcer today"
    problems = {problem["code"]: problem for problem in pipe(note)["problems"]}
    assert all(e["text"] == note[e["start"] : e["end"]] for p in problems.values() for e in p["evidence"])
    found = problems["skin"]["evidence"][0]["text"].split()
    assert set(found) <= {"plan", "PRESSURE", "Ulcer", "today"}
    assert {"PRESSURE", "Ulcer"} & set(found)


def test_results_do_not_depend_on_batches_or_chunks(pipe, monkeypatch):
    notes = [NOTE, "[**Known lastname 12**] pressure ulcer. " * 40 + NOTE, "bp"]
    alone = [pipe(note) for note in notes]
    monkeypatch.setattr(packing, "CPU_CHUNK_TOKENS", 17)
    monkeypatch.setattr("hf_dynpl.models.pipeline_words.SHARED_TOKENS", 40)
    table = datasets.Dataset.from_dict({"text": notes})
    for inputs in (notes, table, table["text"], KeyDataset(table, "text"), iter(notes)):
        assert list(pipe(inputs, batch_size=2)) == rounded(alone)


def test_the_whole_note_is_read_unless_the_model_cuts_it(toy_model):
    pipe = hf_dynpl.pipeline(toy_model)
    note = "septic shock " + " ".join(FILLER * 3000) + " pressure ulcer"
    whole = pipe(note)
    assert not whole["truncated"]
    assert next(p for p in whole["problems"] if p["code"] == "blood")["evidence"][0]["start"] < 13
    pipe.model.config.max_tokens = 8000
    cut = pipe(note)
    assert cut["truncated"]
    assert all(e["start"] > len(note) / 2 for problem in cut["problems"] for e in problem["evidence"])
    assert next(p for p in cut["problems"] if p["code"] == "skin")["evidence"][0]["end"] > len(note) - 14


@pytest.mark.parametrize("note", ["", " \n", "-----", None, math.nan, ["fine", ""]])
def test_an_empty_note_is_an_error(pipe, note):
    with pytest.raises(ValueError, match="empty"):
        pipe(note)


@pytest.mark.parametrize(
    ("note", "options", "message"),
    [
        (NOTE, {"outcome": "dead"}, "died, returned"),
        (NOTE, {"top_k": -1}, "top_k"),
        (3.5, {}, "must be a string"),
        (NOTE, {"evidence_method": "gradient"}, "attention, contribution"),
    ],
)
def test_bad_calls_say_why(pipe, note, options, message):
    with pytest.raises(ValueError, match=message):
        pipe(note, **options)


def test_a_pandas_row_is_one_note_and_a_column_is_many(pipe):
    frame = pd.DataFrame({"id": ["a", "b"], "text": [NOTE, "bp"]})
    assert pipe(frame.iloc[0]) == rounded(pipe(frame["text"], num_workers=0)[0])


def test_bfloat16_gives_nearly_the_same_risks(pipe, toy_model):
    assert hf_dynpl.pipeline(toy_model, dtype=torch.bfloat16)(NOTE)["risks"] == pytest.approx(
        pipe(NOTE)["risks"], abs=0.02
    )


WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["hf_dynpl", "dataset_builders", "gensim", "duckdb"]))
import transformers
folder, again, note = sys.argv[1:]
model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=True)
tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
model.save_pretrained(again)
tokenizer.save_pretrained(again)
results = [transformers.pipeline(model=path, trust_remote_code=True)(note) for path in (folder, again)]
print(json.dumps([model(**tokenizer(note, return_tensors="pt")).logits.sigmoid()[0].tolist(), *results]))
"""


def test_a_folder_works_without_the_package_and_after_saving_again(pipe, toy_model, tmp_path):
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, toy_model, tmp_path / "again", NOTE]
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stderr
    expected = pipe(NOTE)
    assert json.loads(done.stdout) == rounded([list(expected["risks"].values()), expected, expected])
