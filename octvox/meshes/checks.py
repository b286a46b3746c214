"""A caller's vertices and faces, checked and ready for a kernel."""

from typing import Any

import numpy as np

from octvox.backends.arrays import namespace
from octvox.backends.kernels import INDEX_LIMIT, Array, Backend, Mesh
from octvox.checks import as_numbers, as_vectors, readable


def as_mesh(vertices: Any, faces: Any, kernels: Backend) -> Mesh:
    points = as_vectors(vertices, "vertices")
    return Mesh(kernels.adopt(points), kernels.adopt(as_faces(faces, len(points))))


def as_faces(given: Any, vertices: int) -> Array:
    if given is None:
        raise ValueError("faces is None, so this is no mesh; for points alone, use voxelize")
    faces = as_numbers(given, "faces")
    if faces.shape in ((0,), (0, 3)):
        return np.empty((0, 3), np.int32)
    if faces.ndim != 2 or faces.shape[1] != 3:
        raise ValueError(f"faces must have shape (F, 3), not {faces.shape}{_mend(faces.shape)}")
    if faces.dtype.kind not in "iu":
        raise ValueError(f"faces must hold integers, the rows of vertices, not {faces.dtype}")
    if len(faces) > INDEX_LIMIT:
        raise ValueError(f"faces has {len(faces):,} rows, over the limit of {INDEX_LIMIT:,}")
    least, greatest = int(faces.min()), int(faces.max())
    if least < 0 or greatest >= vertices:
        stray = least if least < 0 else greatest
        face = int(namespace(faces).argmax(faces == stray)) // 3
        counts_from_one = least >= 1 and greatest == vertices
        raise ValueError(
            f"face {face} names vertex {stray}, but there are {vertices} vertices, numbered from 0"
            + ("; if the faces count from 1, try faces - 1" if counts_from_one else "")
        )
    return readable(faces.astype(np.int32, copy=False))


def _mend(shape: tuple[int, ...]) -> str:
    if len(shape) == 1 and shape[0] % 3 == 0:
        return "; try faces.reshape(-1, 3)"
    if len(shape) == 2 and shape[1] == 4:
        return "; split quads with faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)"
    return "; try faces.T" if len(shape) == 2 and shape[0] == 3 else ""
