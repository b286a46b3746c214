"""The two public ways to a picture."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from octvox.viz.order import Order, kind_of
from octvox.viz.subject import subjects_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL_OPTIONS = ("resolution", "voxel_size", "depth", "leaf_size")


# Quoted, or inspect.signature would look for a name that is never imported.
def plot(data: Any, show: str | Sequence[str] | None = None, **options: Any) -> "Figure":  # noqa: UP037
    """A matplotlib figure, which shows in Jupyter and has `savefig`. Needs the viz extra.

    Args:
        data: (N, 3) points, a PointCloud, a VoxelGrid or an Octree, or a list of them.
        show: "slices", "histogram", or any of "points", "voxels", "normals" and "cells", side by
            side. By default a cloud is shown beside its voxels, and anything else as it is.
        **options:
            color: "height", "normals", "counts", "depth" or a feature. For slices, any channel
                of `dense`.
            resolution, voxel_size: The voxels of a cloud. By default they suit its size.
            depth, leaf_size: The tree of a cloud or a grid.
            axis: "x", "y" or "z", along which slices are cut.
            up, azimuth, elevation: The axis that points up, and the view in degrees.
            title: Text above the picture.
    """
    return _order(data, show, options).figure()


def view(
    data: Any, path: str | os.PathLike[str], show: str | Sequence[str] | None = None, **options: Any
) -> None:
    """Write a picture, with the arguments of `plot`. A write that fails leaves the earlier file.

    A .png is that figure. A .gif runs through the slices along `axis`, or each axis in turn.
    An .html page turns and zooms, holds all that it needs, and takes no extra to write.
    """
    kind_of(path, show)
    _order(data, show, options).write(path)


def _order(data: Any, show: str | Sequence[str] | None, options: dict[str, Any]) -> Order:
    cells = [options.pop(name, None) for name in _CELL_OPTIONS]
    return Order(subjects_of(data, *cells), show, **options)
