"""The result of voxelizing one cloud."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.backends.arrays import Home, home_of, join, namespace, unwrap
from octvox.backends.kernels import Array
from octvox.checks import as_numbers, readable
from octvox.notebook import ShownInNotebooks
from octvox.voxels import dense, lookup
from octvox.voxels.placement import Lattice, lattice_at


@dataclass(frozen=True, eq=False, repr=False)
class VoxelGrid(ShownInNotebooks):
    """The occupied cells of a grid, sorted by x, then y, then z. `len(grid)` counts them.

    Attributes:
        coords: (M, 3) int32 cells.
        counts: (M,) int64 points in each.
        dropped: How many rows lie in no voxel.
        centroids: (M, 3) mean positions, if asked for.
        inverse: (N,) int32 voxel of each row or -1, if asked for.
        normals: (M, 3) unit normals, if any were given; zeros where there is no direction.
        coherence: (M,) length of the mean unit normal: 1 where all agree.
        features: The reduced features, by name.
    """

    coords: Array
    counts: Array
    dropped: int
    centroids: Array | None
    inverse: Array | None
    normals: Array | None
    coherence: Array | None
    features: dict[str, Array]
    _lattice: Lattice
    _real: np.dtype[Any]  # The precision of the points.

    @classmethod
    def from_dense(cls, array: Any, *, origin: Any = 0.0, voxel_size: Any = 1.0) -> VoxelGrid:
        """The non-zero cells of an array indexed [x, y, z].

        Integers are counts. Floats count as one point and become the feature "value"; NaN is empty.
        """
        home = home_of(array)
        with home.device():
            volume = readable(as_numbers(array, "array"))
            coords, counts, features = dense.occupied_cells(volume)
            return cls(
                home.give(coords),
                home.give(counts),
                dropped=0,
                centroids=None,
                inverse=None,
                normals=None,
                coherence=None,
                features={name: home.give(values) for name, values in features.items()},
                _lattice=lattice_at(origin, voxel_size, volume.shape),
                _real=np.dtype(np.float32 if home.narrows() else np.float64),
            )

    @property
    def shape(self) -> tuple[int, int, int]:
        """Cells along x, y and z."""
        return self._lattice.shape

    @property
    def origin(self) -> NDArray[np.float64]:
        """The low corner of cell (0, 0, 0)."""
        return np.array([axis.corner for axis in self._lattice.axes])

    @property
    def voxel_size(self) -> NDArray[np.float64]:
        """The sides of a cell."""
        return np.array([axis.size for axis in self._lattice.axes])

    @property
    def offset(self) -> Array:
        """int64 values such that `coords + offset` are world cells. Zeros off the world lattice."""
        firsts = self._lattice.offset
        lasts = [axis.offset + max(axis.cells - 1, 0) for axis in self._lattice.axes]
        home = home_of(self.coords)
        with home.device():
            # Both ends are handed over, so that JAX refuses a sum that its int32 would wrap.
            return home.give(np.array([firsts, lasts], np.int64))[0]

    @property
    def centers(self) -> Array:
        """(M, 3) middles of the occupied cells, in the precision of the points."""
        home = home_of(self.coords)
        with home.device():
            coords = unwrap(self.coords)
            xp = namespace(coords)
            centers = (coords + 0.5) * xp.asarray(self.voxel_size) + xp.asarray(self.origin)
            return home.give(centers.astype(self._real, copy=False))

    def dense(self, channel: str = "occupancy", *, fill: float = 0) -> Array:
        """A channel as an array indexed [x, y, z], with `fill` in the empty cells.

        The channel is "occupancy" (bool), "counts", "density" (count over the largest count),
        "normals" or a feature's name. Raises MemoryError first if the array could not fit.
        """
        home = home_of(self.coords)
        with home.device():
            values = channel_values([self], channel)
            return home.give(dense.scatter([unwrap(self.coords)], values, self.shape, fill)[0])

    def structure(self, points: Any, *, backend: str | None = None) -> Array:
        """(N, 4) int64: each point's x, y and z cell, and `x + nx * (y + ny * z)`.

        The last indexes `dense().ravel(order="F")`. Points outside the grid get -1.
        """
        if math.prod(self.shape) > 2**63:
            raise ValueError(f"a grid of shape {self.shape} has too many cells for an int64 index")
        return lookup.run(lookup.structure, self._lattice, self.coords, points, backend)

    def locate(self, points: Any, *, backend: str | None = None) -> Array:
        """(N,) int32: the voxel that holds each of any points, or -1 if there is none."""
        return lookup.run(lookup.locate, self._lattice, self.coords, points, backend)

    def representatives(self, points: Any, *, backend: str | None = None) -> Array:
        """(M,) int32: for each voxel, the row of `points` in it that is nearest their centroid.

        The lowest row wins a tie, and a voxel that holds none of the points gets -1.
        """
        return lookup.run(lookup.representatives, self._lattice, self.coords, points, backend)

    def _given_to(self, home: Home) -> Self:
        """A grid made of a kernel's arrays, in the caller's library and on the caller's device."""
        if home.holds_as_is(self.coords):
            return self
        give = home.give
        return type(self)(
            give(self.coords),
            give(self.counts),
            self.dropped,
            None if self.centroids is None else give(self.centroids),
            None if self.inverse is None else give(self.inverse),
            None if self.normals is None else give(self.normals),
            None if self.coherence is None else give(self.coherence),
            {name: give(values) for name, values in self.features.items()},
            self._lattice,
            self._real,
        )

    def __len__(self) -> int:
        return len(self.counts)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return dense.to_numpy(self.dense(), dtype, copy)

    def __repr__(self) -> str:
        extras = [n for n in ("centroids", "inverse", "normals") if getattr(self, n) is not None]
        extras += map(str, self.features)
        size = " x ".join(f"{side:g}" for side in self.voxel_size)
        return (
            f"<{type(self).__name__} of {len(self):,} voxels in {self.shape}, each {size}"
            + (f"; {self.dropped:,} rows dropped" if self.dropped else "")
            + (f"; with {', '.join(extras)}" if extras else "")
            + ">"
        )


def channel_values(grids: Sequence[VoxelGrid], name: str) -> Array:
    """One value, or row of values, for each voxel of each grid. The grids have the same parts."""
    first = grids[0]
    built_in = ["occupancy", "counts", "density"] + ["normals"] * (first.normals is not None)
    if name in first.features:
        if name in built_in:
            raise ValueError(f"{name!r} is both a channel and a feature; rename the feature")
        return _joined([grid.features[name] for grid in grids])
    if name not in built_in:
        raise ValueError(f"the channels are {[*built_in, *first.features]}, not {name!r}")
    if name == "normals":
        return _joined([grid.normals for grid in grids])
    if name == "density":
        return _joined([_density(unwrap(grid.counts), grid._real) for grid in grids])
    counts = _joined([grid.counts for grid in grids])
    return counts if name == "counts" else counts > 0


def _density(counts: Array, real: np.dtype[Any]) -> Array:
    largest = namespace(counts).maximum(counts.max(), 1) if len(counts) else 1
    return (counts / largest).astype(real, copy=False)


def _joined(parts: list[Array]) -> Array:
    return join([unwrap(part) for part in parts], bool)
