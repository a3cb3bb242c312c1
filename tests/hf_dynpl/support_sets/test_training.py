import json

import pytest
import torch
import transformers

import hf_dynpl
from dataset_builders import MimicBuilder, TableBuilder
from dataset_builders.synth import synthesize
from hf_dynpl.auto import load_model
from hf_dynpl.training.encoders import Encoder, read_phrases, tiny_tokenizer
from hf_dynpl.training.support_recipes import paper_arguments
from tests.hf_dynpl.support_sets.small import ENCODERS, NOTE, SECRET, make_config

BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"
ONE_STEP = {"max_steps": 1, "warmup_steps": 0}


def test_support_beats_text_alone_on_the_same_cells(twins_model, twins_dataset, train_twins, cli):
    flags = ["--dataset", twins_dataset, "--support-size", 2, "--min-codes", 3, "--baseline", train_twins("text-only")]
    result = json.loads(cli("evaluate", twins_model, *flags, "--json").out)
    assert result["diagnoses"]["macro_auroc"] > result["baseline"]["macro_auroc"] + 0.1
    assert result["diagnoses"]["map"] > result["baseline"]["map"]
    assert "standard error" in cli("evaluate", twins_model, *flags).out


def test_predict_reads_support_and_ruled_out_columns(twins_model, twins_pipe, tmp_path, cli):
    cells = [("", ""), ("Gout;Lung", "Heart"), ("Anemia, unspecified", "Heart, Lung"), ("Gaut", "")]
    (tmp_path / "notes.csv").write_text("text,support,ruled_out\n" + "".join(f'{NOTE},"{a}","{b}"\n' for a, b in cells))
    done = cli("predict", twins_model, tmp_path / "notes.csv")
    *lines, failed = map(json.loads, done.out.splitlines())
    given = [([], []), (["Gout", "Lung"], ["Heart"]), (["Anemia, unspecified"], ["Heart", "Lung"])]
    for line, codes in zip(lines, given, strict=True):
        expected = twins_pipe.what_if(twins_pipe.encode(NOTE), *codes)
        assert line["diagnoses"] == [pytest.approx(entry, abs=1e-5) for entry in expected]
        assert line["truncated"] is False
    assert done.status == 1
    assert "Closest: Gout" in failed["error"]


def test_the_tiny_vocabulary_holds_no_word_of_a_few_patients(twins_model, twins_pipe):
    assert "renal" in twins_pipe.tokenizer.get_vocab()
    assert not any(SECRET.encode() in file.read_bytes() for file in twins_model.iterdir())


def test_the_stock_trainer_trains_and_evaluates(twins_model, twins_dataset, tmp_path):
    trained, tokenizer = load_model(twins_model)
    model, splits = hf_dynpl.SupportSetModel(trained.config), hf_dynpl.load_dataset(twins_dataset)
    args = transformers.TrainingArguments(
        tmp_path, max_steps=80, learning_rate=5e-3, remove_unused_columns=False, use_cpu=True, save_strategy="no"
    )
    collate = hf_dynpl.SupportSetCollator(tokenizer, model.config)
    trainer = transformers.Trainer(model, args, collate, splits["train"], splits["validation"])
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.9 * before


def test_a_pretrained_encoder_with_the_paper_recipe_and_definitions(train_twins, tmp_path):
    encoder = Encoder.open(BERT_TINY)
    (tmp_path / "definitions.csv").write_text("code,definition\nGout,Arthritis from urate crystals.\n")
    options = {"set_embeddings": "semantic", "definitions": str(tmp_path / "definitions.csv"), "learning_rate": 1e-2}
    folder = train_twins("dual-stack", encoder=BERT_TINY, recipe="paper", **ONE_STEP, **options)
    pipe, pretrained = hf_dynpl.pipeline(folder), encoder.load()
    model, names = pipe.model, pipe.model.config.problem_names

    # Adam's first step is as long as the rate: the encoder has its own.
    layers = model.encoder.model.encoder.layer[0], pretrained.encoder.layer[0]
    moved = layers[0].output.dense.weight - layers[1].output.dense.weight
    assert moved.abs().max().item() == pytest.approx(2e-5, rel=0.05)
    assert model.label_bias.abs().max().item() == pytest.approx(1e-2, rel=0.05)

    phrases = ["Gout. Arthritis from urate crystals." if name == "Gout" else name for name in names]
    states = read_phrases(pretrained, encoder.config_fields(pipe.tokenizer), pipe.tokenizer, phrases)
    torch.testing.assert_close(
        model.set_embeddings.descriptions, torch.nn.functional.normalize(states - states.mean(0))
    )

    texts = ["[SEP] " + "pain " * 507, "pain " * 511]
    results = pipe(texts, top_k=1)
    assert [result.truncated for result in results] == [False, True]
    stock = transformers.pipeline("text-classification", model=str(folder), trust_remote_code=False)
    assert [best["score"] for best in stock(texts)] == pytest.approx(
        [best["probability"] for (best,) in results], abs=1e-5
    )


def test_an_encoder_from_a_folder_leaves_no_path_in_the_model(train_twins, tmp_path):
    transformers.ModernBertForMaskedLM(ENCODERS["modernbert"]()).save_pretrained(tmp_path / "ours")
    tiny_tokenizer(["renal", "failure"]).save_pretrained(tmp_path / "ours")
    folder = train_twins("pooled-attention", encoder=str(tmp_path / "ours"), **ONE_STEP)
    assert hf_dynpl.pipeline(folder).model.config.provenance["encoder"] == "ours"
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in folder.iterdir())


