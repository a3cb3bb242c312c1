"""Whether a default-recipe DynPL model keeps a note's problems when sentences that list none are added to it.

python -m benchmarks.long_notes MODEL --dataset DIR [--notes N]
"""

import argparse
from pathlib import Path

import numpy as np

import hf_dynpl
from hf_dynpl.evaluation.evidence import likely_problems
from hf_dynpl.evaluation.run import model_fold

SENTENCES, TIMES = 3000, (3, 20)


def listed(pipe, texts):
    return [{problem["code"] for problem in problems} for problems in likely_problems(pipe, texts, max_evidence=0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--dataset", type=Path, required=True)
    parser.add_argument("--notes", type=int, default=100, help="how many to draw from the test split")
    args = parser.parse_args()
    pipe, rng = hf_dynpl.pipeline(args.model), np.random.default_rng(0)
    config, usual = pipe.model.config, pipe.model.config.usual_tokens
    splits = hf_dynpl.load_dataset(args.dataset, model_fold(pipe.model, args.dataset))
    texts = splits["test"].shuffle(0, keep_in_memory=True)["text"][: args.notes]
    sentences = [f"{part.strip()}." for text in splits["validation"]["text"][:SENTENCES] for part in text.split(". ")]
    sentences = [sentences[place] for place in rng.permutation(len(sentences))[:SENTENCES]]
    filler = [sentence for sentence, codes in zip(sentences, listed(pipe, sentences), strict=True) if not codes]
    tokens, before = np.mean([len(ids) for ids in pipe.tokenizer(filler)["input_ids"]]), listed(pipe, texts)
    print(f"{len(texts)} notes that list {sum(map(len, before))} problems; usual_tokens is {usual}.\n")
    print("| tokens added | sharpened | problems kept | new problems a note |\n| --- | --- | --- | --- |")
    for times in TIMES:
        draws = rng.integers(len(filler), size=(len(texts), round(times * usual / tokens)))
        longer = [" ".join([text, *(filler[place] for place in row)]) for text, row in zip(texts, draws, strict=True)]
        for config.usual_tokens in (usual, None):
            pairs = list(zip(before, listed(pipe, longer), strict=True))
            kept = sum(len(old & new) for old, new in pairs) / sum(map(len, before))
            added = np.mean([len(new - old) for old, new in pairs])
            print(f"| {times * usual:,} | {config.usual_tokens is not None} | {kept:.0%} | {added:.1f} |")


if __name__ == "__main__":
    main()
