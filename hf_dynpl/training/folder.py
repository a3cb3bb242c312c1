"""The output folder of a run, from its claim to the finished model."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from transformers.utils import CONFIG_NAME

import hf_dynpl.models
from hf_dynpl.training.trainer import checkpoints, last_whole_checkpoint

# What a finished model consists of, beside its code.
MODEL_FILES = (CONFIG_NAME, "model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md")


def code_files() -> list[str]:
    return [file.name for file in Path(hf_dynpl.models.__file__).parent.glob("*.py") if file.stem != "__init__"]


class RunFolder:
    """Until the model is finished, all that is made from the notes lies in `work`, which only its owner can read."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path).expanduser()
        self.work = self.path / ".unfinished"
        self.initial = self.work / "initial"
        self._settings = self.work / "settings.json"
        self._moving = self.work / "moving"  # While it exists, the model files in `path` are this run's own.
        self._lock = FileLock(self.work / "lock")

    def claim(self, settings: dict[str, Any], overwrite: bool, named_checkpoint: str | None = None) -> None:
        """Start a run, or go on with the unfinished one that had these settings. Nothing is lost unasked."""
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(f"{self.path} is a file. Name a folder as --output-dir.")
        settings = json.loads(json.dumps(settings, default=str))
        earlier = json.loads(self._settings.read_bytes()) if self._settings.exists() else None
        if earlier != settings and named_checkpoint and self.path.resolve() in Path(named_checkpoint).resolve().parents:
            raise ValueError(f"{named_checkpoint} is of another run in this folder. Name a new --output-dir.")
        if not self._moving.exists():
            self._refuse_taken(overwrite, has_run=earlier is not None)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.work.mkdir(mode=0o700, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise OSError(f"Another run is training in {self.path}. Wait for it, or name another folder.") from None
        if earlier == settings:
            return
        stages = self.path, *self.work.glob("stage-*")
        if earlier is not None and not overwrite and any(map(last_whole_checkpoint, stages)):
            changed = sorted(name for name in settings | earlier if settings.get(name) != earlier.get(name))
            raise FileExistsError(
                f"{self.path} holds an unfinished run with other settings ({', '.join(changed)}). Repeat its "
                "command to resume it, or add --overwrite to start again."
            )
        for entry in [*checkpoints(self.path), *self.work.iterdir()]:
            if entry.is_dir():
                shutil.rmtree(entry)
        draft = self._settings.with_suffix(".part")
        draft.write_text(json.dumps(settings))
        draft.replace(self._settings)

    def _refuse_taken(self, overwrite: bool, has_run: bool) -> None:
        taken = [name for name in (*MODEL_FILES, *code_files()) if (self.path / name).exists()]
        taken += [] if has_run else [checkpoint.name for checkpoint in checkpoints(self.path)]
        if not taken:
            return
        if not ((self.path / CONFIG_NAME).exists() and (self.path / "configuration_base.py").exists()):
            raise FileExistsError(f"{self.path} has a {taken[0]} that training would replace. Name another folder.")
        if not overwrite:
            raise FileExistsError(f"{self.path} holds a finished model. Name another folder, or add --overwrite.")

    def stage(self, index: int, is_last: bool) -> Path:
        """Where a stage of training writes its checkpoints."""
        return self.path if is_last else self.work / f"stage-{index}"

    def finish(self, saved: Path, keep_checkpoints: bool) -> None:
        """Move the model saved in `saved` into place. Its config comes last, so a folder that has one is whole."""
        self._moving.touch()
        (self.path / CONFIG_NAME).unlink(missing_ok=True)
        for file in sorted(saved.iterdir(), key=lambda file: file.name == CONFIG_NAME):
            file.replace(self.path / file.name)
        self._moving.unlink()
        self.clear(keep_checkpoints)

    def clear(self, keep_checkpoints: bool = False) -> None:
        """Remove what the run made from the notes."""
        self._settings.unlink()
        for checkpoint in () if keep_checkpoints else checkpoints(self.path):
            shutil.rmtree(checkpoint)
        self._lock.release()
        shutil.rmtree(self.work)

    def release(self) -> None:
        self._lock.release()
