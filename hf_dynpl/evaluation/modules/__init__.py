"""Our metrics as `evaluate` modules. Only loading one imports `evaluate`, which takes seconds."""

from pathlib import Path
from typing import Any

METRICS = ("outcome_ranking", "problem_ranking", "diagnosis_ranking")


def metric_path(name: str) -> str:
    """What `evaluate.load` and `evaluate.combine` take. Given a bare name, they would look for it on the network."""
    if name not in METRICS:
        raise ValueError(f"Unknown metric: {name}. Choose from: {', '.join(METRICS)}.")
    return str(Path(__file__).with_name(f"{name}.py"))


def load_metric(name: str, **options: Any) -> Any:
    """One of `METRICS`, with the options of `evaluate.load`.

    Patients' scores and labels stay in memory. `evaluate` needs its cache files only to join several processes.
    """
    path = metric_path(name)
    try:
        import evaluate
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}. `pip install evaluate` adds it.") from None
    return evaluate.load(path, **{"keep_in_memory": options.get("num_process", 1) == 1} | options)
