"""The surface of a grid's occupied voxels, or of a tree's leaves, as a mesh."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io.cloud import PointCloud
from octvox.io.colours import colour_of
from octvox.io.writing.cells import Cells, Occupied
from octvox.octrees import Octree
from octvox.voxels import voxelize

_SQUARE = np.array([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]], np.int32)  # It faces +x.
_NO_CELLS = np.empty((0, 3), np.int32)


class _Cubes(NamedTuple):
    cells: NDArray[Any]
    owners: NDArray[Any]  # The voxel or leaf that each is, or is a part of.


class _Level(NamedTuple):
    leaves: _Cubes
    branches: NDArray[Any]  # The cells that are divided further.


def cube_mesh(data: Cells) -> PointCloud:
    """The walls between occupied and empty space, as triangles that face outwards.

    The mesh holds NumPy arrays, and its corners are float64. Cubes share their corners unless they
    differ in "rgb", which is the only feature kept.
    """
    occupied = Occupied(data)
    coords = occupied.take(occupied.cells.coords)
    if isinstance(data, Octree):
        levels = _levels(data, coords)
        side = data.size / 2 ** (len(levels) - 1)
    else:
        levels = [_Level(_Cubes(coords, np.arange(len(coords))), _NO_CELLS)]
        side = data.voxel_size
    squares, owners = zip(*(w for axis in range(3) for w in _walls(levels, axis)), strict=True)
    corners, quads = _distinct(np.concatenate(squares).reshape(-1, 3))

    features = {}
    rgb = colour_of({n: occupied.take(v) for n, v in occupied.cells.features.items() if n == "rgb"})
    if rgb is not None:
        palette, shades = np.unique(rgb, axis=0, return_inverse=True)
        painted = [quads, shades.ravel()[np.concatenate(owners)].repeat(4), np.zeros_like(quads)]
        pairs, quads = _distinct(np.stack(painted, axis=1))
        corners, features["rgb"] = corners[pairs[:, 0]], palette[pairs[:, 1]]
    faces = quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return PointCloud(data.origin + corners * side, features=features, faces=faces)


def _levels(tree: Octree, coords: NDArray[Any]) -> list[_Level]:
    depths = on_host(tree.leaves.depth)
    levels = []
    for depth in range(depths.max(initial=0) + 1):
        nodes, leaves = tree.level(depth), np.flatnonzero(depths == depth)
        branches = on_host(nodes.coords)[~on_host(nodes.is_leaf)]
        levels.append(_Level(_Cubes(coords[leaves], leaves), branches))
    return levels


def _walls(levels: list[_Level], axis: int) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """The open walls across an axis: (W, 4, 3) corners on the finest lattice, and their owners.

    A wall against a divided cell is cut in four, and settled among the smaller cubes a level down.
    """
    across = np.roll(np.array([1, 0, 0], np.int32), axis)
    square = np.roll(_SQUARE, axis, axis=1)
    outlines = {1: square + across, -1: square[::-1]}
    quarters = dict.fromkeys(outlines, _Cubes(_NO_CELLS, np.empty(0, np.intp)))
    for depth, (leaves, branches) in enumerate(levels):
        facing = {
            step: _Cubes(*map(np.concatenate, zip(leaves, parts, strict=True)))
            for step, parts in quarters.items()
        }
        for step, (cells, owners) in facing.items():
            beyond = cells + step * across
            is_cut = _among(beyond, branches)
            is_open = ~is_cut & ~_among(beyond, facing[-step].cells)
            corners = cells[is_open, None] + outlines[step]
            yield corners << (len(levels) - 1 - depth), owners[is_open]
            children = 2 * cells[is_cut, None] + outlines[step]
            quarters[step] = _Cubes(children.reshape(-1, 3), owners[is_cut].repeat(4))


def _among(wanted: NDArray[Any], cells: NDArray[Any]) -> NDArray[np.bool_]:
    if len(cells) == 0:
        return np.zeros(len(wanted), bool)
    return np.asarray(voxelize(cells, voxel_size=1).locate(wanted) >= 0)


def _distinct(rows: NDArray[Any]) -> tuple[NDArray[Any], Any]:
    """The different rows of three whole numbers, and each row's place among them."""
    grid = voxelize(rows, voxel_size=1, inverse=True)
    return grid.coords + grid.offset, grid.inverse
