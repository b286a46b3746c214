"""The Morton order, which octrees, sampling and neighbours share."""

import numpy as np

from octvox.backends.jit.cells import find_cells
from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.kernels import Array


def morton_keys(points: Array, axes: Array) -> Array:
    """The bits of each row's cell, interleaved with x highest, or -1 if it has none."""
    keys = np.empty(len(points), np.int64)
    for first in range(0, len(points), BLOCK):
        end = min(first + BLOCK, len(points))
        keys[first:end] = _interleave(find_cells(points, first, end, axes))
    return keys


def morton_order(points: Array, axes: Array) -> tuple[Array, Array]:
    """The keys in order, and their rows, less those with no cell. Equal keys come in any order."""
    keys = morton_keys(points, axes)
    rows = keys.argsort()[np.count_nonzero(keys < 0) :].astype(np.int32)
    return keys[rows], rows


@kernel
def _spread(bits: int) -> int:
    bits = (bits | bits << 32) & 0x001F00000000FFFF
    bits = (bits | bits << 16) & 0x001F0000FF0000FF
    bits = (bits | bits << 8) & 0x100F00F00F00F00F
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3
    return (bits | bits << 2) & 0x1249249249249249


@kernel
def _interleave(cells: Array) -> Array:
    keys = np.empty(cells.shape[1], np.int64)
    for i in range(len(keys)):
        x, y, z = int(cells[0, i]), int(cells[1, i]), int(cells[2, i])
        keys[i] = -1 if (x | y | z) < 0 else _spread(x) << 2 | _spread(y) << 1 | _spread(z)
    return keys
