"""Importing torch and transformers sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """Imports make very many objects and little garbage, and Python's collector would search them over and over."""
    if not gc.isenabled() or gc.get_freeze_count():  # The program manages the collector itself.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        # Together, these move all that is new to the oldest generation without a search.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
