"""Closed meshes whose faces look outward, from which the generated data is put together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from octvox.io import PointCloud

_AROUND = 16
# Corner 4x + 2y + z of a box is at the high end of each axis whose bit is set.
_CORNERS = np.array(list(np.ndindex(2, 2, 2)), bool)
_WALLS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def box(low: ArrayLike, high: ArrayLike) -> PointCloud:
    return _of_quads(np.where(_CORNERS, high, low), _WALLS)


def revolved(radii: ArrayLike, heights: ArrayLike) -> PointCloud:
    """The surface that an outline sweeps about z. The outline runs upward on the outside."""
    radius, height = np.asarray(radii)[:, None], np.asarray(heights)[:, None]
    angle = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    rings = np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height)
    here = np.arange(len(radius) * _AROUND).reshape(-1, _AROUND)  # (rings, around)
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1)
    return _of_quads(np.stack(rings, axis=-1).reshape(-1, 3), quads.reshape(-1, 4))


def joined(meshes: Sequence[PointCloud]) -> PointCloud:
    starts = np.cumsum([0, *map(len, meshes[:-1])], dtype=np.int32)
    faces = [np.asarray(mesh.faces) + start for mesh, start in zip(meshes, starts, strict=True)]
    return PointCloud(np.concatenate([mesh.points for mesh in meshes]), faces=np.concatenate(faces))


def _of_quads(vertices: ArrayLike, quads: ArrayLike) -> PointCloud:
    """Triangles that have shrunk to a line, as at the tip of a cone, are left out."""
    points = np.asarray(vertices, np.float32)
    faces = np.asarray(quads, np.int32)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    corners = points[faces]  # (faces, 3, 3)
    has_area = (corners != corners[:, [1, 2, 0]]).any(axis=2).all(axis=1)
    return PointCloud(points, faces=faces[has_area])
