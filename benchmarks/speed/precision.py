"""How far bfloat16 inference moves a trained model's figures."""

from pathlib import Path

import numpy as np

import hf_dynpl
from benchmarks.speed.rows import verdict
from hf_dynpl.evaluation.diagnosis import validate_diagnoses
from hf_dynpl.evaluation.examples import Examples, tokenize_split
from hf_dynpl.evaluation.metrics import label_aurocs
from hf_dynpl.evaluation.problem_list import ranking_report, score_problem_lists
from hf_dynpl.evaluation.run import model_fold

MOST_AUROC, MOST_MAP = 0.001, 0.002


def shift(what, figure, exact, rounded, most):
    row = {"what": what, "figure": figure, "float32": f"{exact:.5f}", "bfloat16": f"{rounded:.5f}"}
    return row | {"moved": f"{abs(rounded - exact):.5f}"} | verdict(f"at most {most}", abs(rounded - exact) <= most)


def _figures(model, examples):
    """The figures by name, and each problem's own AUROC."""
    if model.config.model_type == "support_set":
        found = validate_diagnoses(model, examples, None)
        return {"macro AUROC": found["macro_auroc"], "mAP": found["map"]}, []
    scored = score_problem_lists(model, examples)
    report = ranking_report(model.config, scored)
    figures = {f"{name} AUROC": found["auroc"] for name, found in report["outcomes"].items()}
    if "problems" not in report:
        return figures, []
    figures |= {f"problems' {mean} AUROC": report["problems"][f"{mean}_auroc"] for mean in ("micro", "macro")}
    return figures, label_aurocs(scored["problem_labels"], scored["problem_logits"])


def bfloat16(work):
    """Test figures with `--dtype bfloat16` and without, of each `--trained` model or else of DynPL after one epoch."""
    for folder, dataset in work.trained or [(work.model("dynpl", work.many_short), work.dataset(work.many_short))]:
        pipes = [hf_dynpl.pipeline(folder, device=work.device, dtype=dtype) for dtype in ("float32", "bfloat16")]
        split = hf_dynpl.load_dataset(dataset, model_fold(pipes[0].model, dataset))["test"]
        examples, what = Examples(split, tokenize_split(pipes[0].tokenizer, split)), Path(folder).name
        (exact, each), (rounded, each_rounded) = (_figures(pipe.model, examples) for pipe in pipes)
        for name in (name for name in exact if exact[name] is not None):
            yield shift(what, name, exact[name], rounded[name], MOST_MAP if name == "mAP" else MOST_AUROC)
        pairs = np.array([pair for pair in zip(each, each_rounded, strict=True) if None not in pair])
        if len(pairs):
            moves = np.abs(pairs[:, 0] - pairs[:, 1])
            figure = f"the most moved of {len(pairs)} problems' AUROCs ({(moves > MOST_AUROC).sum()} moved too far)"
            yield shift(what, figure, *pairs[moves.argmax()], MOST_AUROC)
