"""Run `hf-dynpl` in a process of its own, under caps, and measure it. For Linux.

The processes are forked from one that has done the imports, which take longer than most of these commands.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["hf_dynpl_cli.main", "hf_dynpl_cli.scoring", "hf_dynpl.training.run", "dataset_builders.table"]
)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


@dataclass
class Outcome:
    status: int  # Negative where a signal ended the process.
    err: str
    seconds: float  # Of CPU time.
    megabytes: float  # The peak resident memory, over that at the start.


def _status_bytes(name: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:")) * 1024


def _command(arguments: list[str], stdout: str, stderr: str, caps: dict[int, int], figures: list[float]) -> None:
    from hf_dynpl_cli.main import main

    sys.dont_write_bytecode = True  # A cap on files would cut it short, and break every later import.
    for number, name in enumerate((stdout, stderr), 1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), number)
    for kind, cap in caps.items():
        cap += _status_bytes("VmData") if kind == resource.RLIMIT_DATA else 0
        resource.setrlimit(kind, (cap, cap))
    sys.argv, before = ["hf-dynpl", *arguments], _status_bytes("VmRSS")
    try:
        main()
    finally:
        figures[:] = sum(os.times()[:2]), (_status_bytes("VmHWM") - before) / 1e6


class Command:
    """Starts at once. The caps are on memory beyond the imports', on CPU time, and on the size of any file written."""

    def __init__(
        self,
        *arguments: object,
        stdout: object = os.devnull,
        megabytes: int | None = None,
        seconds: int | None = None,
        file_bytes: int | None = None,
    ) -> None:
        memory = megabytes and megabytes * 10**6
        asked = {resource.RLIMIT_DATA: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_FSIZE: file_bytes}
        caps = {kind: cap for kind, cap in asked.items() if cap}
        self._log, self._figures = tempfile.NamedTemporaryFile("r"), _FORKS.RawArray("d", 2)  # noqa: SIM115
        given = [*map(str, arguments)], str(stdout), self._log.name, caps, self._figures
        self.process = _FORKS.Process(target=_command, args=given)
        environment = os.environ.copy()
        os.environ.update(_ONE_THREAD)  # The first start hands these to the process that all are forked from.
        try:
            self.process.start()
        finally:
            os.environ.clear()
            os.environ.update(environment)

    def wait(self) -> Outcome:
        self.process.join()
        with self._log as log:
            return Outcome(self.process.exitcode or 0, log.read(), *self._figures)
