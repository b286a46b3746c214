"""Rays from a sensor to its points, traced through a grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace
from octvox.backends.kernels import Array, Backend, Box
from octvox.checks import as_length, as_numbers, as_triple, as_vectors, check_rows, most_that_fit
from octvox.lidar.traced import TracedGrid, traced_grid
from octvox.voxels.placement import Placement, box_around

# With its share of the scratch.
_BYTES_A_CELL = 64


def trace_rays(
    points: Any,
    sensor: Any,
    resolution: int | Sequence[int] | Array | None = None,
    *,
    voxel_size: float | Sequence[float] | Array | None = None,
    bounds: Any = None,
    max_range: float | None = None,
    backend: str | None = None,
) -> TracedGrid:
    """Count the rays that end in each cell, and those that pass through it.

    A ray reaches the cells of its two ends, and each that holds some length of it.

    Args:
        points: (N, 3) ends of the rays. A row with NaN or infinity casts none.
        sensor: Where they start: three numbers, or (N, 3) with a position for each.
        resolution, voxel_size, bounds: As in `voxelize`, around the whole of the rays.
        max_range: A longer ray stops at this length, and hits nothing.
        backend: "native", "numba" or "cuda". By default it follows the input.

    Returns:
        Every cell that a ray reached, with the features "hits" and "passes".
    """
    placement = Placement(resolution, voxel_size, bounds)
    reach = math.inf if max_range is None else as_length(max_range, "max_range")
    home = home_of(points)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        given = kernels.adopt(as_vectors(points, "points"))
        starts, hits = _pair_with_sensor(given, sensor, kernels)
        ends, hits = _cut_to_range(starts, hits, reach) if reach < math.inf else (hits, hits)
        lattice = placement.around_shapes(_box_of_rays(starts, ends, kernels), "rays")
        starts = namespace(ends).broadcast_to(starts, ends.shape)

        most = most_that_fit(_BYTES_A_CELL, ends)
        if (cells := kernels.trace_rays(starts, ends, hits, lattice.axes, most)) is None:
            raise MemoryError(
                f"the rays reach over {most:,} cells, which is the most that fits; use larger "
                "voxels, max_range= or bounds="
            )
        return traced_grid(*cells, lattice, given.dtype)._given_to(home)


def _pair_with_sensor(points: Array, sensor: Any, kernels: Backend) -> tuple[Array, Array]:
    """One start or a start for each, and the points. A ray is finite at both ends or at neither."""
    positions = as_numbers(sensor, "sensor")
    if positions.shape in ((), (3,), (1, 3)):
        position = as_triple(positions.reshape(3) if positions.ndim else positions, "sensor")
        return kernels.adopt(np.array([position])), points
    if positions.shape == (4, 4):
        raise ValueError("sensor must be a position, not a pose; try sensor[:3, 3]")
    starts = kernels.adopt(as_vectors(positions, "sensor"))
    check_rows(starts, len(points), "sensor")
    xp = namespace(points)
    if xp.isfinite(starts).all() and xp.isfinite(points).all():
        return starts, points
    is_ray = (xp.isfinite(starts) & xp.isfinite(points)).all(axis=1, keepdims=True)
    return xp.where(is_ray, starts, np.nan), xp.where(is_ray, points, np.nan)


def _cut_to_range(starts: Array, points: Array, reach: float) -> tuple[Array, Array]:
    """The ends of the rays, and the points of those that are not cut short."""
    xp, ends = namespace(points), points.astype(np.float64, order="C")
    with np.errstate(all="ignore"):
        x, y, z = (ends[:, axis] - starts[:, axis] for axis in range(3))
        lengths = xp.sqrt((x * x + y * y) + z * z)
        cut = xp.flatnonzero(lengths > reach)
        hits = ends.copy()
        hits[cut] = np.nan
        starts = starts if len(starts) == 1 else starts[cut]
        ends[cut] = starts + (ends[cut] - starts) * (reach / lengths[cut])[:, None]
    return ends, hits


def _box_of_rays(starts: Array, ends: Array, kernels: Backend) -> Box:
    of_starts, of_ends = kernels.bounding_boxes([starts, ends])
    return box_around([of_starts, of_ends]) if of_ends[0][0] < math.inf else of_ends
