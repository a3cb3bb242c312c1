"""Every page's code blocks run, in order, in an empty folder. docs/development.md has the rules."""

import doctest
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock
from urllib.request import urlopen

import pytest

from tests.docs import manual
from tests.docs.commands import as_hf_dynpl, check_flags, is_benchmark

# A new user follows this page with nothing at hand.
FROM_NOTHING = "docs/quickstart.md"
DEFAULT_ADDRESS = "http://127.0.0.1:7860"


class Reader:
    """Follows one page."""

    def __init__(self, cli, provide, cleanup):
        self.cli, self.provide, self.cleanup = cli, provide, cleanup
        self.names, self.app_url = {}, None

    def sh(self, block):
        for command in block.commands():
            arguments = manual.words(command)
            if is_benchmark(arguments):
                check_flags(arguments)
                continue
            self.provide(command)
            if (ours := as_hf_dynpl(arguments)) is not None:
                (self.serve if ours[0] == "serve" else self.hf_dynpl)(*ours)
            elif arguments[0] == "curl":
                self.curl(*arguments[1:])
            else:
                assert arguments[0] in ("cat", "echo"), f"Mark the block with `{command}` as not run."
                succeed("sh", "-c", command)

    def hf_dynpl(self, *arguments):
        done = self.cli(*arguments)
        assert done.status == 0, f"hf-dynpl {' '.join(arguments)}\n{done.err}"
        return done.out

    def serve(self, *arguments):
        """On a free port, and until the page ends, as if in a second terminal."""
        from hf_dynpl.app import RunningApp

        stop = RunningApp.stop
        with mock.patch.multiple(RunningApp, wait=lambda app: self.cleanup.callback(stop, app), stop=lambda _: None):
            self.app_url = self.hf_dynpl(*arguments, "--port=0").strip()
        with urlopen(self.app_url) as response:
            assert b"<html" in response.read()

    def curl(self, url, *options):
        assert self.app_url and url.startswith(f"{DEFAULT_ADDRESS}/"), "curl may ask only the page's own app."
        if shutil.which("curl"):
            succeed("curl", "--fail-with-body", url.replace(DEFAULT_ADDRESS, self.app_url), *options)

    def python(self, block):
        self.provide(block.text)
        if "trust_remote_code" in block.text:  # It is for those without hf-dynpl, and would change our Auto classes.
            succeed(sys.executable, "-c", block.text)
        else:
            exec(compile("\n" * block.line + block.text, manual.ROOT / block.page, "exec"), self.names)

    def pycon(self, block):
        self.provide(block.text)
        examples = doctest.DocTestParser().get_doctest(block.text, self.names, block.page, block.page, block.line)
        assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def code_blocks(page):
    return [block for block in manual.blocks(page) if block.language in manual.CODE]


@pytest.mark.parametrize("page", [page for page in manual.PAGES if code_blocks(page)])
def test_a_pages_examples_run(page, cli, stock, miniature, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    with ExitStack() as cleanup:
        reader = Reader(cli, lambda code: page == FROM_NOTHING or stock.provide(code, Path()), cleanup)
        for block in code_blocks(page):
            if block.reason_not_run is None:
                getattr(reader, block.language)(block)
            elif block.language == "sh":
                for command in block.commands():
                    check_flags(manual.words(command))
            else:
                compile(block.text, page, "exec")


@pytest.mark.parametrize(
    ("command", "mistake"),
    [
        ("hf-dynpl build mimic3 raw --out icu", "--tusk icu"),
        ("hf-dynpl serve icu-model", "--port many"),
        ("accelerate launch --num_processes 2 train_scripts/train.py --dataset icu", "--recipe best"),
        ("OMP_NUM_THREADS=1 python -m benchmarks.speed build", "absent"),
        ("python -m benchmarks.planted_factors out", "--absent"),
    ],
)
def test_a_mistake_is_found_in_a_command_that_is_not_run(command, mistake):
    check_flags(manual.words(command))
    with pytest.raises((Exception, SystemExit)):
        check_flags(manual.words(f"{command} {mistake}"))
