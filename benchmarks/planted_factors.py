"""Whether DynPL's outcome weights find the risk factors that synthetic MIMIC plants.

python -m benchmarks.planted_factors OUT [--schema mimic3] [--patients N]

What OUT already holds is not made again.
"""

import argparse
from pathlib import Path

import numpy as np

from dataset_builders import MimicBuilder
from dataset_builders.synth import GroundTruth, synthesize
from hf_dynpl.auto import load_model
from hf_dynpl.training.run import train

PLANTED, LISTED = 10, 15


def recovery(model, truth, outcome, system):
    """Of the strongest planted codes, how many are among the largest weights, and how many have the wrong sign.

    A condition is planted under its ICD-9 and its ICD-10 code, so `system="icd9"` counts each once.
    """
    weights = model.outcome_layer.weight[model.config.outcomes.index(outcome)].detach().numpy()
    labels, listed = model.config.label_indices(), set(np.argsort(-np.abs(weights))[:LISTED])
    weighted = truth.weights(outcome).items()
    factors = [(labels.get(code, ()), planted) for code, planted in weighted if code.startswith(system)][:PLANTED]
    found = sum(not listed.isdisjoint(places) for places, _ in factors)
    return found, sum(any(weights[place] * planted <= 0 for place in places) for places, planted in factors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--schema", default="mimic4", choices=["mimic3", "mimic4"])
    parser.add_argument("--patients", type=int, default=3000)
    parser.add_argument("--data-seed", type=int, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    tables, dataset = args.out / "tables", args.out / "icu"
    if not dataset.exists():
        synthesize(tables, args.patients, args.schema, args.data_seed)
        MimicBuilder.build(dataset, schema=args.schema, paths=[tables], task="icu", corpus=False)
    truth = GroundTruth(tables)
    counts = " | ".join(f"of {PLANTED} {kind}, in the top {LISTED} | wrong sign" for kind in ("conditions", "codes"))
    print(f"| model | outcome | {counts} |\n" + "| --- " * 6 + "|")
    runs = {f"default-{seed}": {"model": "dynpl", "seed": seed} for seed in args.seeds}
    # A regression on the true codes shows how much this many outcomes can tell.
    for name, options in (runs | {"oracle": {"model": "oracle"}}).items():
        if not ((folder := args.out / name) / "config.json").exists():
            train(dataset=str(dataset), output_dir=str(folder), **options)
        model, _ = load_model(folder)
        for outcome in model.config.outcomes:
            found = (count for system in ("icd9", "icd") for count in recovery(model, truth, outcome, system))
            print("|", " | ".join(map(str, [name, outcome, *found])), "|", flush=True)


if __name__ == "__main__":
    main()
