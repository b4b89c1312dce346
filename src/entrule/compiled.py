"""The decorators for Numba code, so that compiler flags and caching are set in one place."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

# Casts for kernels, typed as mypy should see them. A narrower type or a literal would compile a step once more.
wide = cast(Callable[[Any], int], np.int64)
# An unsigned index spares the test for a negative one.
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, counts_references=True)


def step_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a `kernel` that other kernels call too. Like a `step`, it cannot allocate."""
    return _cached(function, counts_references=False)


def _cached[Function: Callable[..., Any]](function: Function, counts_references: bool) -> Function:
    options = {"_nrt": counts_references, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(_fingerprinted(function))
    with suppress(RuntimeError):  # raised when no cache folder is writable; the kernel still works
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call. It cannot allocate, and so pays for no reference counts."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a `step` so small and hot that it must be inlined."""
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


def allocating_step[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call and that allocates or returns arrays."""
    return cast(Function, register_jitable(_nrt=True, error_model="numpy", no_cfunc_wrapper=True)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why a first call is slow. With no logging set up, that goes to standard error."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("entrule."):
            self.announced = True
            logging.getLogger("entrule").warning("Compiling for this machine. This happens only once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())


def _fingerprinted[Function: Callable[..., Any]](function: Function) -> Function:
    """Put a checksum of the imported steps into the cache's file name.

    Numba watches only the file that defines a kernel, and would keep stale code when a step changes in another.
    """
    files = {__file__}
    pending: list[Any] = [function]
    while pending:
        current = pending.pop()
        if current.__code__.co_filename not in files:
            files.add(current.__code__.co_filename)
            pending += [
                value
                for value in map(_source, current.__globals__.values())
                if isinstance(value, FunctionType) and value.__module__.startswith("entrule.")
            ]
    function.__qualname__ += f"_{sum(map(_checksum, files)):x}"
    return function


def _source(value: object) -> object:
    return value.py_func if isinstance(value, Dispatcher) else value


@cache
def _checksum(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes())
