"""How a command logs, and how it reports a user's mistake."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# torch raises a plain RuntimeError, in the words of its own allocator, of a GPU's, or of C++'s.
_TORCH_OUT_OF_MEMORY = ("can't allocate memory", "out of memory", "bad_alloc")
_OUT_OF_MEMORY = "Out of memory. Use smaller batches or shorter notes, or a machine with more. See docs/limits.md."


@contextmanager
def command_errors() -> Iterator[None]:
    """Log to standard error, and turn bad input into a short message and exit status 1.

    Bad input is a `ValueError` or an `OSError`, here as in the Hugging Face libraries, or an `ImportError` for an
    option whose library is not installed. `HF_DYNPL_DEBUG=1` keeps
    the traceback.
    """
    if not sys.stderr.isatty():
        os.environ.setdefault("TQDM_MININTERVAL", "10")  # In a log file, every redraw of a progress bar stays.
    is_main_process = os.environ.get("RANK", "0") == "0"
    for package in ("dataset_builders", "hf_dynpl", "hf_dynpl_cli"):
        logger = logging.getLogger(package)
        logger.setLevel(logging.INFO if is_main_process else logging.ERROR)
        logger.handlers = [logging.StreamHandler(sys.stderr)]
    try:
        yield
    except (ValueError, OSError, ImportError) as error:
        if os.environ.get("HF_DYNPL_DEBUG"):
            raise
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError) or any(words in str(error) for words in _TORCH_OUT_OF_MEMORY)
        if os.environ.get("HF_DYNPL_DEBUG") or not is_memory:
            raise
        print(f"Error: {_OUT_OF_MEMORY}", file=sys.stderr)
        raise SystemExit(1) from None
