"""The repo that a model goes to: who may see it, and the one commit that puts the model there."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError, RevisionNotFoundError
from huggingface_hub.utils import httpx, validate_repo_id
from transformers.dynamic_module_utils import get_relative_imports

from .hub_files import CONFIG
from .provenance import restriction

logger = logging.getLogger(__name__)

# What transformers would read together with, or in place of, the files that go up.
_LOADED = re.compile(
    r"(pytorch_|adapter_)?model(-\d{5}-of-\d{5})?\.(safetensors|bin)(\.index\.json)?|adapter_config\.json"
    r"|special_tokens_map\.json|added_tokens\.json|vocab\.(txt|json)|merges\.txt"
)
_PUBLIC = "--public (private=False in Python)"


@dataclass
class HubRepo:
    """Only `private=False` asks for a public repo. No repo's visibility is ever changed."""

    repo_id: str
    private: bool | None = None
    data_owner_approved: bool = False
    token: str | bool | None = field(default=None, repr=False)
    revision: str | None = None
    create_pr: bool = False

    def __post_init__(self) -> None:
        validate_repo_id(self.repo_id)
        if not isinstance(self.private, bool | None) or not isinstance(self.data_owner_approved, bool):
            raise ValueError("private and data_owner_approved must each be True or False.")
        self.public, self.api = self.private is False, HfApi(token=self.token, library_name="hf-dynpl")

    def permit(self, provenance: Any) -> None:
        """Refuse a model that may not go here. Needs no network."""
        if self.public and not self.data_owner_approved and (reason := restriction(provenance)):
            raise ValueError(
                f"This model {reason}. Keep the repo private or, if the data's owner has approved a public release, "
                "add --data-owner-approved (data_owner_approved=True in Python)."
            )

    def open(self) -> None:
        """Create the repo if there is none, and refuse one whose visibility is not the one asked for."""
        with self._errors():
            self.repo_id = self.api.create_repo(self.repo_id, private=not self.public, exist_ok=True).repo_id
            # Creating says nothing of a repo that was there already.
            is_private = self.api.model_info(self.repo_id).private is True
        if not is_private and not self.public:
            raise ValueError(
                f"{self.repo_id} exists and is public, its branches and pull requests too, so nothing was uploaded. "
                f"Name a private or a new repo, or add {_PUBLIC}."
            )
        if is_private and self.public:
            raise ValueError(
                f"{self.repo_id} is private, and making it public would publish all of its history too. Name a new "
                f"repo, or make this one public in its settings on the Hub, or leave out {_PUBLIC}."
            )

    def require_write_access(self) -> None:
        """For a push that is hours away. A read-only token passes `open` where the repo exists."""
        with self._errors():
            try:
                self.api.auth_check(self.repo_id, write=True)
            except HfHubHTTPError as error:
                if error.response.status_code in (401, 403):  # Not every Hub or mirror answers this question.
                    raise

    def commit(self, folder: Path, message: str, description: str | None) -> CommitInfo:
        """Upload the files in `folder`, and remove those of the model that they replace."""
        files = {file.name: file for file in sorted(folder.iterdir()) if file.is_file()}
        with self._errors():
            present = self._files()
            others = present - files.keys() - {".gitattributes"}
            stale = {name for name in others if _LOADED.fullmatch(name)}
            if any(name.endswith(".py") for name in others):
                stale |= others & self._earlier_code(present)
            logger.info("Uploading to %s (%s): %s.", self.repo_id, "public" if self.public else "private", _list(files))
            if stale:
                logger.info("Removing files of the model that it replaces: %s.", _list(stale))
            if others - stale:
                logger.warning("The repo also holds files that are left as they are: %s.", _list(others - stale))
            operations: list[Any] = [CommitOperationDelete(name) for name in sorted(stale)]
            operations += [CommitOperationAdd(name, file) for name, file in files.items()]
            return self.api.create_commit(
                self.repo_id,
                operations,
                commit_message=message,
                commit_description=description,
                revision=self.revision,
                create_pr=self.create_pr,
            )

    def _files(self) -> set[str]:
        """What the revision holds. A branch that does not exist yet is started from the main one."""
        try:
            info = self.api.model_info(self.repo_id, revision=self.revision)
        except RevisionNotFoundError:
            if self.revision is None or self.revision.startswith("refs/"):
                raise
            self.api.create_branch(self.repo_id, branch=self.revision, exist_ok=True)
            info = self.api.model_info(self.repo_id, revision=self.revision)
        return {file.rfilename for file in info.siblings or ()}

    def _earlier_code(self, present: set[str]) -> set[str]:
        """The code of the model that is in the repo now, as against any scripts of its owner's. None of it is run."""
        with TemporaryDirectory() as cache:

            def fetch(name: str) -> str:
                return self.api.hf_hub_download(self.repo_id, name, revision=self.revision, cache_dir=cache)

            try:
                classes = json.loads(Path(fetch(CONFIG)).read_bytes())["auto_map"] if CONFIG in present else {}
            except (ValueError, KeyError):
                return set()
            modules, found = [str(name).partition(".")[0] for name in classes.values()], set[str]()
            while modules:
                if (name := f"{modules.pop()}.py") in present - found:
                    found.add(name)
                    modules += get_relative_imports(fetch(name))
            return found

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except HfHubHTTPError as error:
            status = error.response.status_code
            remedy = "Check the repo's name and the revision, and try again."
            if status in (401, 403):
                remedy = "Log in with `hf auth login`, or set HF_TOKEN, with a token that may write to that repo."
            cause = error.server_message or error.response.reason_phrase
            raise OSError(f"The Hub refused a request for {self.repo_id} ({status}: {cause}). {remedy}") from None
        except httpx.TransportError as error:
            raise OSError(
                f"The Hub at {self.api.endpoint} could not be reached ({error}). Check the network, and try again."
            ) from None


def _list(names: Any) -> str:
    """Code is counted, since a model has some twenty files of it."""
    code = [name for name in names if name.endswith(".py")]
    if len(code) < 4:
        return ", ".join(sorted(names))
    return ", ".join([*sorted(set(names) - set(code)), f"{len(code)} Python files"])