def test_readmission_trains_and_predicts_from_a_built_dataset(train_twins, tmp_path, cli):
    synthesize(tmp_path / "mimic", 120, "mimic3", 0)
    MimicBuilder.build(tmp_path / "dataset", paths=[tmp_path / "mimic"], task="readmission", corpus=False)
    folder = train_twins("dual-stack", dataset=str(tmp_path / "dataset"), **ONE_STEP)
    assert "copying" in json.loads(cli("evaluate", folder, "--dataset", tmp_path / "dataset", "--json").out)
    pipe, rows = hf_dynpl.pipeline(folder), hf_dynpl.load_dataset(tmp_path / "dataset")["test"]
    lines = cli("predict", folder, tmp_path / "dataset", "--top-k", 1).out.splitlines()
    for row, line in zip(rows, lines, strict=True):
        alone = pytest.approx(pipe(row["text"])[0], abs=1e-5)
        assert (json.loads(line)["diagnoses"] == [alone]) == (
            not any(code in pipe.lookup for code in row["prior_codes"])
        )


def test_the_set_only_model_needs_no_encoder(train_twins):
    pipe = hf_dynpl.pipeline(train_twins("set-only", encoder=None))
    assert pipe({"text": "", "support": ["Gout"]})[0]["code"] == "High urate"


def test_the_paper_recipe_has_the_published_rates():
    def rates(architecture, **settings):
        arguments = paper_arguments(make_config(architecture, **settings))
        return tuple(arguments[name] for name in ("learning_rate", "part_learning_rates", "batch_size", "max_steps"))

    assert rates("pooled-attention") == (1e-4, '{"encoder": 2e-05}', 32, 10_000)
    assert rates("text-only") == (2e-5, None, 32, 20_000)
    assert rates("set-only") == (1e-4, None, 128, 10_000)
    assert rates("dual-stack", task="readmission") == (1e-4, '{"encoder": 4e-05}', 16, 250_000)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model dynpl --support-size 2", "--support-size does not apply"),
        ("--model text-only --set-embeddings semantic", "--set-embeddings does not apply"),
        ("--model dual-stack --outcomes died", "--outcomes does not apply"),
        ("--model dual-stack --definitions terms.obo", "--definitions does not apply"),
        ("--model dual-stack --encoder tiny --set-embeddings semantik", "one of learned, semantic"),
        ("--model dual-stack --encoder tiny --support-size -1", "0 or more"),
        ('--model dual-stack --encoder tiny --model-config {"dropout":"low"}', "wrong type"),
        ('--model dual-stack --encoder tiny --model-config {"task":"readmission"}', "cannot set task"),
        ("--model dual-stack --encoder /no/such/encoder", "`--encoder tiny` needs no download"),
    ],
)
def test_a_mistaken_flag_is_refused_before_any_work(flags, message, twins_dataset, tmp_path, cli):
    done = cli("train", "--dataset", twins_dataset, "--output-dir", tmp_path / "model", *flags.split())
    assert done.status == 1
    assert message in done.err
    assert not (tmp_path / "model").exists()


def test_one_familys_flags_are_refused_for_the_other(twins_model, twins_dataset, toy_model, toy_dataset, cli):
    assert "--outcome does not apply" in cli("predict", twins_model, twins_dataset, "--outcome", "died").err
    assert "--min-codes does not apply" in cli("evaluate", toy_model, "--dataset", toy_dataset, "--min-codes", 2).err


@pytest.mark.parametrize(
    ("code", "problems", "message"),
    [("401.9", "ccs", "No row of the validation split"), ("428.0", "icd-dx,ccs", "give away every label")],
)
def test_a_validation_split_with_nothing_to_score_is_named(code, problems, message, train_twins, tmp_path):
    rows = [f"fever {row},428.0,train" for row in range(6)] + [f"cough,{code},validation", "rash,428.0,test"]
    (tmp_path / "notes.csv").write_text("\n".join(["text,codes,split", *rows]))
    TableBuilder.build(tmp_path / "dataset", path=tmp_path / "notes.csv", code_system="icd9dx")
    with pytest.raises(ValueError, match=message):
        train_twins("dual-stack", dataset=str(tmp_path / "dataset"), problems=problems, **ONE_STEP)


def test_probabilities_are_calibrated_on_validation(twins_model, twins_dataset, cli):
    flags = ["--dataset", twins_dataset, "--split", "validation", "--support-size", 3, "--draws", 1, "--no-analyses"]
    figures = json.loads(cli("evaluate", twins_model, *flags, "--bootstrap", 0, "--json").out)["diagnoses"]
    model, tokenizer = load_model(twins_model)
    assert figures["calibration_slope"] == pytest.approx(1, abs=0.03)
    assert figures["threshold"] == model.config.threshold != 0.5

    (scale, shift), inputs = model.config.calibration, tokenizer(NOTE, return_tensors="pt")
    calibrated, model.config.calibration = model(**inputs).logits, [1.0, 0.0]
    assert scale != 1
    torch.testing.assert_close(calibrated, scale * model(**inputs).logits + shift)
