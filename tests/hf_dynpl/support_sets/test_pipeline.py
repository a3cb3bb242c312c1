import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from hf_dynpl import DiagnosisPipeline, SupportSetCollator, SupportSetConfig
from hf_dynpl.models.code_lookup import CodeLookup
from hf_dynpl.training.encoders import tiny_tokenizer
from tests.hf_dynpl.support_sets.small import CODES, EXTRAS, NOTE, make_model


def random_pipe(*arguments, **settings):
    tokenizer = tiny_tokenizer(NOTE.lower().rstrip(".").split())
    return DiagnosisPipeline(model=make_model(*arguments, **settings), tokenizer=tokenizer)


def by_code(differential):
    return {entry["code"]: entry["probability"] for entry in differential}


def test_the_note_the_support_and_the_ruled_out_codes_all_count(twins_pipe):
    first = twins_pipe(NOTE, top_k=2)
    assert [list(entry) for entry in first] == [["code", "name", "probability"]] * 2
    assert first[0]["code"] == "Kidney"
    before = by_code(twins_pipe(NOTE))
    confirmed, excluded = (by_code(twins_pipe({"text": NOTE, given: ["Gout"]})) for given in ("support", "ruled_out"))
    assert list(before.values()) == sorted(before.values(), reverse=True)
    assert confirmed.keys() == excluded.keys() == before.keys() - {"Gout"}
    assert excluded["High urate"] + 0.05 < before["High urate"] < confirmed["High urate"] - 0.2


@pytest.mark.parametrize("architecture", ["pooled-attention", "full-text-attention", "dual-stack", "set-only"])
def test_order_repeats_and_encoding_once_change_nothing(architecture):
    pipe = random_pipe(architecture, **EXTRAS)
    expected = pipe({"text": NOTE * 9, "support": ["c1", "c4", "c7"], "ruled_out": ["c0", "c2"]})
    assert pipe({"text": NOTE * 9, "support": ["c7", "C1", "c4", "c7"], "ruled_out": ["c2", "c0", "c2"]}) == expected
    assert pipe.what_if(pipe.encode(NOTE * 9), {"c4", "c7", "c1"}, ["c0", "c2"]) == expected


@pytest.mark.parametrize("extras", [{}, EXTRAS], ids=["paper", "default"])
def test_check_next_ranks_the_likeliest_by_how_far_they_move_the_rest(extras):
    pipe = random_pipe("full-text-attention", **extras)
    note = pipe.encode(NOTE)
    pipe.model.encoder = None  # A question must not need it.
    now = by_code(pipe.what_if(note, ["c1"], ["c2"], top_k=None))
    checks = pipe.check_next(note, ["c1"], ["c2"], top_k=None, candidates=4)
    assert {check["code"] for check in checks} == set(list(now)[:4])
    assert checks == sorted(checks, key=lambda check: -check["expected_shift"])
    for check in checks:
        code = check["code"]
        answers = (pipe.what_if(note, *given, top_k=None) for given in ((["c1", code], "c2"), ("c1", ["c2", code])))
        yes, no = (sum(abs(after - now[other]) for other, after in by_code(answer).items()) for answer in answers)
        assert (check["shift_if_confirmed"], check["shift_if_ruled_out"]) == pytest.approx((yes, no), abs=1e-4)
        assert check["expected_shift"] == pytest.approx(now[code] * yes + (1 - now[code]) * no, abs=1e-4)
    assert pipe.check_next(note, CODES) == []


def test_check_next_prefers_a_code_that_tells_of_another(twins_pipe):
    assert twins_pipe.check_next(twins_pipe.encode(NOTE), top_k=1)[0]["code"] not in ("Kidney", "Heart", "Lung")


def test_threads_each_get_their_own_answer(twins_pipe):
    def visit(number):
        note = twins_pipe.encode(NOTE + " pneumonia" * number)
        return twins_pipe.what_if(note, ["Gout"] * (number % 2)), twins_pipe.check_next(note)

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(visit, range(40))) == [visit(number) for number in range(40)]


def test_readmission_keeps_prior_codes_listed():
    pipe = random_pipe(task="readmission", **EXTRAS)
    result = pipe({"text": NOTE, "support": ["c1", "c2"], "ruled_out": ["c2"]}, top_k=None)
    assert by_code(result).keys() == set(CODES) - {"c2"}
    assert (
        pipe({"text": NOTE, "prior_codes": ["c1", "unlisted"]}) == pipe({"text": NOTE, "support": "c1"}) != pipe(NOTE)
    )
    with pytest.raises(ValueError, match="no check would move its list"):
        pipe.check_next(pipe.encode(NOTE))


def test_a_model_that_cuts_notes_says_so():
    assert [result.truncated for result in random_pipe(max_windows=1)([NOTE, NOTE * 3])] == [False, True]


def test_a_bad_row_is_named_and_does_not_stop_a_stream(twins_pipe):
    rows = [" ", {"text": NOTE, "support": "Gout", "ruled_out": "gout"}, {"text": NOTE, "support": [4]}, NOTE]
    empty, contradictory, number, good = twins_pipe.stream(rows)
    assert "empty" in str(empty)
    assert "both in support and ruled out" in str(contradictory)
    assert "must be a string" in str(number)
    assert by_code(good) == pytest.approx(by_code(twins_pipe(NOTE)), abs=1e-5)
    with pytest.raises(ValueError, match=r"no code 'Kidny'\. Closest: Kidney"):
        twins_pipe({"text": NOTE, "support": ["Kidny"]})
    assert len(random_pipe("set-only")({"text": "", "support": ["c1"]})) == 10


