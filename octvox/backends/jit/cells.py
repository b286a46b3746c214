"""Passes over the points: their box, and their cells."""

import numpy as np

from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.kernels import Array, Box


def bounding_box(points: Array) -> Box:
    box = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for first in range(0, len(points), 32 * BLOCK):
        box = _extend_box(points, first, min(first + 32 * BLOCK, len(points)), box)
    return box


@kernel
def _extend_box(points: Array, first: int, end: int, box: Box) -> Box:
    (x0, y0, z0), (x1, y1, z1) = box
    for row in range(first, end):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        if (x - x) + (y - y) + (z - z) == 0:
            x0, y0, z0 = x if x < x0 else x0, y if y < y0 else y0, z if z < z0 else z0
            x1, y1, z1 = x if x > x1 else x1, y if y > y1 else y1, z if z > z1 else z1
    return (x0, y0, z0), (x1, y1, z1)


@kernel
def find_cells(points: Array, first: int, end: int, axes: Array) -> Array:
    """(3, end - first) cells, with -1 on each axis where the value is outside."""
    cells = np.empty((3, end - first), np.int32)
    values = np.empty(end - first)
    for a in range(3):
        start, size, offset, low, high, count = axes[a]
        column, out = points[first:end, a], cells[a]
        for i in range(len(values)):  # Copied first, so that the next loop vectorises.
            values[i] = column[i]
        for i in range(len(values)):
            value = values[i]
            cell = np.floor((value - start) / size) - offset
            cell = cell if cell > 0 else 0.0
            cell = cell if cell < count - 1 else count - 1
            out[i] = np.int32(cell if (value >= low) & (value <= high) else -1.0)
    return cells


@kernel
def pack_keys(cells: Array, ny: int, nz: int, dropped: int) -> Array:
    """(x * ny + y) * nz + z, or `dropped` for a row that is outside."""
    x, y, z = cells[0], cells[1], cells[2]
    keys = np.empty(len(x), np.int64)
    for i in range(len(x)):
        keys[i] = dropped if (x[i] | y[i] | z[i]) < 0 else (x[i] * ny + y[i]) * nz + z[i]
    return keys


@kernel
def tally_keys(keys: Array, tally: Array) -> None:
    for key in keys:
        tally[key] += 1
