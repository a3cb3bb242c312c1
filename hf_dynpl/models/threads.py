"""Working on several batches at once, so that one's Python runs beside another's matrix products."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import torch

Batch = TypeVar("Batch")
Output = TypeVar("Output")


def map_in_threads(work: Callable[[Batch], Output], batches: Iterator[Batch], workers: int) -> Iterator[Output]:
    """In order, reading at most `workers` batches ahead. Each worker gets an equal share of torch's threads."""
    threads = torch.get_num_threads()
    first = list(islice(batches, 2)) if (workers := min(workers, threads)) > 1 else []
    if len(first) < 2:  # A lone batch is done sooner with all the threads.
        yield from map(work, chain(first, batches))
        return
    pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(threads // workers,))
    pending: deque[Future[Output]] = deque()
    try:
        for batch in chain(first, batches):
            pending.append(pool.submit(work, batch))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # The last number that any thread set is also that of threads yet to start.


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # A thread's first call sets its number afresh, and would undo the next line.
    torch.set_num_threads(count)
