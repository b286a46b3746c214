"""Between occupied cells and dense arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.backends.arrays import join, namespace, to_host, unwrap
from octvox.backends.kernels import INDEX_LIMIT, Array
from octvox.checks import check_fits


def scatter(coords: list[Array], values: Array, shape: tuple[int, ...], fill: float) -> Array:
    """(grids, *shape, ...) with the values, one grid's after another, at their cells."""
    xp, dtype = namespace(values), values.dtype
    if fill != 0 and dtype.kind != "f":
        # A fill that integers cannot hold widens them, as -1 among unsigned labels must.
        least = np.float64 if isinstance(fill, float) else np.min_scalar_type(fill)
        dtype = np.result_type(dtype, least)
    row_shape = values.shape[1:]
    full_shape = (len(coords), *shape, *row_shape)
    what = f"a dense {dtype} array of shape {full_shape[1:] if len(coords) == 1 else full_shape}"
    size = math.prod(full_shape) * dtype.itemsize
    check_fits(size, coords[0], what, "; use coords, or larger voxels")

    volume = xp.zeros(full_shape, dtype) if fill == 0 else xp.full(full_shape, fill, dtype)
    cells = join(coords, np.int32)
    grid_of = np.arange(len(coords)).repeat([len(part) for part in coords])
    index = xp.asarray(grid_of)
    for axis, side in enumerate(shape):
        index *= side
        index += cells[:, axis]
    volume.reshape(len(coords) * math.prod(shape), *row_shape)[index] = values
    return volume


def occupied_cells(volume: Array) -> tuple[Array, Array, dict[str, Array]]:
    """The coords, counts and features of a dense array."""
    if volume.ndim != 3 or max(volume.shape) > INDEX_LIMIT:
        raise ValueError(f"a dense grid must have shape (nx, ny, nz), not {volume.shape}")
    xp = namespace(volume)
    occupied = (volume != 0) & (volume == volume)
    coords = xp.ascontiguousarray(xp.argwhere(occupied), np.int32)
    values = volume[occupied]
    if values.dtype.kind == "f":
        return coords, xp.ones(len(values), np.int64), {"value": values}
    counts = values.astype(np.int64)
    if (counts < 0).any():
        raise ValueError("integers in a dense grid are counts, and cannot be negative")
    return coords, counts, {}


def to_numpy(volume: Array, dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """The end of an __array__ method."""
    if copy is False:
        raise ValueError("a grid holds no dense array to share")
    return np.asarray(to_host(unwrap(volume)), dtype)
