"""Checking arguments, and putting them in the form that kernels read."""

import math
import operator
import os
from typing import Any

import numpy as np

from octvox.backends.arrays import memory_beside, to_host, unwrap
from octvox.backends.kernels import INDEX_LIMIT, Array, Triple


def as_numbers(values: Any, name: str) -> Array:
    try:
        array = unwrap(values)
    except (ValueError, TypeError, BufferError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from error
    if array.dtype.kind not in "biuf":
        found = type(values).__name__ if array.dtype == object else array.dtype
        mend = "; pass its .points" if hasattr(values, "points") else ""
        raise ValueError(f"{name} must be an array of real numbers, not {found}{mend}")
    return array


def readable(array: Array) -> Array:
    """The array itself if kernels can read it in place, and otherwise the nearest that they can."""
    dtype = array.dtype
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        return array.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    if not dtype.isnative or (isinstance(array, np.ndarray) and not array.flags.aligned):
        return array.astype(dtype.newbyteorder("="))
    return array


def as_vectors(values: Any, name: str) -> Array:
    """An (N, 3) array of float32 or float64."""
    return as_reals(as_rows_of_three(values, name), name)


def as_rows_of_three(values: Any, name: str) -> Array:
    array = as_numbers(values, name)
    if array.ndim != 2 or array.shape[1] != 3:
        if array.shape == (0,) and isinstance(values, list | tuple):
            return np.empty((0, 3))
        mend = _shape_mend(array.shape, name)
        raise ValueError(f"{name} must have shape (N, 3), not {array.shape}{mend}")
    return array


def as_reals(array: Array, name: str) -> Array:
    """One cloud's vectors, or a stack of clouds, as float32 or float64."""
    if (rows := array.shape[-2]) > INDEX_LIMIT:
        raise ValueError(f"{name} has {rows:,} rows, over the limit of {INDEX_LIMIT:,}")
    return readable(array) if array.dtype.kind == "f" else array.astype(np.float64)


def check_rows(array: Array, rows: int, name: str, of: str = "points") -> None:
    if array.shape[:1] != (rows,):
        raise ValueError(
            f"{name} must have a row for each of the {rows} {of}, but has shape {array.shape}"
        )


def as_count(value: Any, name: str, least: int = 0, most: int = INDEX_LIMIT) -> int:
    try:
        if not isinstance(value, bool) and least <= (count := operator.index(value)) <= most:
            return count
    except TypeError:
        pass
    raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def as_length(value: Any, name: str) -> float:
    """A number from zero to infinity."""
    if type(value) is not float:
        array = as_numbers(value, name)
        if array.ndim != 0 or array.dtype.kind == "b":
            raise ValueError(f"{name} must be one number, not {value!r}")
    if not float(value) >= 0:
        raise ValueError(f"{name} must be zero or more, not {value!r}")
    return float(value)


def as_triple(value: Any, name: str) -> Triple:
    """Three finite floats from one number or three."""
    if _is_plain(value):
        x = y = z = float(value)
    elif type(value) in (list, tuple) and len(value) == 3 and all(map(_is_plain, value)):
        x, y, z = map(float, value)
    else:
        array = as_numbers(value, name)
        if array.shape not in ((), (3,)) or array.dtype.kind == "b":
            raise ValueError(f"{name} must be a number or three numbers, not {value!r}")
        numbers = to_host(array).astype(np.float64).tolist()
        x, y, z = numbers if array.ndim else (numbers,) * 3
    if not (math.isfinite(x) and math.isfinite(y) and math.isfinite(z)):
        raise ValueError(f"{name} must be finite, not {value!r}")
    return x, y, z


def as_file_name(path: Any, wanted: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"{wanted}, not {type(path).__name__}")
    return os.fsdecode(path)


def squared(length: float, width: int) -> np.floating[Any]:
    """The square as floats of that many bytes would have it."""
    with np.errstate(over="ignore", under="ignore"):
        value = np.float32(length) if width == 4 else np.float64(length)
        return value * value


def check_fits(size: int, beside: Array, what: str, mend: str = "") -> None:
    """Refuse a result of more bytes than there are where `beside` lives."""
    if size > 1 << 26 and size > (memory := memory_beside(beside)):
        raise MemoryError(
            f"{what} needs {size:,} bytes ({size / 1e9:.3g} GB), "
            f"and there are {memory / 1e9:.3g} GB in all{mend}"
        )


def most_that_fit(bytes_each: int, beside: Array) -> int:
    """How many rows of a result, with their scratch, the memory where `beside` lives can hold."""
    return min(memory_beside(beside) // bytes_each, INDEX_LIMIT)


def _is_plain(value: Any) -> bool:
    """Whether it is a number that needs no trip through NumPy."""
    return type(value) is float or (type(value) is int and abs(value) < 2**63)


def _shape_mend(shape: tuple[int, ...], name: str) -> str:
    if len(shape) == 1 and shape[0] % 3 == 0:
        return f"; try {name}.reshape(-1, 3)"
    if len(shape) == 2 and shape[0] == 3:
        return f"; try {name}.T" + (f" or {name}[:, :3]" if shape[1] > 3 else "")
    if len(shape) == 2:
        return f"; try {name}[:, :3]" if shape[1] > 3 else "; add a column for each missing axis"
    if len(shape) > 2 and shape[-1] == 3:
        return f"; try {name}.reshape(-1, 3) for one cloud, or voxelize_batch or build_octree_batch"
    return ""
