"""Running one job on many inputs, on all cores, in order."""

import itertools
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[float, float], None]
"""Called with the work done and the total, in any one unit."""

MAX_WORKERS = 8
IDLE_WORKER_S = 30


def no_progress(done: float, total: float) -> None:
    pass


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MAX_WORKERS)


def in_threads(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """For work that frees the interpreter lock: decoding video and running networks."""
    return _in_order(ThreadPoolExecutor(cores()), job, items, 4 * cores())


def in_processes(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """For work that holds the interpreter lock: aligning sound."""
    if cores() == 1 or multiprocessing.current_process().name != "MainProcess":
        return map(job, items)
    # Unlike the standard pool, this does not run the caller's script again, and its idle workers leave.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(cores(), timeout=IDLE_WORKER_S, initializer=_leave_interrupts_to_parent)
    return _in_order(pool, job, items, 4 * cores())


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _in_order(pool: Executor, job: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    # Executor.map would take every item at once, and memory would grow with the input.
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(job, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
        pool.shutdown(wait=not waiting)


def prefetched(items: Iterator[Item], ahead: int = 64) -> Iterator[Item]:
    """Make the items in a thread of their own, so that making and using them overlap."""
    finished = object()
    for item in _in_order(ThreadPoolExecutor(1), lambda _: next(items, finished), itertools.count(), ahead):
        if item is finished:
            return
        yield cast(Item, item)
