"""How Numba's kernels are compiled and run."""

import contextlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import numba

from octvox.backends.threads import get_num_threads

# Kernels get this many rows a call, so Python sees Ctrl-C and scratch stays small.
BLOCK = 1 << 15


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. Serial, because Numba's thread pools do not survive a fork."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # There is no folder to write a cache in.
        return cast(Function, numba.njit(**options)(function))


@contextlib.contextmanager
def plain_interrupts() -> Iterator[None]:
    """Numba buries Ctrl-C in SystemErrors if it comes while a kernel returns a tuple of arrays."""
    try:
        yield
    except SystemError as error:
        cause: BaseException = error
        while isinstance(cause, SystemError) and cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, SystemError):
            raise
        raise cause from None


def in_blocks(count: int, step: int, run: Callable[[slice], None]) -> None:
    """Share blocks among threads that last only for the call, which a fork cannot strand."""
    threads = min(get_num_threads(), math.ceil(count / step))
    if threads > 1:  # Each then has as many blocks as the others.
        step = math.ceil(count / (threads * math.ceil(count / (threads * step))))
    blocks = [slice(first, first + step) for first in range(0, count, step)]
    if threads > 1:
        pool = ThreadPoolExecutor(threads)
        try:
            list(pool.map(run, blocks))
        finally:  # Ctrl-C may come while blocks are still being queued.
            pool.shutdown(cancel_futures=True)
    else:
        list(map(run, blocks))
