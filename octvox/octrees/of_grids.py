"""Grids as clouds for a tree: a point at the centre of each occupied voxel, on the grid's cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from octvox.backends.arrays import namespace, unwrap
from octvox.backends.kernels import Array, Backend
from octvox.voxels.features import Reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice
from octvox.voxels.request import Request

# Of the integer features that octvox itself makes.
OWN_REDUCTIONS = {"grid_counts": "sum", "hits": "sum", "passes": "sum", "inside": "min"}


def check_alike(grids: Sequence[Any]) -> None:
    parts = [
        (g.normals is None, [*g.features]) if isinstance(g, VoxelGrid) else None for g in grids
    ]
    if any(own != parts[0] for own in parts):
        raise ValueError(
            "a batch with a grid must be all grids, with the same normals and features"
        )


def levels_to_hold(grids: Sequence[VoxelGrid]) -> int:
    """The depth at which a root that starts at their origins has their voxels as its cells."""
    return max((max(*grid.shape, 1) - 1).bit_length() for grid in grids)


def lattice_of(grid: VoxelGrid, halvings: int) -> Lattice:
    return Lattice(grid._lattice.axes_for_other_points()).coarsened(halvings)


def request_of(grid: VoxelGrid, reduce: Reduce, backend: Backend) -> Request:
    features = {"grid_counts": grid.counts, **grid.features}
    if isinstance(reduce, str):
        reduce = {name: reduce for name in features if name not in OWN_REDUCTIONS}
    if reduce is None or isinstance(reduce, Mapping):
        own = {name: how for name, how in OWN_REDUCTIONS.items() if name in features}
        reduce = {**own, **(reduce or {})}
    return Request(_centres(grid), grid.normals, features, reduce, backend)


def _centres(grid: VoxelGrid) -> Array:
    """Each in its cell, and within bounds that cut the cell. NaN where rays only passed."""
    axes = grid._lattice.axes
    farthest = max(abs(axis.corner) / axis.size + axis.cells for axis in axes)
    if farthest > 2**50:
        raise ValueError(f"float64 cannot tell cells apart {farthest:.3g} cells from zero")
    suits_float32 = farthest < 2**20 and all(
        1e-30 < axis.size < 1e30 and axis.corner + (axis.cells - 0.25) * axis.size < axis.high
        for axis in axes
    )
    coords, counts = unwrap(grid.coords), unwrap(grid.counts)
    xp = namespace(coords)
    centres = xp.full(coords.shape, np.nan, grid._real if suits_float32 else np.float64)
    rows = slice(None) if counts.all() else xp.flatnonzero(counts > 0)
    for a, axis in enumerate(axes):
        centres[rows, a] = xp.minimum((coords[rows, a] + 0.5) * axis.size + axis.corner, axis.high)
    return centres


def refuse_others(**arguments: Any) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise ValueError(f"a grid brings its own cells and values, so leave out {', '.join(given)}")
