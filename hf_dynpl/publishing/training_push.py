"""`--push-to-hub` in training: its options, which the Trainer must never see, and the checks before a run."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers.hf_argparser import HfArg

from dataset_builders import read_manifest
from hf_dynpl.auto import load_model
from hf_dynpl.models.hub_repo import HubRepo
from hf_dynpl.training.arguments import require_folders

logger = logging.getLogger(__name__)


@dataclass
class PushArguments:
    """What `--push-to-hub` takes beside the `--hub-*` flags of `TrainingArguments`."""

    public: bool = HfArg(default=False, help="With --push-to-hub: a public repo. By default it is private.")
    data_owner_approved: bool = HfArg(
        default=False, help="With --public, for data that is not open or synthetic: its owner agrees."
    )


def take_repo(options: dict[str, Any]) -> HubRepo | None:
    """Take every Hub option out of a run's `options`, and give the repo that they name, if they ask for a push.

    The Trainer would upload the whole output folder, and it pickles its arguments, token and all, into checkpoints.
    """
    ours = ("push_to_hub", "public", "data_owner_approved")
    hub = {name: options.pop(name) for name in list(options) if name.startswith("hub_") or name in ours}
    if not hub.pop("push_to_hub", False):
        if hub:
            logger.info("Nothing will be uploaded, since --push-to-hub is not given.")
        return None
    if hub.get("hub_strategy", "end") != "end" or hub.get("hub_always_push"):
        raise ValueError("Only the finished model is uploaded. Leave out --hub-strategy and --hub-always-push.")
    if hub.get("public") and hub.get("hub_private_repo"):
        raise ValueError("--public and --hub-private-repo contradict each other. Give one of them.")
    require_folders(options)
    return HubRepo(
        hub.get("hub_model_id") or Path(options["output_dir"]).expanduser().resolve().name,
        private=False if hub.get("public") else hub.get("hub_private_repo"),
        data_owner_approved=hub.get("data_owner_approved", False),
        token=hub.get("hub_token"),
        revision=hub.get("hub_revision"),
    )


def expected_provenance(options: dict[str, Any]) -> dict[str, Any]:
    """As much of the finished model's provenance as decides where it may go."""
    provenance: dict[str, Any] = {"access": read_manifest(options["dataset"]).access}
    if options.get("init_from"):
        provenance["parent"] = load_model(options["init_from"])[0].config.provenance
    return provenance
