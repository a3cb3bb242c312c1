"""DynPL on a cohort built from synthetic MIMIC."""

import pytest

import hf_dynpl
from dataset_builders import MimicBuilder, iter_corpus
from dataset_builders.synth import synthesize
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.training import outcome_family
from hf_dynpl.training.run import train

BRIEF = {"max_steps": 1, "min_code_count": 3, "bf16": False, "model_config": '{"max_tokens": 100}'}


@pytest.fixture(scope="module")
def icu(tmp_path_factory):
    """MIMIC-IV, since it has both ICD versions and its ICU notes are short."""
    folder = tmp_path_factory.mktemp("mimic")
    MimicBuilder.build(folder / "icu", schema="mimic4", paths=[synthesize(folder / "raw", 150, "mimic4", 0)])
    return str(folder / "icu")


@pytest.fixture
def corpora(monkeypatch):
    """The numbers of notes that word2vec is given. It then learns from the first few only, to save time."""
    sizes, learn = [], outcome_family.train_word_vectors

    def spy(corpus, *args):
        sizes.append(sum(map(len, corpus)))
        return learn([outcome_family.Tokens.collect(list(corpus[0])[:2])], *args)

    monkeypatch.setattr(outcome_family, "train_word_vectors", spy)
    return sizes


@pytest.mark.parametrize(
    ("problems", "systems"),
    [
        ("icd-dx,icd-pr", {"icd9dx", "icd9pr"}),
        ("phecode,icd-pr-rolled", {"phecode", "icd9pr"}),
        ("icd-dx-rolled,icd-pr-rolled", {"icd9dx", "icd9pr"}),
        ("phecode-rolled,icd-pr-rolled", {"phecode", "icd9pr"}),
        ("icd-dx-rolled", {"icd9dx"}),
        ("icd-pr-rolled", {"icd9pr"}),
        ("phecode-rolled", {"phecode"}),
    ],
)
def test_the_papers_seven_problem_sets_train_from_one_build(problems, systems, icu, corpora, tmp_path, request):
    options = BRIEF | {"dataset": icu, "output_dir": str(tmp_path), "problems": problems}
    if "phecode" in systems:
        options["phecode_map"] = request.getfixturevalue("real_data") / "code-maps/phecode_icd9_rolled.csv"
    model, tokenizer = load_model(train(**options))
    assert {code.partition(":")[0] for code in model.config.problem_codes} == systems
    assert not set(model.config.problem_names) & set(model.config.problem_codes)
    assert evaluate_model(model, tokenizer, icu)["problems"]["micro_auroc"] > 0.5


def test_word_vectors_learn_from_the_corpus_of_non_test_patients(icu, corpora, tmp_path):
    for corpus in (True, False):
        train(dataset=icu, output_dir=str(tmp_path / str(corpus)), fold=1, word_vector_corpus=corpus, **BRIEF)
    splits, patients = hf_dynpl.load_dataset(icu, 1), [patient for patient, _ in iter_corpus(icu, 1)]
    assert corpora == [len(patients), len(splits["train"]) + len(splits["validation"])]
    assert not set(patients) & set(splits["test"]["patient_id"])
