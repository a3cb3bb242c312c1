"""A card as a file: its last line tells a card of ours from any other README, and an edited one from a fresh one."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .card import make_card, source_line
from .provenance import digest, run_digest

logger = logging.getLogger(__name__)

CARD = "README.md"
_STAMP = re.compile(r"^<!-- hf-dynpl card\b.* model (\w+) text (\w+) -->$", re.MULTILINE)


def decode(content: bytes) -> str:
    """As any editor may have saved it."""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def is_edited(text: str) -> bool:
    """Whether this is anything but a card as it was written."""
    stamp = _STAMP.search(text)
    return stamp is None or stamp[2] != digest(_STAMP.sub("", text).strip())


class Cards:
    """The cards of one model. `earlier` is the README that lay beside it when it was loaded."""

    def __init__(self, config: Any, provenance: Mapping[str, Any], task: str, earlier: bytes | None) -> None:
        self.config, self.provenance, self.task = config, provenance, task
        self.earlier = None if earlier is None else decode(earlier)
        self.model = digest([run_digest(provenance), config.model_type, config.classes])

    def describes_model(self, text: str) -> bool:
        stamp = _STAMP.search(text)
        return stamp is not None and stamp[1] == self.model

    def text(self, repo_id: str | None = None) -> str:
        """The earlier card where a user edited it and it is still about this model, and otherwise a fresh one."""
        if self.earlier and is_edited(self.earlier):
            if self.describes_model(self.earlier):
                return self.earlier.replace(source_line("."), source_line(repo_id or "."))
            if repo_id:
                logger.warning(
                    "The %s beside the model is not this model's card, so a fresh card goes up in its place. "
                    "--card FILE (card= in Python) uploads one of your own.",
                    CARD,
                )
        text = str(make_card(self.config, self.provenance, self.task, repo_id)).strip()
        stamp = f"Keep this line, and your edits are uploaded with the model. model {self.model} text {digest(text)}"
        return f"{text}\n\n<!-- hf-dynpl card. {stamp} -->\n"

    def write(self, folder: Path) -> None:
        file = folder / CARD
        if file.exists() and is_edited(found := decode(file.read_bytes())):
            if not self.describes_model(found):
                logger.warning("%s is kept, though it is not this model's card. Move it and save again for one.", file)
            return
        file.unlink(missing_ok=True)  # Not through a link, such as one into the Hub's cache.
        file.write_text(self.text(), encoding="utf-8")