def test_a_code_is_found_by_label_icd_code_or_name():
    lookup = CodeLookup(
        SupportSetConfig(
            problem_codes=["ccs:108", "ccs:2", "ccs:94", "icd9pr:389"],
            problem_names=["Heart failure", "Septicemia", "Other", "Other"],
            code_map={"ccs:108": "icd9dx:4280 icd10dx:I509", "ccs:2": "icd9dx:0389", "ccs:94": "icd9dx:389"},
        )
    )
    for written in ("ccs:108", "icd9dx:428.0", "icd9dx:4280", "428.0", "icd10dx:i50.9", " heart  FAILURE"):
        assert lookup.find([written]) == [0]
    assert [lookup.find(written) for written in ("038.9", "38.9", "icd9dx:389")] == [[1], [3], [2]]
    for ambiguous in ("389", "Other"):
        with pytest.raises(ValueError, match="can mean"):
            lookup.find(ambiguous)
    for unknown in ("icd9dx:42.80", "icd9dx:428.1", "heart"):
        with pytest.raises(ValueError, match=r"Closest: .*ccs:108 \(Heart failure\)"):
            lookup.find(unknown)


def test_a_name_that_holds_a_semicolon_survives_splitting():
    names = ["Heart failure; nonhypertensive", "Heart failure", "Gout", "Gout; Heart failure"]
    lookup = CodeLookup(SupportSetConfig(problem_codes=CODES[:4], problem_names=names))
    assert lookup.find(["c2", "Heart failure", "nonhypertensive"]) == [0, 2]
    assert lookup.find("c2;Heart failure; nonhypertensive;") == [0, 2]
    assert lookup.find(["Gout", "Heart failure"]) == [1, 2]
    assert lookup.find("Gout; Heart failure") == [3]
    with pytest.raises(ValueError, match="no code 'Gaut'"):
        lookup.find("c1;Gaut")


@pytest.mark.parametrize("empty", [None, float("nan"), pd.NA, "", [""], np.array([])], ids=repr)
def test_a_pandas_row_may_have_empty_cells_and_joined_codes(empty):
    pipe = random_pipe(**EXTRAS)
    row = pd.Series({"text": NOTE, "support": "c1; c2", "ruled_out": empty})
    assert pipe(row) == pipe({"text": NOTE, "support": ["c1", "c2"]})


@pytest.mark.parametrize("key", ["ruled-out", "ruledOut", "Support", "support_set"])
def test_a_misspelt_key_is_not_ignored(key):
    pipe = random_pipe()
    assert pipe({"text": NOTE, "social_support": "none", 0: 1}) == pipe(NOTE)
    with pytest.raises(ValueError, match="Name it 'support' or 'ruled_out'"):
        pipe({"text": NOTE, key: ["c1"]})


def test_a_note_in_the_place_of_a_code_is_not_quoted():
    with pytest.raises(ValueError, match="no code like this text") as caught:
        random_pipe()({"text": NOTE, "support": f"{NOTE}; " * 3})
    assert "renal" not in str(caught.value)


def test_prior_codes_count_as_all_their_labels_as_in_training():
    pipe = random_pipe(task="readmission", code_map={"c0": "c1 c2"}, **EXTRAS)
    expected = pipe({"text": NOTE, "support": ["c0", "c1"]})
    assert pipe({"text": NOTE, "prior_codes": ["c1"]}) == expected
    assert pipe({"text": NOTE, "prior_codes": ["c1"], "support": None}) == expected


def test_every_route_agrees_where_a_config_names_no_special_tokens():
    pipe = random_pipe(window_prefix=[], window_suffix=[])
    direct = pipe.model(**pipe.tokenizer(NOTE, return_tensors="pt")).logits
    batch = SupportSetCollator(pipe.tokenizer, pipe.model.config)([{"text": NOTE, "codes": []}])
    torch.testing.assert_close(pipe.model(**batch).logits, direct)
    expected = dict(zip(CODES, direct[0].sigmoid().tolist(), strict=True))
    assert by_code(pipe(NOTE, top_k=None)) == pytest.approx(expected, abs=1e-5)


def test_the_stock_classification_pipeline_gives_the_same_probabilities(twins_pipe, twins_model):
    stock = transformers.pipeline("text-classification", model=str(twins_model), top_k=None, trust_remote_code=False)
    texts = [NOTE, NOTE * 40 + " [SEP] [PAD] pneumonia"]
    for theirs, ours in zip(stock(texts, batch_size=2), twins_pipe(texts), strict=True):
        assert {entry["label"]: entry["score"] for entry in theirs} == pytest.approx(by_code(ours), abs=1e-5)


WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["hf_dynpl", "dataset_builders"]))
import transformers
folder, note = sys.argv[1:]
pipe = transformers.pipeline(model=folder, trust_remote_code=True)
stock = transformers.pipeline("text-classification", model=folder, trust_remote_code=True)
print(json.dumps([pipe({"text": note, "support": ["Gout"]}), pipe.check_next(pipe.encode(note)), stock(note)]))
"""


def test_a_folder_works_without_the_package(twins_pipe, twins_model, tmp_path):
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, twins_model, NOTE]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stderr
    differential, checks, (best,) = json.loads(done.stdout)
    assert by_code(differential) == pytest.approx(by_code(twins_pipe({"text": NOTE, "support": ["Gout"]})))
    assert by_code(checks) == pytest.approx(by_code(twins_pipe.check_next(twins_pipe.encode(NOTE))))
    assert best["score"] == pytest.approx(twins_pipe(NOTE)[0]["probability"])
