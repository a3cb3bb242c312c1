"""The default recipe on VAERS, against the paper's recipe, TF-IDF, and its own extractor trained alone.

python -m benchmarks.vaers_recipes DATASET OUT [--split validation]

Models and TF-IDF's scores that OUT already holds are not made again.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import hf_dynpl
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.bootstrap import interval, multilabel_draws, ranking_draws, split_weights
from hf_dynpl.evaluation.calibration import fit_line
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.problem_list import score_problem_lists
from hf_dynpl.training.run import train

RECIPES = {
    "default": {},
    "paper": {"recipe": "paper", "outcomes": "hospitalized", "num_train_epochs": 25},
    "extractor": {"outcomes": "none"},
}
SEEDS, STRENGTHS = (0, 1, 2), (1, 3, 10)


def model_scores(dataset, split, folder, **options):
    """The config, and by outcome or `problems`, the labels and logits."""
    if not (folder / "config.json").exists():
        train(folder.parent / "shared", model="dynpl", dataset=str(dataset), output_dir=str(folder), **options)
    model, tokenizer = load_model(folder)
    scored = score_problem_lists(model, Examples(split, tokenize_split(tokenizer, split)))
    outcomes = zip(scored["labels"].T, scored["logits"].T, strict=True)
    problems = scored["problem_labels"], scored["problem_logits"]
    return model.config, dict(zip(model.config.outcomes, outcomes, strict=True)) | {"problems": problems}


def tfidf_logits(splits, config):
    """Words and pairs of words, and a logistic regression a label. An outcome's penalty is chosen on validation."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(splits["train"]["text"][:])
    features = {name: vectorizer.transform(split["text"][:]) for name, split in splits.items()}

    def fit(labels, strength):
        regression = LogisticRegression(C=strength, solver="liblinear", dual=True, tol=0.01, random_state=0)
        regression.fit(features["train"], labels)
        return {name: regression.decision_function(features[name]) for name in ("validation", "test")}

    logits = {}
    for outcome in config.outcomes:
        known, held_out = ([row[outcome] for row in splits[name]["outcomes"][:]] for name in ("train", "validation"))
        fits = (fit(known, strength) for strength in STRENGTHS)
        best = max(fits, key=lambda scores, truth=held_out: roc_auc_score(truth, scores["validation"]))
        logits |= {f"{name}.{outcome}": scores for name, scores in best.items()}
    collate = hf_dynpl.DynPLCollator(None, config)
    labels = np.stack([collate.problem_labels(codes) for codes in splits["train"]["codes"][:]])
    fits = [fit(column, STRENGTHS[-1]) for column in labels.T]
    return logits | {f"{name}.problems": np.stack([one[name] for one in fits], axis=1) for name in fits[0]}


def figures(scores, weights):
    """Each figure on the split and in every draw."""
    draws = {}
    for part, cells in scores.items():
        found = (multilabel_draws if part == "problems" else ranking_draws)(*cells, weights)
        draws |= {f"{part}, {name}": values for name, values in found.items()}
    return draws


def gain(ours, theirs):
    difference = ours.mean(axis=0) - theirs.mean(axis=0)
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(difference[0], *interval(difference, lowest=-1))


def summary(values):
    return f"{np.mean(values):.3f}" + (f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    args = parser.parse_args()
    splits = hf_dynpl.load_dataset(args.dataset)
    split, configs, runs = splits[args.split], {}, {name: [] for name in RECIPES}
    for name, options in RECIPES.items():
        for seed in SEEDS:
            configs[name], scores = model_scores(args.dataset, split, args.out / f"{name}-{seed}", seed=seed, **options)
            runs[name].append(scores)
    if not (kept := args.out / "tfidf.npz").exists():
        np.savez(kept, **tfidf_logits(splits, configs["default"]))
    tfidf = np.load(kept)
    runs["TF-IDF"] = [{part: (cells[0], tfidf[f"{args.split}.{part}"]) for part, cells in runs["default"][0].items()}]

    weights, draws = split_weights(split["patient_id"][:], 1000, 0), {}
    for name, seeds in runs.items():
        found = [figures(scores, weights) for scores in seeds]
        draws[name] = {figure: np.stack([one[figure] for one in found]) for figure in found[0]}
    others = [name for name in runs if name != "default"]
    print("| figure |", " | ".join([*runs, *(f"gain over {name}" for name in others)]), "|")
    print("| --- " * (1 + len(runs) + len(others)) + "|")
    for figure, ours in draws["default"].items():
        cells = [summary(draws[name][figure][:, 0]) if figure in draws[name] else "" for name in runs]
        cells += [gain(ours, draws[name][figure]) if figure in draws[name] else "" for name in others]
        print(f"| {figure} |", " | ".join(cells), "|")
    for name in ("default", "paper"):
        slopes = [f"{fit_line(*scores['hospitalized'])[0]:.3f}" for scores in runs[name]]
        print(f"\nCalibration slope for hospitalisation, {name}: {', '.join(slopes)}")


if __name__ == "__main__":
    main()
