"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from threading import Thread
from typing import Any, Self

import numpy as np

from entrule.errors import EntruleError

_PATIENCE_SECONDS = 0.7
_FEW_ROWS = 20_000


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every usable core, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise EntruleError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


class Workers:
    """A pool that lives for one job, so that a fork never inherits it. With one thread, work runs in the caller.

    Python sees Ctrl-C only between kernels. A long kernel is therefore run `aside`, and polls `stopped[0]`.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        self.count = thread_count(n_jobs)
        self.stopped = np.zeros(1, bool)
        self._pool = ThreadPoolExecutor(self.count) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.stopped[0] = True
        if self._pool and error is KeyboardInterrupt:
            # A thread that is compiling cannot be stopped, and is left to finish on its own.
            self._pool.shutdown(wait=False, cancel_futures=True)
            closing = Thread(target=self._pool.shutdown)
            closing.start()
            closing.join(_PATIENCE_SECONDS)
        elif self._pool:
            self._pool.shutdown(cancel_futures=True)

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if self._pool:
            return self._pool.submit(function, *arguments)
        done: Future[Result] = Future()
        done.set_result(function(*arguments))
        return done

    def start[Item, Result](self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        """`aside` for one item. The caller goes on meanwhile, unless there is to be only one thread."""
        if self.count > 1:
            return self.submit(function, item)
        done: Future[Result] = Future()
        done.set_result(*self.aside(function, [item]))
        return done

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Results in the order of the items."""
        work = list(items)
        return list(self._pool.map(function, work) if self._pool and len(work) > 1 else map(function, work))

    def map_columns[Item, Result](
        self, function: Callable[[Item], Result], columns: Iterable[Item], rows: int
    ) -> list[Result]:
        """`map`, but in the caller's thread if the columns are too short for threads to pay."""
        return self.map(function, columns) if rows > _FEW_ROWS else list(map(function, columns))

    def aside[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`map`, but never in the caller's thread."""
        self._pool = self._pool or ThreadPoolExecutor(1)
        return list(self._pool.map(function, items))
