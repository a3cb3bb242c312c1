"""A model's card, made from its config alone, so that every way of saving a model can write one."""

import math
from collections.abc import Mapping
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from .card_text import (
    BASELINE_SUMMARIES,
    CITATIONS,
    CREDITS,
    ENCODER_SUMMARY,
    EXAMPLE_NOTE,
    INPUTS,
    LIMITS,
    SOURCES,
    SUMMARIES,
    SYNTHETIC,
    TASK_LIMITS,
    code,
    literal,
    one_line,
    plain,
    table,
)
from .provenance import lineage, restriction

Record = Mapping[str, Any]
# By the ending of a figure's name: its type on the Hub, and its name for a reader.
_METRICS = {
    "micro_auroc": ("roc_auc", "micro AUROC"),
    "macro_auroc": ("roc_auc", "macro AUROC"),
    "macro_auprc": ("average_precision", "macro AUPRC"),
    "auroc": ("roc_auc", "AUROC"),
    "map": ("mean_average_precision", "mAP"),
    "ndcg_at_30": ("ndcg_at_30", "nDCG@30"),
}


def source_line(source: str) -> str:
    """The line of the usage example that says where the model is."""
    return f"source = {literal(source)}  # The model's folder, or its Hub repo."


def make_card(config: Any, provenance: Record, task: str, repo_id: str | None = None) -> ModelCard:
    """The card of a model whose pipeline does `task`. Without a `repo_id`, its example runs in the model's folder."""
    kind = provenance.get("model") or getattr(config, "architecture", config.model_type)
    name = repo_id.rpartition("/")[2] if repo_id else f"hf-dynpl {one_line(kind)} model"
    reason, parents = restriction(provenance), list(lineage(provenance))[1:]
    blocks = [
        f"# {plain(name)}",
        f"> {SYNTHETIC}" if _is_synthetic(provenance) else None,
        reason and f"> **Do not pass this model on without the approval of its data's owner.** It {reason}.",
        _summary(config, kind, task),
        "## Usage",
        _usage(config, task, repo_id or "."),
        "## Intended use and limits",
        "\n".join([LIMITS, TASK_LIMITS.get(task) or TASK_LIMITS.get(kind, "")]).strip(),
        "## Data and cohort",
        *_data(provenance),
        *(f"It started from a model that was trained on {_dataset(parent)}." for parent in parents),
        "## Recipe",
        _recipe(config, provenance),
        "## Evaluation",
        *_evaluation(config, provenance),
        *(["## Citation", f"```bibtex\n{CITATIONS[task]}\n```"] if task in CITATIONS else []),
    ]
    metadata = _metadata(config, provenance, name, task).to_yaml()
    return ModelCard(f"---\n{metadata}\n---\n\n" + "\n\n".join(filter(None, blocks)) + "\n")


def _data_access(record: Record) -> Any:
    """Of the run's own data. `access` may be a stricter parent's, and must not make generated notes pass for real."""
    return record.get("data_access", None if "parent" in record else record.get("access"))


def _is_synthetic(record: Record) -> bool:
    return (_data_access(record) or record.get("access")) == "synthetic"


def _dataset(record: Record) -> str:
    source = SOURCES.get(record.get("source", ""))
    if _is_synthetic(record):
        return "synthetic data"
    if source is None:
        return "unrecorded data"
    if _data_access(record) is None and record["source"].startswith("mimic"):
        return f"data in the layout of {source}"
    return source


def _figures(config: Any, provenance: Record) -> list[tuple[str, str, str, float]]:
    """For each validation figure: what it scores, the metric's type and name, and its value."""
    figures = []
    for key, value in sorted((provenance.get("validation") or {}).items()):
        is_outcome = key.endswith("_auroc") and key.removesuffix("_auroc") in getattr(config, "outcomes", ())
        ending = "auroc" if is_outcome else next((end for end in _METRICS if f"_{key}".endswith(f"_{end}")), key)
        if isinstance(value, (int, float)) and math.isfinite(value):
            subject = key.removesuffix(ending).removesuffix("_") or "diagnoses"
            metric_type, metric = _METRICS.get(ending, (key, key))
            figures.append((subject, metric_type, metric, round(value, 4)))
    return figures


def _metadata(config: Any, provenance: Record, name: str, task: str) -> ModelCardData:
    synthetic, encoder = _is_synthetic(provenance), str(provenance.get("encoder"))
    results = [
        EvalResult(
            task_type="text-classification",
            task_name=task,
            dataset_type="synthetic" if synthetic else one_line(provenance.get("source", "unknown")),
            dataset_name=_dataset(provenance),
            dataset_config=f"fold{provenance.get('fold', 0)}" if provenance.get("folds", 1) > 1 else None,
            dataset_split="validation",
            metric_type=one_line(metric_type),
            metric_name=one_line(f"Validation {metric}: {subject}"),
            metric_value=value,
        )
        for subject, metric_type, metric, value in _figures(config, provenance)
    ]
    return ModelCardData(
        library_name="transformers",
        pipeline_tag="text-classification" if getattr(config, "reads_text", True) else None,
        tags=["hf-dynpl", "medical", task, *["synthetic"] * synthetic],
        base_model=encoder if encoder.count("/") == 1 else None,
        inference=False,  # The Hub's widget would invite people to paste notes into a web page.
        model_name=name if results else None,
        eval_results=results or None,
    )


