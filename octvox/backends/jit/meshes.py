"""A mesh's box, its faces' normals, and points on it as csrc/ops/mesh/sample.hpp draws them."""

import math
from collections.abc import Iterator

import numpy as np

from octvox.backends.jit.cells import bounding_box
from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.jit.grouping import Batch, Groups
from octvox.backends.jit.normals import unit
from octvox.backends.jit.triangles import is_finite, normal_of, triangle_of
from octvox.backends.kernels import Array, Box, Mesh


class FaceGroups(Groups):
    """The faces of each voxel, from the groups of their touches."""

    def __init__(self, touches: Groups, faces: Array) -> None:
        self._touches, self._faces = touches, faces
        self.counts = touches.counts

    def batches(self) -> Iterator[Batch]:
        for voxels, pieces in self._touches.batches():
            yield voxels, ((slots, self._faces.take(rows)) for slots, rows in pieces)

    def sorted(self) -> Groups:
        return FaceGroups(self._touches.sorted(), self._faces)


def mesh_box(mesh: Mesh) -> Box:
    return bounding_box(mesh.vertices[_used_vertices(*mesh)])


def sample_mesh(mesh: Mesh, count: int, seed: int) -> tuple[Array, Array, Array] | None:
    areas = _areas(*mesh)
    largest = areas.max(initial=0)
    if largest == 0 and count > 0:
        return None
    units = 2.0 ** (62 - len(areas).bit_length()) / (largest or 1)
    running = (areas * units).astype(np.int64).cumsum()
    points, faces = np.empty((count, 3), mesh.vertices.dtype), np.empty(count, np.int32)
    for first in range(0, count, BLOCK):
        block = slice(first, first + BLOCK)
        _draw(*mesh, running, np.uint64(seed), first, points[block], faces[block])
    return points, face_normals(mesh.vertices, mesh.faces[faces]), faces


@kernel
def face_normals(vertices: Array, faces: Array) -> Array:
    normals = np.zeros((len(faces), 3), vertices.dtype)
    for face in range(len(faces)):
        x, y, z = unit(*normal_of(triangle_of(vertices, faces, face)))
        if x == x:
            normals[face, 0], normals[face, 1], normals[face, 2] = x, y, z
    return normals


@kernel
def _used_vertices(vertices: Array, faces: Array) -> Array:
    is_used = np.zeros(len(vertices), np.bool_)
    for face in range(len(faces)):
        if is_finite(triangle_of(vertices, faces, face)):
            for corner in range(3):
                is_used[faces[face, corner]] = True
    return is_used


@kernel
def _areas(vertices: Array, faces: Array) -> Array:
    areas = np.empty(len(faces))
    for face in range(len(faces)):
        x, y, z = normal_of(triangle_of(vertices, faces, face))
        length = math.sqrt((x * x + y * y) + z * z)
        areas[face] = length if length < math.inf else 0
    return areas


@kernel
def _random_bits(seed: np.uint64, n: int) -> np.uint64:
    bits = seed + np.uint64(n + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@kernel
def _draw(
    vertices: Array,
    faces: Array,
    running: Array,
    seed: np.uint64,
    first: int,
    points: Array,
    drawn: Array,
) -> None:
    total = running[-1]
    for i in range(len(points)):
        share = (_random_bits(seed, 2 * (first + i)) >> np.uint64(11)) * 2.0**-53
        drawn[i] = np.searchsorted(running, min(int(share * total), total - 1), "right")
        bits = _random_bits(seed, 2 * (first + i) + 1)
        one, other = np.uint32(bits) * 2.0**-32, (bits >> np.uint64(32)) * 2.0**-32
        second, third = min(one, other), 1 - max(one, other)
        p, q, r = triangle_of(vertices, faces, drawn[i])
        for a in range(3):
            points[i, a] = p[a] + (second * (q[a] - p[a]) + third * (r[a] - p[a]))
