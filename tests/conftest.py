import logging
import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests import toy

# Property tests draw the same examples on every run, however slow the machine.
settings.register_profile("seeded", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

# A background job ignores these, and so would the commands that tests interrupt. A handler is not inherited.
for stop in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(stop) == signal.SIG_IGN:
        signal.signal(stop, lambda *_: None)


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data that tests compare with. It is not part of the repository."""
    folder = os.environ.get("HF_DYNPL_TEST_DATA")
    if not folder:
        pytest.skip("HF_DYNPL_TEST_DATA is unset: it names the folder of real data (docs/development.md)")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `hf-dynpl` in this process, and give its exit status, standard output and standard error."""
    from hf_dynpl_cli.main import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["hf-dynpl", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return SimpleNamespace(status=stop.value.code, **capsys.readouterr()._asdict())

    yield run
    for package in ("dataset_builders", "hf_dynpl", "hf_dynpl_cli"):
        logging.getLogger(package).handlers.clear()


@pytest.fixture(scope="session")
def toy_dataset(tmp_path_factory):
    from dataset_builders import TableBuilder

    folder = tmp_path_factory.mktemp("toy")
    table = toy.write_table(folder / "toy.csv")
    TableBuilder.build(folder / "dataset", path=table, outcome_columns=["died", "returned"])
    return folder / "dataset"


@pytest.fixture(scope="session")
def toy_model(toy_dataset, tmp_path_factory):
    """The folder of a DynPL model trained on the toy dataset. Tests must not change it."""
    from hf_dynpl.training.run import train

    return train(dataset=str(toy_dataset), output_dir=str(tmp_path_factory.mktemp("toy-model")), **toy.QUICK)


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Playwright's event loop holds the thread while it is open, so it closes with each module."""
    from playwright.sync_api import sync_playwright

    program = os.environ.get("HF_DYNPL_TEST_BROWSER") or shutil.which("chromium")
    if not program:
        pytest.skip("There is no `chromium` on the PATH, and HF_DYNPL_TEST_BROWSER is unset")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