def _summary(config: Any, kind: str, task: str) -> str:
    sentences = [f"A {code(kind)} model, made with hf-dynpl.", SUMMARIES.get(task) or BASELINE_SUMMARIES.get(kind)]
    if task == "problem-list" and config.encoder_config is not None:
        sentences.append(ENCODER_SUMMARY.format(code(config.encoder_config.model_type), config.window_size))
    if outcomes := getattr(config, "outcomes", None):
        sentences.append(f"It gives the risk of {', '.join(map(code, outcomes))}.")
    if task == "diagnosis-prediction":
        sentences.append(INPUTS.get(config.architecture, INPUTS[None]))
        if config.task == "readmission" and config.reads_support:
            sentences.append("The known codes are those of the previous admission.")
    if examples := ", ".join(map(code, config.problem_names[:3])):
        sentences.append(f"Labels: {len(config.problem_codes):,}, such as {examples}.")
    return " ".join(filter(None, sentences))


def _usage(config: Any, task: str, source: str) -> str:
    note = literal(EXAMPLE_NOTE)
    if task == "diagnosis-prediction" and config.reads_support:
        text = "note" if config.reads_text else "''"
        call = f"{{'text': {text}, 'support': {literal(config.problem_codes[:1])}}}"
    elif task == "outcome-prediction" and not config.reads_text:
        call = f"{{'codes': {literal(config.problem_codes[:2])}}}"
    else:
        call = "note"
    lines = [
        "from transformers import pipeline\n",
        source_line(source),
        "pipe = pipeline(model=source, trust_remote_code=True)",
        *([f"note = {note}"] if getattr(config, "reads_text", True) else []),
        f"print(pipe({call}{', top_k=5' if task in SUMMARIES else ''}))",
    ]
    return (
        "```python\n" + "\n".join(lines) + "\n```\n\n"
        "This needs only `transformers` and `torch`, and runs the code that is stored beside the weights. Notes stay "
        "on your machine. With hf-dynpl installed, `hf_dynpl.pipeline(source)` runs the installed code instead."
    )


def _data(provenance: Record) -> list[str]:
    if "source" not in provenance:
        return ["The data that these weights were last trained on is not recorded."]
    sizes = provenance.get("rows", {})
    rows = ", ".join(f"{split} {sizes[split]:,}" for split in ("train", "validation", "test") if split in sizes)
    fold = f" This is fold {provenance.get('fold')} of {provenance['folds']}." if provenance.get("folds", 1) > 1 else ""
    flow = [
        (plain(step["step"]), f"{step['dropped']:,}", f"{step['remaining']:,}") for step in provenance.get("flow", ())
    ]
    facts = {key: provenance[key] for key in ("task", "access", "seed", "fingerprint") if key in provenance}
    return [
        f"Trained on {_dataset(provenance)}. Split: {plain(provenance.get('split_rule', 'not recorded'))}.{fold} "
        f"Rows: {rows or 'not recorded'}.",
        table(("cohort step", "dropped", "remaining"), flow) if flow else "",
        table(("dataset", "value"), [(key, code(value)) for key, value in facts.items()]),
        CREDITS.get(provenance["source"], "") if _dataset(provenance) in SOURCES.values() else "",
    ]


def _recipe(config: Any, provenance: Record) -> str:
    if "recipe" not in provenance:
        return "Not recorded."
    settings = {key: provenance.get(key) for key in ("recipe", "encoder", "problem_sets", "min_code_count")}
    settings |= {key: getattr(config, key, None) for key in ("max_tokens", "max_windows", "support_size")}
    settings |= sorted(provenance.get("training", {}).items())
    settings.pop("num_train_epochs" if (settings.get("max_steps") or 0) > 0 else "max_steps", None)
    shown = {key: ", ".join(map(str, value)) if isinstance(value, list) else value for key, value in settings.items()}
    return table(("setting", "value"), [(code(key), code(value)) for key, value in shown.items() if value is not None])


def _evaluation(config: Any, provenance: Record) -> list[str]:
    advice = "`hf-dynpl evaluate MODEL --dataset DIR` scores the test split."
    if not (figures := _figures(config, provenance)):
        return [f"No figures are recorded for these weights. {advice}"]
    rows = [(code(subject), plain(metric), "validation", f"{value:.3f}") for subject, _, metric, value in figures]
    drawn = getattr(config, "task", None) == "diagnosis"
    return [
        f"Measured on the **validation** split of {_dataset(provenance)}. That split also chose the weights, so these "
        f"figures flatter the model: publish test figures instead. {advice}",
        "Each row's support set was drawn from its own codes, and those codes were not scored." * drawn,
        table(("scored", "metric", "split", "value"), rows),
    ]
