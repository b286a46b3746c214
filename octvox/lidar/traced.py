"""The result of tracing rays, which tells free space from unknown."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of, namespace, unwrap
from octvox.backends.kernels import Array
from octvox.voxels import dense
from octvox.voxels.cells import group_cells
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice, common_lattice

# The grids of Maturana and Scherer's VoxNet, from hits and passes.
VOXNET: dict[str, Callable[[Any, Any], Any]] = {
    "voxnet_hit": lambda hits, _: hits > 0,
    "voxnet_binary": lambda hits, passes: (1.38 * (hits - passes)).clip(-4, 4),
    "voxnet_density": lambda hits, passes: (1 + hits) / (2 + hits + passes),
}


class TracedGrid(VoxelGrid):
    """Every cell that a ray reached. A cell that is not listed is unknown.

    `counts` and the feature "hits" are the rays that ended in each, and the feature "passes" those
    that went on. Only a cell with hits is occupied. `dropped` counts the rows that hit no cell.
    Grids of one `voxel_size`, or of the same `bounds`, add up with `+`.
    """

    def dense(self, channel: str = "occupancy", *, fill: float | None = None) -> Array:
        """As for any grid, with VoxNet's three as float32 channels.

        They are "voxnet_hit", "voxnet_binary" (log odds) and "voxnet_density". By default an
        unknown cell has the value of no hits and no passes.
        """
        if channel not in VOXNET:
            return super().dense(channel, fill=fill or 0)
        rule, home = VOXNET[channel], home_of(self.coords)
        fill = float(rule(np.int64(0), np.int64(0))) if fill is None else fill
        with home.device():
            values = rule(unwrap(self.counts), unwrap(self.features["passes"])).astype(np.float32)
            return home.give(dense.scatter([unwrap(self.coords)], values, self.shape, fill)[0])

    @staticmethod
    def sum(grids: Sequence[TracedGrid], *, backend: str | None = None) -> TracedGrid:
        """The grid of all their rays. Quicker than adding them one by one."""
        grids = list(grids)
        if not grids or not all(isinstance(grid, TracedGrid) for grid in grids):
            raise ValueError("only grids from trace_rays add up, and there must be at least one")
        lattice, shifts = common_lattice([grid._lattice for grid in grids])
        home = home_of(grids[0].coords)
        kernels = choose_backend(backend, home.gpu is not None)
        with home.device():

            def joined(parts: list[Array]) -> Array:
                held = [kernels.adopt(unwrap(part)) for part in parts]
                return namespace(held[0]).concatenate(held)

            cells, first = joined([grid.coords for grid in grids]), 0
            for grid, shift in zip(grids, shifts, strict=True):
                for axis in range(3):
                    cells[first : first + len(grid), axis] += shift[axis]
                first += len(grid)
            sums = [
                (joined([g.features[name] for g in grids]), "sum") for name in ("hits", "passes")
            ]
            total = group_cells(cells, lattice.shape, kernels, *sums)
            dropped, real = sum(grid.dropped for grid in grids), grids[0]._real
            hits, passes = total.reduced
            return traced_grid(total.cells, hits, passes, dropped, lattice, real)._given_to(home)

    def __add__(self, other: object) -> TracedGrid:
        return self.sum([self, other]) if isinstance(other, TracedGrid) else NotImplemented

    def __radd__(self, other: object) -> TracedGrid:
        """So that Python's `sum` works, which starts from 0."""
        return self if type(other) is int and other == 0 else NotImplemented


def traced_grid(
    coords: Array, hits: Array, passes: Array, dropped: int, lattice: Lattice, real: np.dtype[Any]
) -> TracedGrid:
    features = {"hits": hits, "passes": passes}
    return TracedGrid(coords, hits, dropped, None, None, None, None, features, lattice, real)
