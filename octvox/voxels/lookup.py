"""Relating points to an existing grid.

The points are voxelized on the grid's own lattice, so they get its cells by construction, and
the rest is done once for each occupied cell.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace, unwrap
from octvox.backends.kernels import Array, Axes, Backend, VoxelJob, Wanted
from octvox.checks import as_vectors
from octvox.voxels.placement import Lattice


class Query(NamedTuple):
    points: Array
    axes: Axes
    coords: Array  # The grid's.
    backend: Backend

    def group(self, centroids: bool = False) -> tuple[Array, Array, Array]:
        """The points' own occupied cells, each point's place among them, and their centroids."""
        job = VoxelJob(self.points, self.axes, True, Wanted(centroids))
        [(cells, _, _, inverse, (means, *_))] = self.backend.voxelize([job])
        return cells, inverse, means


def run(
    answer: Callable[[Query], Array],
    lattice: Lattice,
    coords: Array,
    points: Any,
    backend_name: str | None,
) -> Array:
    """Answer a query in the library, and on the device, of the points."""
    home = home_of(points)
    backend = choose_backend(backend_name, home.gpu is not None)
    with home.device():
        rows = backend.adopt(as_vectors(points, "points"))
        cells = backend.adopt(unwrap(coords))
        return home.give(answer(Query(rows, lattice.axes_for_other_points(), cells, backend)))


def structure(query: Query) -> Array:
    cells, inverse, _ = query.group()
    nx, ny, _ = (axis.cells for axis in query.axes)
    table = namespace(cells).full((len(cells) + 1, 4), -1, np.int64)  # Row -1 stays -1.
    table[:-1, :3] = cells
    x, y, z = table[:-1, :3].T
    table[:-1, 3] = x + nx * (y + ny * z)
    return table.take(inverse, axis=0)


def locate(query: Query) -> Array:
    cells, inverse, _ = query.group()
    return _with_none(_find_cells(query.coords, cells)).take(inverse)


def representatives(query: Query) -> Array:
    cells, inverse, centroids = query.group(centroids=True)
    xp = namespace(cells)
    rows = xp.flatnonzero(inverse >= 0)
    cell_of = inverse.take(rows).astype(np.intp)
    squared = xp.zeros(len(rows))
    for axis in range(3):
        values = query.points[:, axis][rows].astype(np.float64, copy=False)
        squared += (values - centroids[:, axis].take(cell_of)) ** 2

    least = xp.full(len(cells), np.inf)
    xp.minimum.at(least, cell_of, squared)
    nearest = squared == least.take(cell_of)
    first = xp.full(len(cells), len(inverse), np.int32)
    xp.minimum.at(first, cell_of[nearest], rows[nearest].astype(np.int32))
    return _with_none(first).take(_find_cells(cells, query.coords))


def _with_none(indices: Array) -> Array:
    """The indices followed by -1, which looking up -1 then finds."""
    xp = namespace(indices)
    return xp.concatenate([indices, xp.full(1, -1, np.int32)])


def _find_cells(cells: Array, wanted: Array) -> Array:
    """The place of each wanted cell among sorted cells, or -1."""
    xp = namespace(cells)
    if len(cells) == 0:
        return xp.full(len(wanted), -1, np.int32)

    def pair(high: Array, low: Array) -> Array:
        return high.astype(np.int64) << 31 | low

    # Three axes may need 93 bits, so x and y give way to the place where their column starts.
    columns, wanted_columns = pair(cells[:, 0], cells[:, 1]), pair(wanted[:, 0], wanted[:, 1])
    keys = pair(xp.searchsorted(columns, columns), cells[:, 2])
    wanted_keys = pair(xp.searchsorted(columns, wanted_columns), wanted[:, 2])
    place = xp.minimum(xp.searchsorted(keys, wanted_keys), len(cells) - 1)
    found = (keys.take(place) == wanted_keys) & (columns.take(place) == wanted_columns)
    return xp.where(found, place, -1).astype(np.int32)
