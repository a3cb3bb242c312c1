"""DynPL's steps against the paper's equations written plainly."""

import copy

import numpy as np
import torch

from benchmarks.baseline import plain_forward
from benchmarks.speed.notes import FULL_LENGTH, KINDS, WORDS, note_lengths, zipf_notes
from benchmarks.speed.plain import pad_fully
from benchmarks.speed.rows import duration, speedup
from benchmarks.speed.timing import peak_bytes, precisions, seconds
from hf_dynpl import DynPLConfig, DynPLModel
from hf_dynpl.models.collation import pad_token_ids

LONG, SHORT = KINDS["long"], KINDS["short"]
TARGETS = {"training": {"float32": 6, "bfloat16": 12}, "inference": {"float32": 10, "bfloat16": 20}}
SHORT_TARGET = 2


def paper_model(words=WORDS, problems=LONG.problems, outcomes=("died",)):
    codes = [str(index) for index in range(problems)]
    return DynPLModel(DynPLConfig(vocab_size=words, problem_codes=codes, outcomes=list(outcomes)))


def make_batch(model, notes):
    batch = pad_token_ids(notes, 0)
    batch["labels"] = (torch.rand(len(notes), len(model.config.outcomes)) < 0.1).float()
    batch["problem_labels"] = (torch.rand(len(notes), len(model.config.problem_codes)) < 0.03).float()
    return {name: tensor.to(model.device) for name, tensor in batch.items()}


def make_step(model, training, dtype=None):
    """One step: the product's path in `dtype`, or the baseline where that is None."""
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], lr=1e-4, fused=True)
    model.train(training)

    def step(batch):
        if not training:
            batch = {name: batch[name] for name in ("input_ids", "attention_mask")}
        with torch.set_grad_enabled(training), torch.autocast(model.device.type, torch.bfloat16, dtype == "bfloat16"):
            loss = plain_forward(model, **batch)[0] if dtype is None else model(**batch).loss
        if training:
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return step


def _compare(models, halves, size, paddings):
    """For each kind of step, model and precision: the mean seconds of ours, and of the baseline with each padding.

    The first half of the notes warms up. Each batch of the second goes through every contender in turn.
    """
    paper = models["paper"]
    warm_up, timed = ([make_batch(paper, half[at : at + size]) for at in range(0, len(half), size)] for half in halves)
    contenders = [(name, dtype) for name in models for dtype in precisions(paper.device)]
    for kind in ("training", "inference"):
        baseline = make_step(paper, kind == "training")
        steps = [make_step(models[name], kind == "training", dtype) for name, dtype in contenders]
        baseline(warm_up[0])
        for batch in warm_up:
            for step in steps:
                step(batch)
        rounds = [
            [*(seconds(step, batch) for step in steps), *(seconds(baseline, pad(batch)) for pad in paddings)]
            for batch in timed
        ]
        means = np.mean(rounds, axis=0).tolist()
        for (name, dtype), ours in zip(contenders, means, strict=False):
            yield kind, name, dtype, ours, means[len(steps) :]


def long_notes(work):
    """A step on a batch of the long-note workload, against the paper's equations in float32. A training step includes
    the optimiser's. No timed batch has been seen before. `default` is the default recipe's architecture at the
    workload's size, against the same baseline; the targets are set for the paper's.
    """
    rng, count, size = np.random.default_rng(0), *work.size((4 * LONG.batch, LONG.batch), (1, 1))
    config = copy.deepcopy(work.pipeline("dynpl", "long").model.config)
    config.vocab_size = WORDS
    models = {"paper": paper_model(problems=len(config.problem_codes)), "default": DynPLModel(config)}
    halves = [zipf_notes(rng, note_lengths(rng, LONG, count)) for _ in range(2)]
    found = _compare({name: model.to(work.device) for name, model in models.items()}, halves, size, [pad_fully, dict])
    for kind, name, dtype, ours, (full, longest) in found:
        target = TARGETS[kind][dtype] if name == "paper" else None
        row = speedup(f"{kind}, {name}, {dtype}", f"{size} long notes", ours, "padded to 8,000", full, target)
        yield row | {"padded to the longest": f"{duration(longest)}: {longest / ours:.2f}x"}


def short_notes(work):
    """A step on a batch of short test notes, sorted by length, against the paper's equations in float32 on the same
    batches, padded to their longest. `default` is the default recipe's model, against the same baseline.
    """
    pipe, count = work.pipeline("dynpl", work.many_short), work.size(50, 2) * SHORT.batch
    texts, config = [row["text"] for row in work.test_rows(work.many_short)], pipe.model.config
    sample = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))[: 2 * count]]
    notes = [ids for ids in pipe.tokenizer(sample)["input_ids"] if ids]
    paper = paper_model(config.vocab_size, len(config.problem_codes), config.outcomes).to(work.device)
    halves = [sorted(half, key=len) for half in (notes[:count], notes[count:])]
    given = f"{SHORT.batch} notes of {work.many_short}"
    for kind, name, dtype, ours, theirs in _compare(
        {"paper": paper, "default": pipe.model}, halves, SHORT.batch, [dict]
    ):
        yield speedup(f"{kind}, {name}, {dtype}", given, ours, "sorted by length", *theirs, SHORT_TARGET)


def full_step(notes):
    model = paper_model()
    make_step(model, True, "float32")(make_batch(model, zipf_notes(np.random.default_rng(0), [FULL_LENGTH] * notes)))


def memory(work):
    """The peak resident memory of a process that makes one float32 training step of the paper's model, on the CPU."""
    for notes in (1, work.size(32, 2)):
        peak = peak_bytes("-c", f"from {__name__} import full_step; full_step({notes})")
        yield {"notes of 8,000 tokens": notes, "peak memory": f"{peak / 2**30:.2f} GiB"}
