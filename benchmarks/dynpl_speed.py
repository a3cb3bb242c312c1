"""DynPL's speed against the paper's equations written plainly, and the memory of a full training step.

python -m benchmarks.dynpl_speed [--device cuda] [--model MODEL [--dataset DIR]]
python -m benchmarks.dynpl_speed --memory
"""

import argparse
import resource
import statistics
import time

import numpy as np
import torch

import hf_dynpl
from benchmarks.baseline import plain_forward
from hf_dynpl.auto import load_model
from hf_dynpl.models.collation import pad_token_ids
from hf_dynpl.models.ops import has_fast_bfloat16

WORDS, PROBLEMS, FULL_LENGTH = 60_000, 560, 8_000


def zipf_notes(rng, lengths):
    weights = np.arange(1, WORDS) ** -1.05
    return [rng.choice(np.arange(1, WORDS), size=length, p=weights / weights.sum()) for length in lengths]


def narrative_lengths(rng, count):
    """Evenly spaced quantiles of the log-normal, shuffled: a short run then has the workload's true mean length."""
    normal = [statistics.NormalDist().inv_cdf((index + 0.5) / count) for index in range(count)]
    return rng.permutation(np.minimum(3600 * np.exp(1.15 * np.array(normal)), FULL_LENGTH).astype(int))


def make_model(like=None):
    """The bare config or, given a trained model, its architecture at the workload's size."""
    keys = ("embedding_size", "num_filters", "kernel_sizes", "freeze_embeddings")
    settings = {key: getattr(like.config, key) for key in keys} if like else {}
    codes = [str(index) for index in range(PROBLEMS)]
    return hf_dynpl.DynPLModel(hf_dynpl.DynPLConfig(vocab_size=WORDS, problem_codes=codes, outcomes=["y"], **settings))


def make_batch(model, notes, device):
    batch = pad_token_ids(notes, 0)
    batch["labels"] = (torch.rand(len(notes), len(model.config.outcomes)) < 0.1).float()
    batch["problem_labels"] = (torch.rand(len(notes), len(model.config.problem_codes)) < 0.03).float()
    return {name: tensor.to(device) for name, tensor in batch.items()}


def pad_fully(batch):
    extra = (0, FULL_LENGTH - batch["input_ids"].shape[1])
    return batch | {name: torch.nn.functional.pad(batch[name], extra) for name in ("input_ids", "attention_mask")}


def make_step(model, training, dtype=None):
    """One timed step: the product's path in `dtype`, or the baseline where that is None."""
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], lr=1e-4, fused=True)
    device = model.device.type

    def step(batch):
        model.train(training)
        if not training:
            batch = {name: batch[name] for name in ("input_ids", "attention_mask")}
        start = time.perf_counter()
        with torch.set_grad_enabled(training), torch.autocast(device, torch.bfloat16, dtype == torch.bfloat16):
            loss = plain_forward(model, **batch)[0] if dtype is None else model(**batch).loss
        if training:
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    return step


def compare(model, reference, batches, pad_to_full):
    """Each batch goes through every contender in turn. No timed batch has been seen before."""
    warm_up, batches = batches[: len(batches) // 2], batches[len(batches) // 2 :]
    dtypes = [torch.float32] + [torch.bfloat16] * has_fast_bfloat16(model.device)
    print(
        "| step | ms a batch | against padding to 8,000 | against padding to the longest |\n| --- | --- | --- | --- |"
    )
    for training in (True, False):
        baseline, steps = make_step(reference, training), [make_step(model, training, dtype) for dtype in dtypes]
        baseline(warm_up[0])
        for batch in warm_up:
            for step in steps:
                step(batch)
        rows = [
            [baseline(pad_fully(batch)) if pad_to_full else np.nan, baseline(batch), *(step(batch) for step in steps)]
            for batch in batches
        ]
        full, longest, *ours = np.mean(rows, axis=0)
        kind = "training" if training else "inference"
        print(f"| {kind}, baseline | {1000 * (full if pad_to_full else longest):.1f} | | |")
        for dtype, seconds in zip(dtypes, ours, strict=True):
            against_full = f"{full / seconds:.1f}x" if pad_to_full else ""
            name = str(dtype).removeprefix("torch.")
            print(f"| {kind}, {name} | {1000 * seconds:.1f} | {against_full} | {longest / seconds:.1f}x |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batches", type=int, default=6)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--model", help="time this trained model's architecture against the paper's")
    parser.add_argument("--dataset", help="time --model itself on this dataset's test notes, batched by length")
    parser.add_argument("--memory", action="store_true", help="peak memory of a step on 32 full-length notes")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    trained, tokenizer = load_model(args.model) if args.model else (None, None)
    count, size = args.batches * args.batch_size, args.batch_size

    if args.memory:
        model = make_model(trained)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        make_step(model, True, torch.float32)(make_batch(model, zipf_notes(rng, [FULL_LENGTH] * 32), "cpu"))
        after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"Peak resident memory of the process: {after / 2**20:.2f} GiB, {before / 2**20:.2f} before the step")
        return
    if args.dataset:
        texts = hf_dynpl.load_dataset(args.dataset)["test"].shuffle(seed=0, keep_in_memory=True)[: 2 * count]["text"]
        notes = [ids[-FULL_LENGTH:] for ids in tokenizer(texts)["input_ids"] if ids]
        notes = sorted(notes[:count], key=len) + sorted(notes[count:], key=len)
        model = reference = trained.to(args.device)
    else:
        notes = [note for _ in range(2) for note in zipf_notes(rng, narrative_lengths(rng, count))]
        model, reference = make_model(trained).to(args.device), make_model().to(args.device)
    batches = [make_batch(model, notes[start : start + size], args.device) for start in range(0, len(notes), size)]
    compare(model, reference, batches, pad_to_full=not args.dataset)


if __name__ == "__main__":
    main()
