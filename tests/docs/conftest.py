"""What makes the manual's full-size examples quick, and keeps them on this machine."""

import shutil
import socket
from pathlib import Path

import pytest

from dataset_builders import synth
from hf_dynpl.studies import study
from hf_dynpl.studies.changes import change_study
from hf_dynpl.training import encoders, run
from tests.docs.stock import PATIENTS, Stock
from tests.hf_dynpl.publishing import conftest as publishing
from tests.hf_dynpl.studies import conftest as studies

hub, brief_preparation = publishing.hub, studies.brief_preparation
# One step could not open the gate.
ONE_STEP = {"max_steps": 1, "per_device_train_batch_size": 4, "gate_threshold": 0, "bf16": False, "disable_tqdm": True}
RESOLVE = socket.getaddrinfo


@pytest.fixture(scope="session")
def stock(tmp_path_factory):
    return Stock(tmp_path_factory.mktemp("stock"))


@pytest.fixture
def miniature(stock, hub, monkeypatch):
    def wrap(module, name):
        real = getattr(module, name)
        return lambda wrapper: monkeypatch.setattr(module, name, lambda *args, **more: wrapper(real, *args, **more))

    @wrap(run, "training_arguments")
    def one_step(real, recipe, given):
        return real(recipe, given | ONE_STEP)

    @wrap(encoders, "_fetch")
    def local_encoder(real, auto_class, name, **options):
        return real(auto_class, name if Path(name).is_dir() else str(stock["path/to/encoder"]), **options)

    @wrap(synth, "synthesize")
    def few_patients(real, folder, patients, schema="mimic3", seed=0):
        if patients > PATIENTS and schema == "mimic3":
            return Path(shutil.copytree(stock["path/to/mimic-iii"], folder))
        return real(folder, min(patients, PATIENTS), schema, seed)

    @wrap(study, "run_study")
    def one_run(real, whole, out):
        """Planning the whole study checks every run's options."""
        job = next(iter(study.study_state(whole, out)))
        variant = job.run.variant
        first = change_study(
            whole,
            datasets=[f"{variant.dataset}={whole.datasets[variant.dataset]}"],
            tables=next(iter(whole.tables), None),
            models=variant.model,
            problems=[variant.problems] if variant.problems else [],
            outcomes=whole.outcomes[-1:],  # The papers' first is too rare for so few patients.
            folds=str(job.run.options["fold"]),
        )
        return real(first, out)

    @wrap(socket, "getaddrinfo")
    def also_the_app(only_the_hub, host, *args, **options):
        return (RESOLVE if host == "127.0.0.1" else only_the_hub)(host, *args, **options)
