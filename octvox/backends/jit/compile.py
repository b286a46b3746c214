"""How Numba's kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels get this many rows a call, so Python sees Ctrl-C and scratch stays small.
BLOCK = 1 << 15


def kernel(function: _Function) -> _Function:
    """Compile on first use. Serial, because Numba's thread pools do not survive a fork."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # There is no folder to write a cache in.
        return cast(_Function, numba.njit(**options)(function))
