"""Taking an item as a cloud or a mesh, and placing a dense grid around it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.checks import as_vectors
from octvox.datasets.dataset import Item
from octvox.io.cloud import PointCloud

type Bounds = tuple[NDArray[np.float64], NDArray[np.float64]]


def as_shape(item: Item) -> PointCloud:
    """A cloud or a mesh, from one or from (N, 3) points. It has faces only if it has some."""
    if not isinstance(item, PointCloud):
        item = PointCloud(as_vectors(item, "a cloud's points"))
    if not np.isfinite(item.points).all(axis=1).any():
        raise ValueError("it has no finite points")
    has_faces = item.faces is not None and len(item.faces)
    return item if has_faces else PointCloud(item.points, item.normals, item.features)


def box_of(points: NDArray[Any]) -> Bounds:
    """The lowest and the highest coordinates of the finite rows."""
    axes = np.array(points.T, np.float64, order="C")  # Long rows reduce far quicker than threes.
    if not np.isfinite(axes).all():
        axes = axes[:, np.isfinite(axes).all(0)]
    return axes.min(1), axes.max(1)


def cube_around(box: Bounds, cells: int, margin: int, voxel_size: float | None = None) -> Bounds:
    """A cube of that many cells a side, centred on the box.

    With no `voxel_size` the box just fits inside `margin` empty cells. Its ends then lie in the
    middle of cells, since a face on a wall would fill both sides.
    """
    low, high = box
    size = voxel_size or ((high - low).max() or 1) / (cells - 2 * margin - 1)
    return (low + high - size * cells) / 2, (low + high + size * cells) / 2
