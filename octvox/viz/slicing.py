"""A grid cut into flat images, with no dense array made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.lidar.traced import VOXNET
from octvox.viz.cells import Cells
from octvox.viz.colors import scale_for
from octvox.viz.words import product
from octvox.voxels import VoxelGrid

_MOST_SLICES = 64
_MOST_ACROSS = 256
_THINNEST = 50
_EMPTY = (241, 243, 246)


class Slices:
    """The layers of a grid along one axis. The lower of the other two axes runs to the right."""

    def __init__(self, grid: VoxelGrid, channel: str | None, axis: int) -> None:
        self.axis, self.across = axis, [other for other in range(3) if other != axis]
        cells = Cells.of(grid, with_free=channel == "passes" or channel in VOXNET)
        self._first, self._end = _shown_range(cells.coords, grid.shape)
        lengths = self._end - self._first
        self._factors = -(-lengths // np.where(np.arange(3) == axis, _MOST_SLICES, _MOST_ACROSS))
        self._shape = -(-lengths // self._factors)
        cells = cells.merged(self._factors, self._first)

        channels = _channels(cells)
        if channel is None:
            has_color = "rgb" in channels and channels["rgb"].any()
            channel = "rgb" if has_color else "counts" if (cells.counts > 1).any() else "occupancy"
        if channel not in channels:
            raise ValueError(f"the channel must be one of {list(channels)}, not {channel!r}")
        scale = scale_for(channel, [channels[channel]])
        self.scale = scale if len(cells.coords) and channel != "occupancy" else None
        self._coords, self._colors = cells.coords, scale.colors(channels[channel])

        right, top = self.across
        ends = self._first + self._shape * self._factors
        self.extent = (self._first[right], ends[right], self._first[top], ends[top])
        sides = (ends - self._first) * grid.voxel_size
        self.tallness = float(np.clip(sides[top] / sides[right], 1 / _THINNEST, _THINNEST))
        self.notes = []
        if (self._factors > 1).any():
            blocks = product(self._factors, ",")
            self.notes.append(f"Showing {product(lengths, ',')} cells in blocks of {blocks}.")
        if self.tallness != sides[top] / sides[right]:
            self.notes.append("The slices are too thin to see, and are stretched.")

    def __len__(self) -> int:
        return int(self._shape[self.axis])

    def image(self, index: int) -> NDArray[np.uint8]:
        """RGB, with its first row at the bottom."""
        right, top = self.across
        image = np.full((self._shape[top], self._shape[right], 3), _EMPTY, np.uint8)
        rows = np.flatnonzero(self._coords[:, self.axis] == index)
        image[self._coords[rows, top], self._coords[rows, right]] = self._colors[rows]
        return image

    def label(self, index: int) -> str:
        first = self._first[self.axis] + index * self._factors[self.axis]
        last = min(first + self._factors[self.axis], self._end[self.axis]) - 1
        return f"{'xyz'[self.axis]} = {first}" + (f"\N{EN DASH}{last}" if last > first else "")


def _shown_range(coords: NDArray[Any], shape: Sequence[int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A short axis is shown whole, and a long one without its empty ends."""
    ends = np.maximum(shape, 1).astype(np.int64)
    low, high = (coords.min(axis=0), coords.max(axis=0)) if len(coords) else np.zeros((2, 3), int)
    is_long = ends > _MOST_SLICES
    return np.where(is_long, low, 0).astype(np.int64), np.where(is_long, high + 1, ends)


def _channels(cells: Cells) -> dict[str, NDArray[Any]]:
    counts = cells.counts
    channels = {
        "occupancy": counts > 0,
        "counts": counts,
        "density": counts / counts.max(initial=1),
    }
    if cells.normals is not None:
        channels["normals"] = cells.normals
    if cells.is_traced:
        channels |= {name: rule(counts, cells.features["passes"]) for name, rule in VOXNET.items()}
    return channels | cells.features
