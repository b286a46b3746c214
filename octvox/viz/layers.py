"""What one panel shows: points or boxes, thinned to a number that can be drawn."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io import PointCloud
from octvox.octrees import Octree
from octvox.sampling import farthest_point_sample
from octvox.viz.cells import Cells, drawable
from octvox.viz.words import counted, product
from octvox.voxels import VoxelGrid

_MOST_NORMALS = 1500


@dataclass(frozen=True)
class Layer:
    """Points, or boxes about them. A tree's holds the nodes of every level, coarsest first.

    Attributes:
        centers: (M, 3) finite float64 positions.
        channels: The values that can colour them, by name.
        note: What was left out or merged, if anything.
        side: The sides of a voxel, or of a tree's root.
        depth, is_leaf, counts: (M,) each, of a tree's nodes.
    """

    centers: NDArray[np.float64]
    normals: NDArray[Any] | None
    channels: dict[str, NDArray[Any]]
    caption: str
    note: str = ""
    side: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))
    depth: NDArray[Any] | None = None
    is_leaf: NDArray[np.bool_] | None = None
    counts: NDArray[Any] | None = None
    shows_normals: bool = False

    @property
    def halves(self) -> NDArray[np.float64]:
        """(M, 3) half sides, which are zeros for points."""
        halvings = 1 if self.depth is None else 1 + self.depth[:, None]
        return np.broadcast_to(self.side * 0.5**halvings, self.centers.shape)

    @property
    def solid_from(self) -> int:
        """The largest leaves, up to a fifth of the points, are hollow to show the rest."""
        if self.depth is None or not len(self.depth):
            return 0
        finest = self.finest()
        held = np.bincount(np.asarray(finest.depth), finest.counts).cumsum()
        return int(np.searchsorted(held, held[-1] / 5))

    @property
    def point_radius(self) -> float:
        """A share of the picture's side. Points with normals close up into a surface."""
        spacing = (len(self.centers) + 1) ** -0.5
        return float(np.clip(spacing * (0.7 if self.normals is None else 1.6), 0.0012, 0.007))

    def finest(self) -> Layer:
        """Without the nodes that finer ones stand for."""
        if self.depth is None or self.is_leaf is None:
            return self
        rows = self.is_leaf | (self.depth == self.depth.max(initial=0))
        return replace(
            self,
            centers=self.centers[rows],
            normals=None if self.normals is None else self.normals[rows],
            channels={name: values[rows] for name, values in self.channels.items()},
            depth=self.depth[rows],
            is_leaf=self.is_leaf[rows],
            counts=np.asarray(self.counts)[rows],
        )

    @property
    def normals_note(self) -> str:
        normals = self.finest().normals
        held = 0 if normals is None else np.count_nonzero(normals.any(axis=1))
        return f"Showing {_MOST_NORMALS:,} of {held:,} normals." if held > _MOST_NORMALS else ""

    def rows_with_normals(self) -> NDArray[Any]:
        """Few enough to tell apart, evenly spread."""
        rows = np.flatnonzero([] if self.normals is None else self.normals.any(axis=1))
        if len(rows) <= _MOST_NORMALS:
            return rows
        return np.asarray(rows[farthest_point_sample(self.centers[rows], _MOST_NORMALS)])


def points_layer(cloud: PointCloud, most: int) -> Layer:
    x, y, z = cloud.points.T
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & np.isfinite(z))
    caption, note = counted(len(rows), "point"), ""
    if len(rows) > most:
        note = f"Showing {most:,} of {len(rows):,} points, chosen at random."
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    normals = None if cloud.normals is None else _unit(cloud.normals[rows])
    channels = {name: values[rows] for name, values in cloud.features.items()}
    return Layer(cloud.points[rows].astype(np.float64), normals, channels, caption, note)


def voxels_layer(grid: VoxelGrid, most: int) -> Layer:
    cells, size = Cells.of(grid), grid.voxel_size
    voxels, note = counted(len(cells.coords), "voxel"), ""
    caption = f"{voxels} of {product(size[:1] if (size == size[0]).all() else size)}"
    factors = np.minimum(cells.factor_for(most), np.maximum(grid.shape, 1))
    if (factors > 1).any():
        cells = cells.merged(factors)
        blocks = counted(len(cells.coords), "block")
        note = f"Showing {voxels} merged into {blocks} of {product(factors, ',')}."
    centers = (cells.coords + 0.5) * (size * factors) + grid.origin
    channels = {"counts": cells.counts, **cells.features}
    return Layer(centers, cells.normals, channels, caption, note, size * factors)


def tree_layer(tree: Octree, most: int) -> Layer:
    sizes = np.array([len(tree.level(depth)) for depth in range(tree.depth + 1)])
    reached = max(int(np.count_nonzero(sizes)) - 1, 0)
    last = min(int(np.count_nonzero(sizes.cumsum() <= most)) - 1, reached)
    levels = [tree.level(depth) for depth in range(last + 1)]

    def joined(name: str) -> Any:
        parts = [on_host(getattr(level, name)) for level in levels]
        return None if parts[0] is None else np.concatenate(parts)

    depth, is_leaf, counts = joined("depth"), joined("is_leaf"), joined("counts")
    features = [drawable(level.features) for level in levels]
    channels = {"depth": depth, "counts": counts}
    channels |= {name: np.concatenate([each[name] for each in features]) for name in features[0]}
    leaves, note = counted(len(tree), "leaf"), ""
    if last < reached:
        cells = counted(int((is_leaf | (depth == last)).sum()), "cell")
        note = f"Showing {leaves} as {cells}, down to level {last} of {reached}."
    centers = (joined("coords") + 0.5) * (tree.size * 0.5 ** depth[:, None]) + tree.origin
    caption = f"{leaves}, to depth {reached}"
    normals = joined("normals")
    return Layer(centers, normals, channels, caption, note, tree.size, depth, is_leaf, counts)


def _unit(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Zeros where there is no direction."""
    with np.errstate(all="ignore"):
        units = vectors / np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
    return np.where(np.isfinite(units).all(axis=1, keepdims=True), units, 0.0)
