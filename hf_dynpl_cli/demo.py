"""`hf-dynpl demo`."""

import logging
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.report import report_files

logger = logging.getLogger(__name__)

OUTCOME = "readmission_30d"
# Fewer passes than the default recipes would make, so that two cores finish in about two minutes.
PROBLEM_LIST_EPOCHS, DIAGNOSIS_EPOCHS = 4, 8


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the data and the models.")] = Path("hf-dynpl-demo"),
    patients: Annotated[int, typer.Option(min=100, help="How many patients to synthesise.")] = 700,
) -> None:
    """Synthesise a hospital's tables, build, train both model families, and write their reports. Needs no download."""
    from dataset_builders.synth import synthesize
    from hf_dynpl_cli.display import plain_console

    _check_folder(out)
    logger.info("Synthesising %d patients.", patients)
    synthesize(out / "synthetic-mimic", patients, "mimic3", 0)
    console = plain_console()
    console.print("Every patient below is synthetic. This is research software, not a medical device.")
    problem_list = _train(out, "icu", model="dynpl", num_train_epochs=PROBLEM_LIST_EPOCHS)
    _show_problem_list(console, *problem_list)
    diagnosis = {"model": "pooled-attention", "encoder": "tiny", "num_train_epochs": DIAGNOSIS_EPOCHS}
    differential = _train(out, "admission", **diagnosis)
    _show_differential(console, *differential)

    report_files(problem_list[0], [problem_list[1]], out / "report.html", {}, outcome=OUTCOME)
    report_files(differential[0], [differential[1]], out / "differentials.html", {})
    _show_next_steps(console, out)


def _check_folder(out: Path) -> None:
    """The demo replaces its earlier output, and a user's own datasets and models may have the same names."""
    from dataset_builders import read_manifest
    from dataset_builders.manifest import MANIFEST

    for name in ("icu", "admission", "dynpl", "pooled-attention", "report.html", "differentials.html"):
        is_real = (out / name / MANIFEST).exists() and read_manifest(out / name).access != "synthetic"
        if is_real or ((out / name).exists() and not (out / "synthetic-mimic").is_dir()):
            raise FileExistsError(f"The demo would replace {out / name}, which it did not write. Name another --out.")


def _show_next_steps(console: Any, out: Path) -> None:
    console.rule("Next")
    lines = [
        f"The datasets and models are in {out}. Open the test patients' reports in a browser:",
        *(f"  {(out / name).resolve().as_uri()}" for name in ("report.html", "differentials.html")),
        "To paste a note, or to confirm and rule out diagnoses, open the app. It needs the `app` extra:",
        '  pip install ".[app]"',
        "  " + shlex.join(["hf-dynpl", "serve", str(out / "dynpl"), str(out / "pooled-attention")]),
    ]
    console.print("\n".join(lines), soft_wrap=True)


def _train(out: Path, task: str, **options: Any) -> tuple[Any, Path]:
    """Build one task's dataset and train on it. Gives the model's pipeline and the dataset's folder."""
    import datasets

    from dataset_builders import MimicBuilder

    datasets.disable_progress_bars()  # A build of this size takes a second.
    logger.info("Building the %s dataset, and training %s on it.", task, options["model"])
    MimicBuilder.build(out / task, schema="mimic3", paths=[out / "synthetic-mimic"], task=task, corpus=False)

    import hf_dynpl
    from hf_dynpl.training.run import train

    folder = train(dataset=str(out / task), output_dir=str(out / options["model"]), overwrite=True, **options)
    return hf_dynpl.pipeline(folder), out / task


def _show_problem_list(console: Any, pipe: Any, dataset: Path) -> None:
    from hf_dynpl import load_dataset
    from hf_dynpl.evaluation.run import evaluate_model
    from hf_dynpl.models.wording import percent
    from hf_dynpl_cli.display import problem_table, ranking_table

    console.rule("DynPL on the test patients")
    console.print(ranking_table(evaluate_model(pipe.model, pipe.tokenizer, dataset)))
    test = load_dataset(dataset)["test"]
    stay, result = max(
        zip(test["id"], pipe(test, outcome=OUTCOME), strict=True), key=lambda pair: pair[1]["risks"][OUTCOME]
    )
    console.rule(f"Problem list for {OUTCOME}: stay {stay}, the most at risk")
    console.print("Risks: " + ", ".join(f"{name} {percent(risk)}" for name, risk in result["risks"].items()))
    console.print(problem_table(result, OUTCOME))


def _show_differential(console: Any, pipe: Any, dataset: Path) -> None:
    from hf_dynpl import load_dataset
    from hf_dynpl.evaluation.run import evaluate_model
    from hf_dynpl_cli.display import differential_table

    console.rule("Diagnosis prediction on the test patients")
    figures = evaluate_model(pipe.model, pipe.tokenizer, dataset, support_size=2, analyses=False)["diagnoses"]
    console.print(f"Given two codes: macro AUROC {figures['macro_auroc']:.3f}, mAP {figures['map']:.3f}")
    admission = max(load_dataset(dataset)["test"], key=lambda row: len(row["codes"]))
    note = pipe.encode(admission["text"])
    before = pipe.what_if(note, top_k=None)
    console.rule(f"Differential for admission {admission['id']}, from its admission note alone")
    console.print(differential_table(before[:8]))

    # Of the diagnoses that this patient really has, the one that the list would learn most from.
    config = pipe.model.config
    indices = config.label_indices()
    true = {config.problem_codes[index] for code in admission["codes"] for index in indices.get(code, ())}
    checks = pipe.check_next(note, top_k=None, candidates=len(before))
    confirmed = max((check for check in checks if check["code"] in true), key=lambda check: check["shift_if_confirmed"])
    console.rule(f"After confirming: {confirmed['name']}")
    console.print(differential_table(pipe.what_if(note, support=[confirmed["code"]], top_k=8), before))
