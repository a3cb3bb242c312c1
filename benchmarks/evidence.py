"""The figures of docs/evidence.md, as Markdown, for DynPL models that were trained on one dataset.

python -m benchmarks.evidence MODEL... --dataset DIR [--raw DIR]
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import hf_dynpl
from benchmarks.evidence_gradient import gradient_evidence
from benchmarks.evidence_wordings import AFFIRMED, WORDINGS
from dataset_builders import read_manifest
from hf_dynpl.evaluation.evidence import likely_problems, mention_errors, span_agreement
from hf_dynpl.evaluation.evidence_edits import deletion_effect, wording_errors
from hf_dynpl.evaluation.evidence_sources import codiesp_annotations, synthetic_annotations
from hf_dynpl.evaluation.run import model_fold
from hf_dynpl.models.configuration_dynpl import EVIDENCE_METHODS

METHODS = (*EVIDENCE_METHODS, "gradient")


def print_table(title, columns):
    """`columns` has figures by name, for each heading."""

    def cell(figure):
        if not figure["cases"]:
            return ""
        return "{:.3f} ({:.3f}-{:.3f}), n={}".format(figure["value"], *figure["interval"], figure["cases"])

    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    rows = [[name, *(cell(figures[name]) for figures in columns.values())] for name in names]
    print("", *(f"| {' | '.join(row)} |" for row in [[title, *columns], ["---"] * (len(columns) + 1), *rows]), sep="\n")


def problem_phrases(config, texts, annotations):
    """What the notes call each problem most often or, with no annotations, its name."""
    if annotations is None:
        return {code: name.lower() for code, name in zip(config.problem_codes, config.problem_names, strict=True)}
    indices, counts = config.label_indices(), defaultdict(Counter)
    for text, marks in zip(texts, annotations, strict=True):
        for start, end, code, kind in marks:
            for index in indices.get(code, ()) if kind == "affirmed" else ():
                counts[config.problem_codes[index]][text[start:end].lower()] += 1
    return {code: found.most_common(1)[0][0] for code, found in counts.items()}


def compare_methods(pipe, texts, annotations, methods, lists):
    config, columns = pipe.model.config, {}
    for method in methods:
        if method != "gradient":
            found = lists if method == config.evidence_method else likely_problems(pipe, texts, evidence_method=method)
        elif pipe.model.encoder is None:
            found = [gradient_evidence(pipe, *note) for note in zip(texts, lists, strict=True)]
        else:
            continue
        columns[method] = (span_agreement(config, found, annotations) if annotations else {}) | deletion_effect(
            pipe, texts, found
        )
    return columns


def print_speed(pipe, texts):
    """The least CPU time of three passes."""
    options = {"no evidence": {"max_evidence": 0}} | {name: {"evidence_method": name} for name in EVIDENCE_METHODS}
    times = defaultdict(list)
    for name in [*options] * 3:
        start = time.process_time()
        pipe(texts, **options[name])
        times[name].append((time.process_time() - start) * 1000 / len(texts))
    print("\nCPU time a note, 14 problems:", ", ".join(f"{name} {min(found):.2f} ms" for name, found in times.items()))


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--dataset", type=Path, required=True)
    parser.add_argument("--raw", type=Path, help="CodiEsp's folder or the synthetic database, for their annotations")
    parser.add_argument("--split", default="test", choices=["train", "validation", "test"])
    parser.add_argument("--notes", type=int, default=250, help="how many to draw from the split")
    parser.add_argument("--methods", nargs="*", default=METHODS, choices=METHODS, help="compared on the first model")
    parser.add_argument("--speed", action="store_true", help="time the pipeline too")
    args = parser.parse_args(argv)

    pipes, manifest = {str(folder): hf_dynpl.pipeline(folder) for folder in args.models}, read_manifest(args.dataset)
    folds = {model_fold(pipe.model, args.dataset) for pipe in pipes.values()}
    if len(folds) > 1:
        parser.error("The models are of different folds. Measure each fold's by themselves.")
    rows = hf_dynpl.load_dataset(args.dataset, folds.pop())[args.split]
    rows = rows.select(np.sort(np.random.default_rng(0).permutation(len(rows))[: args.notes]), keep_in_memory=True)
    read = codiesp_annotations if manifest.source == "codiesp" else synthetic_annotations
    texts, annotations = list(rows["text"]), args.raw and read(args.raw, rows)
    language = manifest.options.get("language", "en")
    print(f"{len(texts)} {args.split} notes of {args.dataset}, with 95% intervals from drawing notes.")

    mentions, wordings = {}, {}
    for number, (name, pipe) in enumerate(pipes.items()):
        config, lists = pipe.model.config, likely_problems(pipe, texts)
        if number == 0 and args.methods:
            print_table(f"evidence of {name}", compare_methods(pipe, texts, annotations, args.methods, lists))
        if args.speed:
            print_speed(pipe, texts)
        if annotations and read is synthetic_annotations:
            mentions[name] = mention_errors(config, lists, annotations)
        phrases = problem_phrases(config, texts, annotations)
        wordings[name] = wording_errors(pipe, texts, phrases, WORDINGS[language], AFFIRMED[language])
    if mentions:
        print_table("mentions in the notes", mentions)
    print_table("listed after an added sentence", wordings)


if __name__ == "__main__":
    main()
