"""Joining the processes that `accelerate launch` or `torchrun` started, and sharing work among them."""

import atexit
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import torch.distributed as distributed
from accelerate import PartialState

Item = TypeVar("Item")
Result = TypeVar("Result")


def launched_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def join_processes(use_cpu: bool, **options: Any) -> PartialState:
    """Connect to the other processes. Those that cannot would each do the whole job, and so are refused."""
    if os.environ.get("MASTER_ADDR") in ("127.0.0.1", "localhost"):
        # All are on this machine, so they need not listen on the network, nor resolve its name.
        for name in {"lo", "lo0"} & {name for _, name in socket.if_nameindex()}:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
    state = PartialState(cpu=use_cpu, **options)
    if state.num_processes != launched_processes():
        raise ValueError(
            f"{launched_processes()} processes were launched, but they did not join each other. Launch with a config "
            "from train_scripts/configs."
        )
    atexit.register(_leave_processes)
    return state


def _leave_processes() -> None:
    """A process that exits while its communication threads still run may abort, and the launcher then kills all."""
    if distributed.is_initialized():
        distributed.destroy_process_group()


def rank_and_world() -> tuple[int, int]:
    return (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)


def gather(part: list[Item]) -> list[Item]:
    """Every process's part, joined in the order of their ranks, on every process."""
    shares: list[Any] = [part] * rank_and_world()[1]
    if len(shares) > 1:
        distributed.all_gather_object(shares, part)
    return list(chain.from_iterable(shares))


def on_first_process(work: Callable[[], None]) -> None:
    """The others wait for it. If it stops at a user's mistake, so do they, and with the same message."""
    try:
        if rank_and_world()[0] == 0:
            work()
    except (ValueError, OSError) as error:
        gather([str(error)])
        raise
    for message in gather(list[str]()):
        raise ValueError(message)


def map_in_order(
    work: Callable[[Iterable[Item]], Iterable[Result]], items: Iterable[Item], share: int = 1024
) -> Iterator[Result]:
    """`work(items)`, where every process reads all the items and works on `share` of them in each round."""
    rank, world = rank_and_world()
    if world == 1:
        yield from work(items)
        return
    remaining = iter(items)
    while batch := list(islice(remaining, share * world)):
        yield from gather(list(work(batch[len(batch) * rank // world : len(batch) * (rank + 1) // world])))
