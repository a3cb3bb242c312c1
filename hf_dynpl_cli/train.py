"""`hf-dynpl train`, and the code behind train_scripts/train.py."""

import os
from collections.abc import Sequence
from dataclasses import asdict

import typer

from hf_dynpl_cli.push import upload

# The flags are transformers' own, so its parser reads them, and prints the help.
PASS_FLAGS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def train(context: typer.Context) -> None:
    """Train a model on a built dataset."""
    run_training(context.args, "hf-dynpl train")


def run_training(argv: Sequence[str], program: str) -> None:
    from hf_dynpl.publishing.training_push import PushArguments, expected_provenance, take_repo
    from hf_dynpl.training import run
    from hf_dynpl.training.arguments import parse_options

    options = parse_options(argv, program, PushArguments)
    repo = take_repo(options)
    if repo is not None:
        repo.permit(expected_provenance(options))
    if repo is None or os.environ.get("RANK", "0") != "0":
        run.train(**options)
        return

    def open_repo() -> None:
        repo.open()
        repo.require_write_access()

    folder = run.train(None, open_repo, **options)
    try:
        upload(folder, **asdict(repo))
    except (ValueError, OSError) as error:
        raise OSError(
            f"{error}\nThe model is finished and saved: `hf-dynpl push {folder} {repo.repo_id}` uploads it."
        ) from None
