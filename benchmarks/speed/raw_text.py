"""`hf-dynpl predict` against the baseline model fed by per-note Python cleaning."""

import numpy as np
import torch

from benchmarks.baseline import plain_forward
from benchmarks.speed.dynpl import paper_model
from benchmarks.speed.notes import FULL_LENGTH, KINDS, generate, write_rows
from benchmarks.speed.plain import clean, pad_fully
from benchmarks.speed.rows import duration, speedup
from benchmarks.speed.timing import HF_DYNPL, precisions, python, seconds
from hf_dynpl.models.collation import pad_token_ids

TARGET = 8


@torch.inference_mode()
def _baseline_seconds(pipe, texts, size, batches, pad):
    """For all the texts, scaled from a sample of batches after one that warms up."""
    config, vocabulary, unknown = pipe.model.config, pipe.tokenizer.get_vocab(), pipe.tokenizer.unk_token_id
    model = paper_model(config.vocab_size, len(config.problem_codes), config.outcomes).to(pipe.device).eval()

    def score(rows):
        notes = [[vocabulary.get(word, unknown) for word in clean(texts[row])][-FULL_LENGTH:] for row in rows]
        batch = pad(pad_token_ids([note or [unknown] for note in notes], 0))
        plain_forward(model, **{name: tensor.to(pipe.device) for name, tensor in batch.items()})

    sample = np.random.default_rng(0).integers(len(texts), size=(1 + batches, size))
    return np.mean([seconds(score, rows) for rows in sample][1:]) * len(texts) / size


def raw_text(work):
    """`hf-dynpl predict`, from a file of notes to a file of problem lists with evidence, in a process of its own. The
    baseline cleans each note in Python and runs the paper's equations in float32; it finds no evidence and writes
    nothing, and its time is scaled from a sample of batches. Start-up is `predict` on one short note or, for the
    baseline, importing torch. It is taken off both times, except in the last column.
    """

    def predict(model, file, dtype="float32"):
        flags = ["--out", work.folder / "results.jsonl", "--device", work.device, "--dtype", dtype]
        return seconds(python, *HF_DYNPL, "predict", model, file, *flags)

    def rows(kind, dataset, texts, contenders, baseline, sample, target=None):
        file = write_rows(work.folder / "notes.jsonl", ({"text": text} for text in texts))
        theirs = _baseline_seconds(work.pipeline("dynpl", dataset), texts, *sample)
        for name, dtype in contenders:
            whole = predict(work.model(name, dataset), file, dtype)
            ours, least = (whole - start_up, target) if whole > 1.5 * start_up else (np.nan, None)  # Lost in its noise.
            row = speedup(f"{name}, {dtype}", f"{len(texts):,} notes of {kind}", ours, baseline, theirs, least)
            their_whole = theirs + their_start_up
            yield row | {"with start-up": f"{duration(whole)}, {duration(their_whole)}: {their_whole / whole:.2f}x"}

    one_note = write_rows(work.folder / "notes.jsonl", [{"text": "fever"}])
    start_up = min(predict(work.model("dynpl", "long"), one_note) for _ in range(work.size(2, 1)))
    their_start_up = seconds(python, "-c", "import torch")
    texts = [row["text"] for row in generate(KINDS["long"], "unseen", work.size(600, 2))]
    contenders = [("dynpl-paper", "float32"), *(("dynpl", dtype) for dtype in precisions(work.device))]
    sample = *work.size((KINDS["long"].batch, 6), (1, 1)), pad_fully
    yield from rows("the long workload", "long", texts, contenders, "padded to 8,000", sample, TARGET)
    texts, short = [row["text"] for row in work.test_rows(work.many_short)], work.many_short
    sample = KINDS["short"].batch, work.size(60, 1), dict
    yield from rows(short, short, texts, [("dynpl", "float32")], "padded to each batch's longest", sample)
