"""`hf-dynpl train`, and the code behind train_scripts/train.py."""

from collections.abc import Sequence

import typer

# The flags are transformers' own, so its parser reads them, and prints the help.
PASS_FLAGS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def train(context: typer.Context) -> None:
    """Train a model on a built dataset."""
    run_training(context.args, "hf-dynpl train")


def run_training(argv: Sequence[str], program: str) -> None:
    from hf_dynpl.training import run
    from hf_dynpl.training.arguments import parse_options

    run.train(**parse_options(argv, program))
