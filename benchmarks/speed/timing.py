"""Timing calls and commands."""

import contextlib
import gc
import io
import subprocess
import sys
import time

import numpy as np
import torch

from hf_dynpl.models.ops import has_fast_bfloat16
from hf_dynpl_cli.main import app

ENOUGH_SECONDS, LONG_SECONDS = 0.3, 1.0
HF_DYNPL = ("-m", "hf_dynpl_cli")
# A process's peak memory starts at its parent's, so a small one stands between the benchmark and what it measures.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def now():
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(call, *arguments, **options):
    start = now()
    call(*arguments, **options)
    return now() - start


def in_turn(*calls):
    """Each call's median seconds. The first round only warms up, unless it is so long that warming up is lost in it."""
    gc.freeze()  # One collection over all that is imported takes longer than most calls, and would land on either side.
    rounds = [[seconds(call) for call in calls]]
    if sum(rounds[0]) < LONG_SECONDS:
        rounds = []
        while np.sum(rounds) < ENOUGH_SECONDS:
            rounds.append([seconds(call) for call in calls])
    gc.unfreeze()
    return np.median(rounds, axis=0).tolist()


def precisions(device):
    return ["float32", "bfloat16"] if has_fast_bfloat16(torch.device(device)) else ["float32"]


def command(*arguments):
    """Run `hf-dynpl` in this process, without its output."""
    with contextlib.redirect_stdout(io.StringIO()):
        app([*map(str, arguments)], standalone_mode=False)


def python(*arguments):
    """Run Python in a process of its own, and give its output."""
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def peak_bytes(*arguments):
    """Run Python in a process of its own, and give its peak resident memory."""
    return int(python("-c", _PEAK, sys.executable, *arguments)) * (1 if sys.platform == "darwin" else 1024)
