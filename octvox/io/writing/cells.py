"""A grid's occupied voxels, or a tree's leaves, as points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io.cloud import PointCloud
from octvox.io.writing.columns import unused_name
from octvox.octrees import Nodes, Octree
from octvox.voxels import VoxelGrid

Cells = VoxelGrid | Octree  # A plain union, since isinstance takes no `type` alias.


class Occupied:
    """The rows of a grid, or of a tree's leaves, that hold something. Free space has no count."""

    def __init__(self, data: Cells) -> None:
        if not isinstance(data, Cells):
            raise ValueError(f"it takes a VoxelGrid or an Octree, not {type(data).__name__}")
        self.cells: VoxelGrid | Nodes = data.leaves if isinstance(data, Octree) else data
        self._rows = np.flatnonzero(on_host(self.cells.counts) > 0)

    def take(self, values: Any) -> NDArray[Any]:
        return np.take(on_host(values), self._rows, axis=0)


def to_cloud(data: Cells) -> PointCloud:
    """A point for each occupied voxel or leaf: its centroid if there is one, or else its centre.

    The cloud holds NumPy arrays. It has the cells' normals and features, their "counts" and, for
    leaves, their "depth". Where a feature has one of these names, they become "counts_2" and so on.
    """
    occupied = Occupied(data)
    cells, take = occupied.cells, occupied.take
    features = {name: take(values) for name, values in cells.features.items()}
    features[unused_name("counts", features)] = take(cells.counts)
    if isinstance(cells, Nodes):
        features[unused_name("depth", features)] = take(cells.depth)
    points = take(cells.centers if cells.centroids is None else cells.centroids)
    return PointCloud(points, None if cells.normals is None else take(cells.normals), features)
