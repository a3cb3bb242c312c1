"""The measures of evidence, on cases worked out by hand and on a model that has met denials."""

import csv
import random

import numpy as np
import pytest

import hf_dynpl
from benchmarks import evidence as benchmark
from dataset_builders import CodiEspBuilder, MimicBuilder, TableBuilder
from dataset_builders.synth import GroundTruth, synthesize
from hf_dynpl.evaluation.evidence import Annotation, likely_problems, mention_errors, span_agreement
from hf_dynpl.evaluation.evidence_edits import _moved_at_random, deletion_effect, wording_errors
from hf_dynpl.evaluation.evidence_sources import codiesp_annotations, synthetic_annotations
from hf_dynpl.training.run import train
from tests import toy

CONFIG = hf_dynpl.DynPLConfig(problem_codes=["a", "b", "c"], code_map={"a": "a1 a2"})


def listed(**spans):
    return [{"code": code, "evidence": [{"start": s, "end": e} for s, e in found]} for code, found in spans.items()]


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


def test_agreement_counts_listed_problems_that_have_a_supporting_annotation():
    lists = [listed(a=[(0, 5), (40, 45)], b=[(10, 20)], c=[(0, 5)]), listed(b=[])]
    marks = [
        [Annotation(0, 10, "a1"), Annotation(0, 10, "a2"), Annotation(20, 30, "b"), Annotation(0, 5, "c", "negated")],
        [Annotation(0, 4, "b", "indirect"), Annotation(5, 9, "a")],
    ]
    expected = {"first_hit": 1 / 3, "first_overlap": 0.5 / 3, "precision": 1 / 3, "recall": 1 / 3}
    assert values(span_agreement(CONFIG, lists, marks)) == pytest.approx(expected)


def test_a_denial_counts_against_a_list_only_where_nothing_supports_the_problem():
    lists = [listed(a=[(0, 5)], b=[(10, 15)]), []]
    marks = [
        [Annotation(0, 5, "a", "negated"), Annotation(10, 15, "b", "family"), Annotation(20, 25, "b")],
        [Annotation(0, 5, "a", "negated"), Annotation(6, 9, "c", "family")],
    ]
    listings = {"negated_listed": 0.5, "family_listed": 0, "supported_listed": 1, "unmentioned_listed": 0}
    assert values(mention_errors(CONFIG, lists, marks)) == listings | {"negated_quoted": 0.5, "family_quoted": 0.5}


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([], "each of 1 notes"),
        ([[Annotation(0, 1, "z")]], "code of this model"),
        ([[Annotation(0, 1, "a", "?")]], "kind"),
    ],
)
def test_annotations_that_do_not_fit_are_refused(marks, message):
    with pytest.raises(ValueError, match=message):
        span_agreement(CONFIG, [[]], marks)


def test_random_spans_delete_as_many_tokens_anywhere():
    mask, rng = np.array([1, 1, 0, 0, 0, 1, 0, 0], bool), np.random.default_rng(0)
    moved = np.array([_moved_at_random(mask, rng) for _ in range(100)])
    assert (moved.sum(axis=1) == 3).all()
    assert (moved[:, 1:] & moved[:, :-1]).any(axis=1).all()
    assert moved.any(axis=0).all()


@pytest.fixture(scope="module")
def denials(tmp_path_factory):
    """A dataset in which absent problems are often named, after "no" or "mother had", and a model of it."""
    folder, rng = tmp_path_factory.mktemp("denials"), random.Random(0)
    with (folder / "notes.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text", "codes"])
        for row in range(500):
            forms = {code: rng.choice(["{}", "{}", "no {}", "mother had {}", "bp", "seen"]) for code in toy.PHRASES}
            parts = [form.format(toy.PHRASES[code]) for code, form in forms.items()] + rng.choices(toy.FILLER, k=8)
            rng.shuffle(parts)
            writer.writerow([row, ". ".join(parts), ";".join(code for code, form in forms.items() if form == "{}")])
    TableBuilder.build(folder / "dataset", path=folder / "notes.csv")
    return folder / "dataset", train(dataset=str(folder / "dataset"), output_dir=str(folder / "model"), **toy.QUICK)


def test_the_default_recipe_carries_denials_over_to_other_wordings(denials):
    wordings = {
        "negated": ["Denies bp, plan, monitor or {}.", "{} was ruled out."],
        "family": ["Aunt with stable bp and {}."],
        "affirmed": ["No bp. {}."],
    }
    found = wording_errors(hf_dynpl.pipeline(denials[1]), ["patient seen today"] * 20, toy.PHRASES, wordings, "{}.")
    assert values(found) == {"negated": 0, "family": 0, "affirmed": 1}


def test_the_model_and_the_pipeline_mark_the_same_words(denials):
    pipe, notes = hf_dynpl.pipeline(denials[1]), ["seen. no", "pressure ulcer. no septic shock"]
    logits = pipe.model(**pipe.tokenizer(notes, padding=True, return_tensors="pt")).problem_logits
    [problem] = likely_problems(pipe, notes)[1]
    assert problem["code"] == "skin"
    assert problem["probability"] == pytest.approx(logits[1].sigmoid().max().item(), abs=1e-5)


def test_deleting_evidence_with_its_repeats_undoes_a_problem(denials):
    pipe, notes = hf_dynpl.pipeline(denials[1]), ["patient seen today. septic shock. stable. plan. bp. " * 3] * 8
    found = values(deletion_effect(pipe, notes, likely_problems(pipe, notes)))
    assert found["evidence_fall"] > 0.5 > 0.1 > found["random_fall"]
    assert found["excess_fall"] == pytest.approx(found["evidence_fall"] - found["random_fall"])


def test_the_benchmark_compares_all_methods(denials, capsys):
    benchmark.main([str(denials[1]), "--dataset", str(denials[0]), "--notes", "6"])
    [row] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| evidence_fall")]
    assert [float(cell.split()[0]) > 0.3 for cell in row.split("|")[2:-1]] == [True] * 3


def test_synthetic_annotations_are_the_planted_phrases(tmp_path):
    truth = GroundTruth(synthesize(tmp_path / "raw", 15, "mimic4", 0))
    MimicBuilder.build(tmp_path / "icu", schema="mimic4", paths=[truth.folder], corpus=False)
    rows = hf_dynpl.load_dataset(tmp_path / "icu")["train"]
    found = synthetic_annotations(truth.folder, rows)
    coded = [
        mark.code in row["codes"]
        for row, marks in zip(rows, found, strict=True)
        for mark in marks
        if mark.kind == "affirmed"
    ]
    assert np.mean(coded) > 0.7
    with pytest.raises(ValueError, match="icu"):
        synthetic_annotations(truth.folder, rows.map(lambda _: {"text": "Other words."}, keep_in_memory=True))


def test_codiesp_annotations_are_of_the_rows_codes_and_the_spanish_text(real_data, tmp_path):
    CodiEspBuilder.build(tmp_path / "es", path=real_data / "codiesp", language="es")
    rows = hf_dynpl.load_dataset(tmp_path / "es")["validation"]
    found = codiesp_annotations(real_data / "codiesp", rows)
    assert [{mark.code for mark in marks} for marks in found] == [set(codes) for codes in rows["codes"]]
    with pytest.raises(ValueError, match="--language es"):
        codiesp_annotations(real_data / "codiesp", {"id": rows["id"], "text": [t[::-1] for t in rows["text"]]})
