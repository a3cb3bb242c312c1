"""`hf-dynpl push`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hf_dynpl_cli.options import Model


def push(
    model: Model,
    repo_id: Annotated[str, typer.Argument(metavar="REPO_ID", help="The repo on the Hub, as owner/name.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone download it. By default it is private.")] = False,
    data_owner_approved: Annotated[
        bool,
        typer.Option(
            "--data-owner-approved", help="With --public, for data that is not open or synthetic: its owner agrees."
        ),
    ] = False,
    card: Annotated[Path | None, typer.Option(help="A model card of your own, in place of the model's.")] = None,
    revision: Annotated[str | None, typer.Option(help="A branch, or refs/pr/N. By default, main.")] = None,
    create_pr: Annotated[bool, typer.Option("--create-pr", help="Open a pull request.")] = False,
    message: Annotated[str | None, typer.Option(help="The commit message.")] = None,
) -> None:
    """Upload a model, and nothing else from its folder, to the Hugging Face Hub.

    Log in first with `hf auth login`, or set HF_TOKEN.
    """
    upload(
        model,
        repo_id,
        private=not public,
        data_owner_approved=data_owner_approved,
        card=card,
        revision=revision,
        create_pr=create_pr,
        commit_message=message,
    )


def upload(source: str | Path, repo_id: str, **options: Any) -> None:
    """Push a saved model, and print the address of the commit or pull request."""
    import transformers

    from hf_dynpl.auto import load_model

    transformers.logging.disable_progress_bar()
    model, tokenizer = load_model(source)
    commit = model.push_to_hub(repo_id, tokenizer=tokenizer, **options)
    print(commit.pr_url or commit.commit_url)
