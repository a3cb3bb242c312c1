"""Training and evaluating a study's runs, one after another, and keeping what came of each."""

import gc
import json
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers.utils import CONFIG_NAME

from dataset_builders import read_manifest
from hf_dynpl.auto import pipeline
from hf_dynpl.evaluation.run import evaluate_model
from hf_dynpl.studies.plan import Job
from hf_dynpl.studies.runs import Run
from hf_dynpl.training.run import train
from hf_dynpl.training.trainer import GateNeverOpenedError

logger = logging.getLogger(__name__)

FAILURE = "failure.json"


@dataclass
class Result:
    """A job's figures, or why there are none. With neither, it is yet to be done."""

    figures: dict[str, Any] | None = None
    error: str | None = None

    @property
    def state(self) -> str:
        return "finished" if self.figures else "failed" if self.error else "not run"


class DatasetChangedError(ValueError):
    """No further run can belong to this study."""


def _write_json(file: Path, value: Any) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = file.with_suffix(".part")
    draft.write_text(json.dumps(value, allow_nan=False), encoding="utf-8")
    draft.replace(file)


class Runner:
    def __init__(self, out: Path) -> None:
        self.runs, self.shared = out / "runs", out / ".hf-dynpl-shared"
        self._failures: dict[str, str] = {}

    def kept(self, job: Job) -> Result:
        """What an earlier call left. Only a gate that never opened is final: other failures may pass."""
        if (file := self.runs / job.file).exists():
            try:
                return Result(json.loads(file.read_bytes()))
            except ValueError:
                logger.warning("%s is damaged, and will be made again.", file)
        return Result(error=self._final_failure(job.run))

    def _final_failure(self, run: Run) -> str | None:
        file = self.runs / run.name / FAILURE
        failure = json.loads(file.read_bytes()) if file.exists() else {}
        return failure["error"] if failure.get("final") else None

    def do(self, job: Job) -> Result:
        try:
            figures = self._evaluate(job)
        except DatasetChangedError:
            raise
        except Exception as error:  # Running out of memory too: a smaller model may still fit.
            is_explained = isinstance(error, ValueError | OSError | ImportError)
            logger.error("Failed: %s", _message(error), exc_info=not is_explained)
            return Result(error=_message(error))
        finally:
            if torch.cuda.is_initialized():  # The next run needs the memory, and a Trainer refers to itself.
                gc.collect()
                torch.cuda.empty_cache()
        _write_json(self.runs / job.file, figures)
        return Result(figures)

    def forget_shared(self) -> None:
        shutil.rmtree(self.shared, ignore_errors=True)

    def _evaluate(self, job: Job) -> dict[str, Any]:
        device, options = "cpu" if job.run.options.get("use_cpu") else None, dict(job.options)
        folder = self._trained(job.run)
        if job.baseline is not None:
            other = pipeline(self._needed(job.baseline), device=device)
            options["baseline"] = other.model, other.tokenizer
        pipe = pipeline(folder, device=device)
        figures = evaluate_model(pipe.model, pipe.tokenizer, job.run.options["dataset"], **options)
        _require_same_data(job.run)
        return figures | _weights(pipe.model)

    def _needed(self, run: Run) -> Path:
        try:
            return self._trained(run)
        except DatasetChangedError:
            raise
        except Exception as error:
            raise ValueError(f"It needs {run.title}, which failed: {_message(error)}") from error

    def _trained(self, run: Run) -> Path:
        _require_same_data(run)
        folder = self.runs / run.name
        model = folder / "model"
        if (model / CONFIG_NAME).exists():
            return model
        if earlier := self._failures.get(run.name) or self._final_failure(run):
            raise ValueError(earlier)
        parent = {"init_from": str(self._needed(run.parent))} if run.parent else {}
        _write_json(folder / "options.json", run.options | parent)
        (folder / FAILURE).unlink(missing_ok=True)
        try:
            # The folder's name vouches for the settings, so those of an unfinished run can differ only in paths.
            train(self.shared, **run.options, **parent, output_dir=str(model), overwrite=True)
        except Exception as error:
            self._failures[run.name] = _message(error)
            _write_json(folder / FAILURE, {"error": _message(error), "final": isinstance(error, GateNeverOpenedError)})
            raise
        return model


def _message(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError | OSError) and str(error) else f"{type(error).__name__}: {error}"


def _require_same_data(run: Run) -> None:
    if read_manifest(run.options["dataset"]).fingerprint != run.manifest.fingerprint:
        raise DatasetChangedError(
            f"{run.options['dataset']} was built again while the study ran. Repeat the command to study the new data."
        )


def _weights(model: Any) -> dict[str, Any]:
    """Each problem's weight for each outcome, before calibration, as the DynPL paper reports it."""
    config = model.config
    if not (getattr(config, "outcomes", None) and config.problem_codes):
        return {}
    problems = list(zip(config.problem_codes, config.problem_names, strict=True))
    return {
        "weights": {
            outcome: {code: {"name": name, "weight": w} for (code, name), w in zip(problems, weights, strict=True)}
            for outcome, weights in zip(config.outcomes, model.outcome_layer.weight.tolist(), strict=True)
        }
    }
