"""`accelerate launch train_scripts/train.py`, with the flags of `hf-dynpl train` or one YAML file."""

import sys

from hf_dynpl_cli.errors import command_errors
from hf_dynpl_cli.train import run_training

if __name__ == "__main__":
    with command_errors():
        run_training(sys.argv[1:], "accelerate launch train_scripts/train.py")
