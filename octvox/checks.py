"""Checking array arguments, and putting them in the form that kernels read."""

from typing import Any

import numpy as np

from octvox.backends.arrays import unwrap
from octvox.backends.kernels import INDEX_LIMIT, Array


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
    array = as_numbers(values, name)
    if array.ndim != 2 or array.shape[1] != 3:
        if array.shape == (0,) and isinstance(values, list | tuple):
            return np.empty((0, 3))
        mend = _shape_mend(array.shape, name)
        raise ValueError(f"{name} must have shape (N, 3), not {array.shape}{mend}")
    if len(array) > INDEX_LIMIT:
        raise ValueError(f"{name} has {len(array):,} rows, over the limit of {INDEX_LIMIT:,}")
    return readable(array) if array.dtype.kind == "f" else array.astype(np.float64)


def check_rows(array: Array, rows: int, name: str) -> None:
    if array.shape[:1] != (rows,):
        raise ValueError(
            f"{name} must have a row for each of the {rows} points, but has shape {array.shape}"
        )


def _shape_mend(shape: tuple[int, ...], name: str) -> str:
    if len(shape) == 1 and shape[0] % 3 == 0:
        return f"; try {name}.reshape(-1, 3)"
    if len(shape) == 2 and shape[0] == 3:
        return f"; try {name}.T" + (f" or {name}[:, :3]" if shape[1] > 3 else "")
    if len(shape) == 2:
        return f"; try {name}[:, :3]" if shape[1] > 3 else "; add a column for each missing axis"
    if len(shape) > 2 and shape[-1] == 3:
        return f"; try voxelize_batch for many clouds, or {name}.reshape(-1, 3) for one"
    return ""
