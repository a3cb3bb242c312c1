import numpy as np
import pytest
import torch

from hf_dynpl_cli.errors import command_errors

TOO_MANY = 2**55


def failed_sort():
    raise RuntimeError("std::bad_alloc")  # torch's words where C++, and not its own allocator, is refused.


@pytest.mark.parametrize("allocate", [lambda: np.empty(TOO_MANY), lambda: torch.empty(TOO_MANY), failed_sort])
def test_every_allocators_refusal_is_one_message(allocate, capsys):
    with pytest.raises(SystemExit, match="1"), command_errors():
        allocate()
    assert capsys.readouterr().err.startswith("Error: Out of memory")


def test_another_runtime_error_keeps_its_traceback():
    with pytest.raises(RuntimeError, match="size"), command_errors():
        torch.zeros(2) + torch.zeros(3)
