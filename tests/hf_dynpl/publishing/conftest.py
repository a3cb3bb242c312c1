import json
import os
import shutil
import socket

import huggingface_hub
import pytest
import transformers
from huggingface_hub import constants

from hf_dynpl.training.run import train
from tests import toy
from tests.stand_in_hub import TOKEN, StandInHub


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """A stand-in Hub, with a user logged in. This process can reach nothing else, and its children are pointed at it.

    huggingface_hub read its settings when it was imported, so they are replaced where it keeps them.
    """
    server, home = StandInHub(), tmp_path / "hf-home"
    for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING")) or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    environment = {"HF_ENDPOINT": server.url, "HF_HOME": home, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": 1}
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    settings = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    for client in (huggingface_hub.hf_api.api, transformers.utils.hub.hf_api()):
        monkeypatch.setattr(client, "endpoint", server.url)
    resolve = socket.getaddrinfo

    def only_the_stand_in(host, port, *args, **kwargs):
        if (host, port) != server.server_address:
            pytest.fail(f"A test tried to reach {host}:{port}.")
        return resolve(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    huggingface_hub.close_session()
    assert huggingface_hub.HfApi().endpoint == server.url
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()


@pytest.fixture
def folder(toy_model, tmp_path):
    """A copy of the toy model, to change at will. Its data is private."""
    return shutil.copytree(toy_model, tmp_path / "model")


@pytest.fixture
def edit_json():
    def edit(file, **changes):
        file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))

    return edit


@pytest.fixture
def record(folder, edit_json):
    """Change entries of the provenance of the model in `folder`."""

    def change(**entries):
        provenance = json.loads((folder / "config.json").read_bytes())["provenance"]
        if "access" in entries:
            provenance.pop("data_access", None)
        edit_json(folder / "config.json", provenance=provenance | entries)

    return change


@pytest.fixture(scope="session")
def trained(toy_dataset, tmp_path_factory):
    """Gives the folder of a model that was trained for a few steps with these options. Tests must not change it."""
    folders = {}

    def get(model, **options):
        key = json.dumps([model, options], sort_keys=True)
        if key not in folders:
            options |= {} if model == "dynpl" else {"encoder": "tiny"}
            output = str(tmp_path_factory.mktemp("trained"))
            quick = toy.QUICK | {"max_steps": 3}
            folders[key] = train(model=model, dataset=str(toy_dataset), output_dir=output, **quick | options)
        return folders[key]

    return get
