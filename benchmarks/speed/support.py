"""The support-set models with a BERT-base encoder."""

from functools import partial
from unittest import mock

import numpy as np
import torch
from transformers import AutoModel, BertConfig

import hf_dynpl
from benchmarks.speed.precision import MOST_MAP
from benchmarks.speed.rows import duration, speedup, verdict
from benchmarks.speed.timing import in_turn, now, precisions, seconds
from hf_dynpl import DiagnosisPipeline, SupportSetConfig, SupportSetModel
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics
from hf_dynpl.models.support_collation import code_masks, label_positions
from hf_dynpl.training.arguments import RunArguments
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.encoders import TINY, Encoder, tiny_tokenizer
from hf_dynpl.training.support_recipes import config_settings
from hf_dynpl.training.support_set import SupportSetFamily

BERT = "google-bert/bert-base-uncased"
TARGETS = {"float32": 1.5, "bfloat16": 3}
BATCH, MOST_ROWS, LABELS = 8, 2000, 280


def _starting_model(work, dataset):
    """The folder of the default recipe's model before its first step, when it finds labels by their names."""
    if (folder := work.folder / f"bert-{dataset}").exists():
        return folder
    options = {"encoder": work.size(BERT, TINY), "model_config": '{"max_windows": 1}', "min_code_count": 5}
    run = RunArguments(str(work.dataset(dataset)), "pooled-attention", **options)
    data = TrainingData.load(run)
    data.splits = {name: split.select(range(min(len(split), MOST_ROWS))) for name, split in data.splits.items()}
    family = SupportSetFamily(run, data)
    tokenizer = family.make_tokenizer()
    train = Examples(data.splits["train"], tokenize_split(tokenizer, data.splits["train"]))
    family.make_model(tokenizer, train, train, 0, work.folder).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@torch.inference_mode()
def _padded(pipe, texts):
    """The seconds of the stock tokenizer and encoder, and the logits that our heads then make of their states."""
    model, config, taken, logits = pipe.model, pipe.model.config, 0.0, []
    stock = AutoModel.from_config(config.encoder_config).to(pipe.device).eval()
    stock.load_state_dict(model.encoder.model.state_dict(), strict=False)  # Ours has no pooler.
    stock(torch.ones(1, 8, dtype=torch.long, device=pipe.device))
    pipe.tokenizer.truncation_side = "right"
    for first in range(0, len(texts), BATCH):
        start, options = now(), {"padding": True, "truncation": True, "max_length": config.window_size}
        batch = pipe.tokenizer(texts[first : first + BATCH], return_tensors="pt", **options).to(pipe.device)
        states = stock(**batch).last_hidden_state
        taken += now() - start
        ids, mask = batch["input_ids"], batch["attention_mask"].bool()
        _, windows = model.encoder.cut(ids[mask].cpu().numpy(), mask.sum(1).cpu().numpy())
        with mock.patch.object(model.encoder, "forward", return_value=(states[mask], windows)):
            logits.append(model(ids, mask).logits.cpu())
    return taken, torch.cat(logits).numpy()


def _mean_precision(config, rows, scores):
    indices = config.label_indices()
    labels = code_masks([label_positions(row["codes"], indices) for row in rows], len(config.problem_codes))
    return mean_known(row_metrics(labels.astype(np.float32), scores)["map"])


def batch_inference(work):
    """The pipeline of pooled-attention with BERT-base, against the stock tokenizer and encoder alone on float32
    batches of 8 in file order, padded to their longest. By default our models read a long note whole; here both sides
    cut it at 512 tokens. The model has its starting weights, and the mAP is with no support.
    """
    for dataset, count in {"admission": 24, **({"vaers": 64} if work.vaers else {})}.items():
        folder, rows = _starting_model(work, dataset), work.test_rows(dataset)
        rows = rows[:: max(len(rows) // count, 1)][:count]
        pipes = {dtype: hf_dynpl.pipeline(folder, device=work.device, dtype=dtype) for dtype in precisions(work.device)}
        texts, config = [row["text"] for row in rows], pipes["float32"].model.config
        theirs, logits = _padded(pipes["float32"], texts)
        expected = _mean_precision(config, rows, logits)
        tokens = np.mean([min(len(ids), config.window_size) for ids in pipes["float32"].tokenizer(texts)["input_ids"]])
        for dtype, pipe in pipes.items():
            pipe("fever")
            start = now()
            results = pipe(texts, top_k=None)
            ours = now() - start
            by_code = [{item["code"]: item["probability"] for item in result} for result in results]
            scores = np.array([[found[code] for code in config.problem_codes] for found in by_code])
            found, given = _mean_precision(config, rows, scores), f"{len(rows)} {dataset} notes of {tokens:.0f} tokens"
            yield speedup(dtype, given, ours, "padded float32", theirs, TARGETS[dtype]) | {
                "mAP, and the baseline's": f"{found:.4f}, {expected:.4f}",
                "mAP's target": verdict(f"within {MOST_MAP}", abs(found - expected) <= MOST_MAP)["target"],
            }


def what_if(work):
    """A what-if question about an encoded note of 512 tokens, with 280 labels and five given codes, against a full
    pass. Both go through the float32 pipeline. The encoder is BERT-base with random weights.
    """
    encoder, tokenizer = work.size(Encoder(BERT, BertConfig()), Encoder.open(TINY)), tiny_tokenizer(["fever"])
    text, support, codes = "fever " * 510, ["3", "50", "120", "7", "201"], [str(index) for index in range(LABELS)]
    for name in (name for name in ("pooled-attention", "dual-stack", "full-text-attention") if name in work.models):
        for recipe in ("default", "paper"):
            settings = config_settings(RunArguments("", name, recipe), "diagnosis", encoder)
            settings |= encoder.config_fields(tokenizer)
            model = SupportSetModel(SupportSetConfig(architecture=name, problem_codes=codes, **settings))
            pipe = DiagnosisPipeline(model=model, tokenizer=tokenizer, device=work.device)
            note = pipe.encode(text)
            (ours,), full = (
                in_turn(partial(pipe.what_if, note, support)),
                seconds(pipe, {"text": text, "support": support}),
            )
            row = speedup(f"{name}, {recipe}", "512 tokens", ours, "a full pass", full)
            yield row | {"check next": duration(seconds(pipe.check_next, note, support))}
