"""The support-set models against their baselines, on VAERS, CodiEsp and synthetic readmissions.

python -m benchmarks.support_tables DATA WORK [TABLE...]

DATA holds the `vaers` and `codiesp` downloads. WORK keeps datasets, models and figures, so a stopped run goes on.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import support_data
from dataset_builders import load_dataset
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.diagnosis_figures import diagnosis_metrics
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.evaluation.support_cases import Cases
from hf_dynpl.training.run import train

SPLITS = ("validation", "test")
SUPPORT_MODELS = ("pooled-attention", "full-text-attention", "dual-stack")
SEMANTIC = tuple(f"{model} semantic" for model in (*SUPPORT_MODELS, "set-only"))
# The longest n-gram, C and class weights. Validation chooses among several.
TFIDF = {
    "tf-idf": [(1, 100, None)],
    "tf-idf tuned": [(1, 10, None), (1, 100, None), (1, 10, "balanced"), (2, 100, None), (2, 10, "balanced")],
}
ALL_MODELS = ("text-only", *SUPPORT_MODELS, "set-only", *SEMANTIC, *TFIDF)
# Validating only after the last step saves a fifth of the time, and the rate has decayed to zero by then.
TRAINING = {"encoder": "google/bert_uncased_L-2_H-128_A-2", "min_code_count": 10, "eval_steps": 10**9}


@dataclass
class Table:
    dataset: Callable[[Path, Path], Path]
    models: tuple[str, ...]
    scoring: dict = field(default_factory=dict)
    training: dict = field(default_factory=dict)


VAERS_SCORING, VAERS_TRAINING = {"support_size": 2, "min_codes": 3}, {"num_train_epochs": 2}
# The note is read as in the paper: one vector from the first token, and no search for each label.
FIRST_TOKEN = {"model_config": '{"label_attention": false, "pooling": "first"}'}
PAIR = ("text-only", "pooled-attention")
TABLES = {
    "codiesp": Table(support_data.codiesp, ALL_MODELS, {"support_size": 2}),
    "vaers": Table(support_data.vaers, ALL_MODELS, VAERS_SCORING, VAERS_TRAINING),
    "readmission": Table(
        support_data.readmission, ("text-only", *SUPPORT_MODELS, "set-only"), training={"encoder": "tiny"}
    ),
    "vaers-first-token": Table(support_data.vaers, PAIR, VAERS_SCORING, VAERS_TRAINING | FIRST_TOKEN),
    "codiesp-first-token": Table(support_data.codiesp, PAIR, {"support_size": 2}, FIRST_TOKEN),
}


def score_model(name: str, table: Table, dataset: Path, folder: Path) -> dict:
    architecture, _, embeddings = name.partition(" ")
    if not (folder / "config.json").exists():
        options = TRAINING | table.training | {"set_embeddings": embeddings or None, "save_strategy": "no"}
        train(model=architecture, dataset=str(dataset), output_dir=str(folder), disable_tqdm=True, **options)
    model, tokenizer = load_model(folder)
    return {
        split: evaluate_model(model, tokenizer, dataset, split, analyses=False, bootstrap=0, **table.scoring)
        for split in SPLITS
    }


def score_tfidf(name: str, table: Table, dataset: Path, like: Path) -> dict:
    """A logistic regression a label, on the labels and cells of the model in `like`."""
    (model, tokenizer), splits, cases = load_model(like), load_dataset(dataset), {}
    for split, rows in splits.items():
        examples = Examples(rows, tokenize_split(tokenizer, rows))
        cases[split] = Cases(model.config, examples, **({} if split == "train" else table.scoring))
    texts = {split: splits[split][cases[split].rows]["text"] for split in splits}

    def fitted(words: int, strength: float, class_weight: str | None) -> dict:
        vectorizer = TfidfVectorizer(ngram_range=(1, words), min_df=2, sublinear_tf=True).fit(texts["train"])
        features = {split: vectorizer.transform(texts[split]) for split in splits}
        learner = LogisticRegression(
            C=strength, class_weight=class_weight, solver="liblinear", dual=True, random_state=0
        )
        scores: dict[str, list] = {split: [] for split in SPLITS}
        for labels in cases["train"].labels.T:
            learner.fit(features["train"], labels)
            for split in SPLITS:
                scores[split].append(learner.decision_function(features[split]))
        return {split: {"diagnoses": diagnosis_metrics(cases[split], np.transpose(scores[split]))} for split in SPLITS}

    return max((fitted(*settings) for settings in TFIDF[name]), key=validation_score)


def validation_score(result: dict) -> float:
    figures = result["validation"]["diagnoses"]
    return (figures["macro_auroc"] + figures["map"]) / 2


def print_table(title: str, results: dict[str, dict]) -> None:
    def cell(figures: dict, name: str) -> str:
        error = figures[f"{name}_se"]
        return f"{100 * figures[name]:.2f}" + ("" if error is None else f" ± {100 * error:.2f}")

    test = results["text-only"]["test"]
    print(f"\n{title}: {test['rows']} test rows, {test['diagnoses']['labels']} labels\n")
    print("| model | validation score | macro AUROC | mAP | nDCG@30 |\n| --- | --- | --- | --- | --- |")
    for name, result in results.items():
        cells = (cell(result["test"]["diagnoses"], figure) for figure in ("macro_auroc", "map", "ndcg_at_30"))
        print(f"| {name} | {100 * validation_score(result):.2f} | {' | '.join(cells)} |")
    best = max(
        (name for name in results if name.startswith(SUPPORT_MODELS)), key=lambda n: validation_score(results[n])
    )
    for other in (name for name in ("text-only", *TFIDF) if name in results):
        ours, theirs = (results[name]["test"]["diagnoses"] for name in (best, other))
        auroc, precision = (100 * (ours[figure] - theirs[figure]) for figure in ("macro_auroc", "map"))
        print(
            f"\n{best}, the best on validation, against {other}: {auroc:+.2f} AUROC, {precision:+.2f} mAP", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("tables", nargs="*", help=f"Any of {', '.join(TABLES)}. By default, all.")
    arguments = parser.parse_args()
    for title in arguments.tables or TABLES:
        table, folder, results = TABLES[title], arguments.work / "models" / title, {}
        dataset = table.dataset(arguments.data, arguments.work)
        for name in table.models:
            saved = folder / f"{name}.json"
            if not saved.exists():
                if name in TFIDF:
                    result = score_tfidf(name, table, dataset, folder / "text-only")
                else:
                    result = score_model(name, table, dataset, folder / name)
                saved.write_text(json.dumps(result))
            results[name] = json.loads(saved.read_text())
        print_table(title, results)


if __name__ == "__main__":
    main()
