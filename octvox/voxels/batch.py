"""The result of voxelizing many clouds."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.backends.arrays import home_of, unwrap
from octvox.backends.kernels import Array
from octvox.voxels import dense
from octvox.voxels.grid import VoxelGrid, channel_values


class VoxelBatch(Sequence[VoxelGrid]):
    """A sequence of grids, one for each cloud."""

    def __init__(self, grids: Sequence[VoxelGrid], least_shape: Sequence[int]) -> None:
        self._grids = tuple(grids)
        self._least_shape = tuple(least_shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """(B, nx, ny, nz), with the most cells that any of the grids has on each axis."""
        shapes = [self._least_shape, *(grid.shape for grid in self._grids)]
        return len(self), *map(max, zip(*shapes, strict=True))

    def dense(self, channel: str = "occupancy", *, fill: float = 0) -> Array:
        """Each grid's `dense(channel)`, stacked. Smaller grids are padded at their far ends."""
        if not self._grids:
            return np.zeros(self.shape, bool if channel == "occupancy" else np.float32)
        home = home_of(self._grids[0].coords)
        with home.device():
            coords = [unwrap(grid.coords) for grid in self._grids]
            values = channel_values(self._grids, channel)
            return home.give(dense.scatter(coords, values, self.shape[1:], fill))

    def __len__(self) -> int:
        return len(self._grids)

    @overload
    def __getitem__(self, index: int) -> VoxelGrid: ...
    @overload
    def __getitem__(self, index: slice) -> VoxelBatch: ...
    def __getitem__(self, index: int | slice) -> VoxelGrid | VoxelBatch:
        if isinstance(index, slice):
            return VoxelBatch(self._grids[index], self._least_shape)
        return self._grids[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return dense.to_numpy(self.dense(), dtype, copy)

    def __repr__(self) -> str:
        voxels = sum(map(len, self._grids))
        return f"<VoxelBatch of {len(self):,} grids in {self.shape[1:]}, with {voxels:,} voxels>"
