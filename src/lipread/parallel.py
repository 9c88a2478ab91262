"""Running one job on many inputs, on all cores, in order."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[float, float], None]
"""Called with the work done and the total, in any one unit."""

MAX_WORKERS = 8
IDLE_WORKER_S = 30
_own_job: Callable[[Any], Any]
"""In a helper process."""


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
    return _in_order(_processes(cores()), job, items, 4 * cores()) if may_use_processes() else map(job, items)


def may_use_processes() -> bool:
    return cores() > 1 and multiprocessing.current_process().name == "MainProcess"


class Helped(Generic[Item, Result]):
    """A job for `in_threads` that holds the interpreter lock too often to share it well. One thread at a time runs it
    here, and the rest in helper processes, each of which is sent the job once."""

    def __init__(self, job: Callable[[Item], Result]) -> None:
        self._job, self._here = job, threading.Lock()
        self._helpers = _processes(cores() - 1, job)

    def __call__(self, item: Item) -> Result:
        if not self._here.acquire(blocking=False):
            return cast(Result, self._helpers.submit(_run_own_job, item).result())
        try:
            return self._job(item)
        finally:
            self._here.release()


def _processes(count: int, job: object = None) -> Executor:
    # Unlike the standard pool, this does not run the caller's script again, and its idle workers leave.
    from loky import ProcessPoolExecutor

    class Pool(ProcessPoolExecutor):  # type: ignore[misc]
        submit = _ctrl_c_held()(ProcessPoolExecutor.submit)

    return Pool(count, timeout=IDLE_WORKER_S, initializer=_start_worker, initargs=(pickle.dumps(job),))


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process started meanwhile inherits this, so Ctrl-C cannot reach it before it can be told to ignore that."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(job: bytes) -> None:
    global _own_job
    # The parent deals with Ctrl-C, even while the job is still loading.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _own_job = pickle.loads(job)


def _run_own_job(item: object) -> Any:
    return _own_job(item)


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
