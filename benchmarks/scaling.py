"""How CPU time and peak memory grow with the notes, their length and the labels, and with the rows of `predict`.

    python -m benchmarks.scaling                  # all three parts
    python -m benchmarks.scaling growth long      # some of them

growth  build, train, evaluate and predict for both families, on a base job and on ten times each of its sizes.
long    the same commands on a table in which one note of each split has a million tokens, for every kind of model.
rows    predict over a tenth of --rows and over all of them, from CSV and from Parquet.

Notes are drawn at random, and each command runs on one thread. The exit status is 1 where a cost outgrows its job.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.capped import Command, Outcome

LETTERS = str.maketrans("0123456789", "abcdefghij")  # The word tokenizer reads every digit alike.
WORDS = np.array([f"w{number}".translate(LETTERS) for number in range(2000)], dtype=object)
SPLITS = ["train", "train", "train", "validation", "test"]
FAMILIES = {"dynpl": ["--model=dynpl"], "pooled-attention": ["--model=pooled-attention", "--encoder=tiny"]}
KINDS = FAMILIES | {
    "dynpl with an encoder": ["--model=dynpl", "--encoder=tiny"],
    **{name: [f"--model={name}"] for name in ("cnn-max", "conv-attn", "lstm-attn")},
    **{name: [f"--model={name}", "--encoder=tiny"] for name in ("full-text-attention", "dual-stack", "text-only")},
}
TRAINING = ["--num-train-epochs=1", "--per-device-train-batch-size=8", "--bf16=false", "--disable-tqdm=true"]
# Ten times the job may cost this much more, for noise. Its rows may cost `predict` this many more megabytes.
MOST_GROWTH, MOST_MEGABYTES = 12, 50


def draw_table(lengths: list[int], labels: int) -> pa.Table:
    """Words follow Zipf's law. Every label has training cases, so that a model keeps them all."""
    rng, rows = np.random.default_rng(0), len(lengths)
    shares = 1 / np.arange(1, len(WORDS) + 1)
    words = np.split(WORDS[rng.choice(len(WORDS), sum(lengths), p=shares / shares.sum())], np.cumsum(lengths)[:-1])
    codes = [{*rng.integers(labels, size=4).tolist()} for _ in range(rows)]
    training = [row for row in range(rows) if SPLITS[row % 5] == "train"]
    for label in range(labels):
        codes[training[label % len(training)]].add(label)
    return pa.table(
        {
            "id": [f"n{row}" for row in range(rows)],
            "text": [" ".join(note) for note in words],
            "codes": [";".join(f"c{label}" for label in sorted(own)) for own in codes],
            "died": [row // 5 % 2 for row in range(rows)],
            "split": [SPLITS[row % 5] for row in range(rows)],
        }
    )


def run(*arguments: object, **caps: int) -> Outcome:
    outcome = Command(*arguments, **caps).wait()
    if outcome.status:
        raise RuntimeError(f"hf-dynpl {arguments[0]} ended with status {outcome.status}:\n{outcome.err}")
    return outcome


def build(table: pa.Table, folder: Path, **caps: int) -> Outcome:
    folder.mkdir()
    pyarrow.csv.write_csv(table, folder / "notes.csv")
    return run("build", "table", folder / "notes.csv", "--out", folder / "data", "--outcome-columns=died", **caps)


def train(folder: Path, kind: str, *flags: object, **caps: int) -> Outcome:
    counts = [] if kind in ("cnn-max", "conv-attn", "lstm-attn") else ["--min-code-count=1"]
    places = ["--dataset", folder / "data", "--output-dir", folder / kind]
    return run("train", *KINDS[kind], *places, *TRAINING, *counts, *flags, **caps)


def use(folder: Path, kind: str, *flags: object, **caps: int) -> dict[str, Outcome]:
    """Train a model on the folder's dataset, evaluate it, and predict the folder's table."""
    return {
        "train": train(folder, kind, *flags, **caps),
        "evaluate": run("evaluate", folder / kind, "--dataset", folder / "data", "--json", **caps),
        "predict": run("predict", folder / kind, folder / "notes.csv", "--out", folder / "out.jsonl", **caps),
    }


def cost(outcome: Outcome) -> str:
    return f"{outcome.seconds:.1f} s, {outcome.megabytes:,.0f} MB"


def show(*cells: str, is_heading: bool = False) -> None:
    print("\n" * is_heading + f"| {' | '.join(cells)} |" + f"\n|{' --- |' * len(cells)}" * is_heading, flush=True)


def growth(scratch: Path, args: argparse.Namespace) -> bool:
    base = {"notes": args.notes, "words": args.words, "labels": args.labels}
    jobs = {"base": base} | {f"10 x {name}": base | {name: 10 * size} for name, size in base.items()}
    costs: dict[str, list[Outcome]] = {}
    for name, job in jobs.items():
        folder = scratch / name
        costs.setdefault("build table", []).append(
            build(draw_table([job["words"]] * job["notes"], job["labels"]), folder)
        )
        for kind in FAMILIES:
            for command, outcome in use(folder, kind).items():
                costs.setdefault(f"{command}, {kind}", []).append(outcome)
            assert len(json.loads((folder / kind / "config.json").read_bytes())["problem_codes"]) == job["labels"]
    show("command", *jobs, is_heading=True)
    for command, outcomes in costs.items():
        show(command, *map(cost, outcomes))
    return all(
        larger.seconds <= MOST_GROWTH * first.seconds and larger.megabytes <= MOST_GROWTH * first.megabytes
        for first, *rest in costs.values()
        for larger in rest
    )


def long_table(tokens: int = 1_000_000) -> pa.Table:
    return draw_table([50] * 2 + [tokens] * 3 + [50] * 55, 10)


def long(scratch: Path, args: argparse.Namespace) -> bool:
    print(f"\nbuild table: {cost(build(long_table(), scratch / 'long'))}")
    show("model", "train", "evaluate", "predict", is_heading=True)
    for kind in args.models or KINDS:
        show(kind, *map(cost, use(scratch / "long", kind).values()))
    return True


def rows(scratch: Path, args: argparse.Namespace) -> bool:
    """By default the model is as small as can be: what is measured is all that surrounds it."""
    kind = args.models[0] if args.models else "cnn-max"
    narrow, listing = ["--model-config", '{"embedding_size": 8, "num_filters": 8}'], ["--top-k=1"]
    folder, notes, is_flat = scratch / "rows", draw_table([8] * 1000, 4), True
    build(notes, folder)
    train(folder, kind, *narrow * ("--encoder=tiny" not in KINDS[kind]))
    sizes = args.rows // 10, args.rows
    show("predict from", *(f"{size:,} rows" for size in sizes), is_heading=True)
    for suffix, write in (("csv", pyarrow.csv.write_csv), ("parquet", pyarrow.parquet.write_table)):
        outcomes, file, out = [], folder / f"many.{suffix}", folder / "out.jsonl"
        for size in sizes:
            write(draw_table([8] * size, 4).select(["id", "text"]), file)
            outcomes.append(
                run("predict", folder / kind, file, *listing * (kind not in ("cnn-max", "lstm-attn")), "--out", out)
            )
            with out.open() as lines:
                assert sum(1 for _ in lines) == size
        show(suffix, *map(cost, outcomes))
        is_flat &= outcomes[1].megabytes <= outcomes[0].megabytes + MOST_MEGABYTES
    return is_flat


def main() -> None:
    parts = {"growth": growth, "long": long, "rows": rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    for name, default in (("notes", 200), ("words", 500), ("labels", 100), ("rows", 1_000_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument(
        "--models", nargs="+", choices=KINDS, help="For `long`, by default all. `rows` takes the first."
    )
    args = parser.parse_args()
    if not parts.keys() >= {*args.parts}:
        parser.error(f"Choose parts from: {', '.join(parts)}.")
    with tempfile.TemporaryDirectory() as scratch:
        missed = [name for name in args.parts or parts if not parts[name](Path(scratch), args)]
    sys.exit(f"A cost grew faster than its job in: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
