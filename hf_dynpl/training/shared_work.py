"""What runs on one fold can share: the vocabulary, token ids and word vectors."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from hf_dynpl.evaluation.examples import Tokens
from hf_dynpl.models.word_encoding import encode_notes


class SharedWork:
    """Keeps each result in a folder, under a digest of all that went into it. With no folder, nothing is kept.

    Token ids give the notes back, so the folder is its owner's alone. One process writes to it at a time.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def words(self, source: Any, learn: Callable[[], list[str]]) -> list[str]:
        """`source` is a JSON value that names the notes, and the settings of `learn`."""
        if self.folder is None:
            return learn()
        return json.loads(self._file("words", source, lambda file: file.write_text(json.dumps(learn()))).read_bytes())

    def tokens(self, source: Any, tokenizer: Any, tokenize: Callable[[Path], Tokens], file: Path) -> Tokens:
        """The token ids of the notes that `source` names, left in `file` as `tokenize(file)` would leave them."""
        if self.folder is None:
            return tokenize(file)
        # Encoding switches truncation and padding off. The tokenizer is saved later, and must be the same on a hit.
        encode_notes(tokenizer, [""])
        kept = self._file("tokens", [source, tokenizer.backend_tokenizer.to_str()], tokenize)
        shutil.copyfile(kept, file)
        shutil.copyfile(kept.with_suffix(".npy"), file.with_suffix(".npy"))
        return Tokens.open(file)

    def vectors(self, learn: Callable[..., np.ndarray], corpus: list[Tokens], *args: Any, **options: Any) -> np.ndarray:
        """`learn(corpus, *args, **options)`, where the arguments are JSON values."""
        if self.folder is None:
            return learn(corpus, *args, **options)
        read = [xxhash.xxh3_128_hexdigest(array.data) for tokens in corpus for array in (tokens.ids, tokens.starts)]
        key = [learn.__name__, read, args, options]
        return np.load(self._file("vectors.npy", key, lambda file: np.save(file, learn(corpus, *args, **options))))

    def _file(self, name: str, key: Any, write: Callable[[Path], object]) -> Path:
        assert self.folder is not None
        entry = self.folder / xxhash.xxh3_128_hexdigest(json.dumps([name, key], sort_keys=True).encode())
        if not entry.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = entry.with_suffix(".part")
            draft.mkdir(exist_ok=True)
            write(draft / name)
            draft.rename(entry)
        return entry / name
