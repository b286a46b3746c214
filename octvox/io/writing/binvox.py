"""binvox: the occupancy of a cube, as runs along y, then z, then x."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io.writing.cells import Occupied
from octvox.octrees import Octree
from octvox.voxels import VoxelGrid

_LONGEST_RUN = 255
_MOST_CELLS = 2048  # On a side. Such a cube takes 67 MB when it is empty.


def write_binvox(file: BinaryIO, data: Any) -> None:
    grid = _as_grid(data)
    side, size = max(*grid.shape, 1), float(grid.voxel_size[0])
    if not np.allclose(grid.voxel_size, size, rtol=1e-12, atol=0):
        raise ValueError(f"binvox holds only cubic voxels, not {grid.voxel_size.tolist()}")
    if side > _MOST_CELLS:
        raise ValueError(
            f"binvox spells out a whole cube, and {side:,} cells a side is over the limit of "
            f"{_MOST_CELLS:,}; use larger voxels, or octvox.save"
        )
    origin = " ".join(map(repr, grid.origin.tolist()))
    header = (
        f"#binvox 1\ndim {side} {side} {side}\ntranslate {origin}\nscale {side * size!r}\ndata\n"
    )
    x, y, z = Occupied(grid).take(grid.coords).astype(np.int64).T
    file.write(header.encode())
    file.write(_runs(np.sort((x * side + z) * side + y), side**3).data)


def _as_grid(data: Any) -> VoxelGrid:
    if isinstance(data, Octree):
        depths = np.unique(on_host(data.leaves.depth))
        if len(depths) > 1:
            raise ValueError(
                "binvox has one size of voxel, and these leaves differ; pass tree.grid(level)"
            )
        return data.grid(int(depths.max(initial=0)))
    if not isinstance(data, VoxelGrid):
        raise ValueError(
            f"binvox holds a grid, not {type(data).__name__}; voxelize the points first"
        )
    return data


def _runs(filled: NDArray[np.int64], total: int) -> NDArray[np.uint8]:
    """Pairs of a value and a length, from the ascending places of the ones."""
    starts = filled[np.diff(filled, prepend=-2) > 1]
    ends = filled[np.diff(filled, append=total + 1) > 1] + 1
    lengths = np.diff(np.stack([starts, ends], axis=1).ravel(), prepend=0, append=total)
    pieces = -(-lengths // _LONGEST_RUN)
    pairs = np.full((pieces.sum(), 2), _LONGEST_RUN, np.uint8)
    pairs[:, 0] = (np.arange(len(lengths)) % 2).astype(np.uint8).repeat(pieces)
    pairs[pieces.cumsum()[pieces > 0] - 1, 1] = (lengths[pieces > 0] - 1) % _LONGEST_RUN + 1
    return pairs
