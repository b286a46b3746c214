"""Grids to records and back."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io.stored import lattices
from octvox.io.stored.record import REALS, Record
from octvox.lidar import TracedGrid
from octvox.voxels import VoxelGrid


def records_of(data: Any) -> Iterator[Record]:
    """Of a grid or its parts. Each has passed the checks of loading, so the file will too."""
    is_parts = (
        isinstance(data, Iterable) and not isinstance(data, str) and not hasattr(data, "shape")
    )
    dropped, first, last_cell = 0, None, [-1]
    for grid in data if is_parts else [data]:
        if not isinstance(grid, VoxelGrid):
            raise ValueError(
                f"save takes one grid or one tree, not {type(data).__name__}; `write` takes clouds"
            )
        dropped += grid.dropped
        record = _record_of(grid, dropped)
        coords = from_record(record).coords
        likeness = grid._lattice, {n: (v.dtype, v.shape[1:]) for n, v in record.arrays.items()}
        follows = all(cell > last_cell for cell in coords[:1].tolist()) and grid.inverse is None
        if first is not None and not (follows and likeness == first):
            raise ValueError("the grids are not the parts of one, in order; save each on its own")
        first, last_cell = likeness, coords[-1].tolist() if len(coords) else last_cell
        yield record
    if first is None:
        raise ValueError("there is no grid to save")


def _record_of(grid: VoxelGrid, dropped: int) -> Record:
    kind = "traced grid" if isinstance(grid, TracedGrid) else "grid"
    attributes = {"kind": kind, "precision": grid._real.name, "dropped": dropped}
    arrays = {
        "coords": grid.coords,
        "counts": on_host(grid.counts).astype(np.int64, copy=False),  # JAX narrows them.
        **{name: getattr(grid, name) for name in ("centroids", "normals", "coherence", "inverse")},
    }
    return Record.of(attributes | lattices.attributes_of(grid._lattice), arrays, grid.features)


def from_record(record: Record) -> VoxelGrid:
    is_traced = record.word("kind", ("grid", "traced grid")) == "traced grid"
    lattice, dropped = lattices.from_record(record), record.numbers("dropped", np.int64)
    coords = record.array("coords", ["int32"], None, 3)
    check_inside(coords, lattice.shape)
    _check_order(coords)
    voxels = len(coords)
    counts = record.array("counts", ["int64"], voxels)
    if dropped < 0 or counts.min(initial=0) < 0:
        raise ValueError("it has a negative count")
    inverse = record.array("inverse", ["int32"], None) if "inverse" in record.arrays else None
    if (
        inverse is not None
        and not -1 <= inverse.min(initial=-1) <= inverse.max(initial=-1) < voxels
    ):
        raise ValueError("its 'inverse' names a voxel that it does not have")
    for name in ("feature_hits", "feature_passes") if is_traced else ():
        record.array(name, ["int32", "int64"], voxels)
    centroids, normals, coherence = record.means(voxels)
    values = centroids, inverse, normals, coherence, record.features(voxels)
    real = np.dtype(record.word("precision", REALS))
    return (TracedGrid if is_traced else VoxelGrid)(coords, counts, dropped, *values, lattice, real)


def check_inside(coords: NDArray[np.int32], shape: tuple[int, ...]) -> None:
    for cells, side in zip(coords.view(np.uint32).T, shape, strict=True):
        if len(cells) and cells.max() >= side:
            raise ValueError(f"it has a cell outside its shape of {shape}")


def _check_order(coords: NDArray[np.int32]) -> None:
    x, y, z = coords.T
    ascends = z[1:] > z[:-1]
    for cells in (y, x):
        ascends = (cells[1:] > cells[:-1]) | ((cells[1:] == cells[:-1]) & ascends)
    if not ascends.all():
        raise ValueError(f"its cells are repeated or out of order at row {ascends.argmin() + 1}")
