"""Running our commands as real processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}


def launch_pair(*arguments):
    """`accelerate launch` with the CPU config that we ship, on a free loopback port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config = ROOT / "train_scripts/configs/cpu.yaml"
    command = [sys.executable, "-m", "accelerate.commands.launch", "--config_file", config, "--main_process_port", port]
    environment = ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [*map(str, [*command, *arguments])], env=environment, capture_output=True, text=True, timeout=600
    )
