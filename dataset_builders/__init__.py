"""Raw files in, datasets that `datasets` loads out. Nothing here imports torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dataset_builders.manifest import Manifest, read_manifest, read_titles

if TYPE_CHECKING:
    from dataset_builders.codiesp import CodiEspBuilder
    from dataset_builders.loader import iter_corpus, load_dataset
    from dataset_builders.mimic.builder import MimicBuilder
    from dataset_builders.notes import Note, read_notes
    from dataset_builders.table import TableBuilder
    from dataset_builders.vaers import VaersBuilder

# These load `datasets`, Arrow or DuckDB, which `--help` and the code systems have no use for.
_LAZY = {
    "CodiEspBuilder": "codiesp",
    "MimicBuilder": "mimic.builder",
    "Note": "notes",
    "TableBuilder": "table",
    "VaersBuilder": "vaers",
    "iter_corpus": "loader",
    "load_dataset": "loader",
    "read_notes": "notes",
}

__all__ = [
    "CodiEspBuilder",
    "Manifest",
    "MimicBuilder",
    "Note",
    "TableBuilder",
    "VaersBuilder",
    "iter_corpus",
    "load_dataset",
    "read_manifest",
    "read_notes",
    "read_titles",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
