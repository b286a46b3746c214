"""The meshes: generated ones, and a real one where OCTVOX_DATA has it."""

import functools
import itertools
import math

import numpy as np

import octvox
from tests.meshes import shapes
from tests.support import data_file


def sphere(splits):
    """An icosahedron, each face split in four so many times, and pushed out to a unit sphere."""
    ends = itertools.product((-1, 1), (-(1 + 5**0.5) / 2, (1 + 5**0.5) / 2), range(3))
    corners = np.array([np.roll([0, one, golden], turn) for one, golden, turn in ends])
    triples = corners[list(itertools.combinations(range(12), 3))]
    triangles = triples[np.linalg.norm(triples - triples[:, [1, 2, 0]], axis=2).max(axis=1) < 2.1]
    is_inward = np.linalg.det(triangles) < 0
    triangles[is_inward] = triangles[is_inward, ::-1]
    for _ in range(splits):
        six = np.concatenate([triangles, (triangles + triangles[:, [1, 2, 0]]) / 2], axis=1)
        triangles = six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3, 3)
    vertices, rows = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    return vertices / np.linalg.norm(vertices, axis=1, keepdims=True), rows.reshape(-1, 3)


def torus(faces):
    """Of about so many faces, and askew to the axes."""
    sides = round(math.sqrt(faces / 5))
    vertices, rows = shapes.turned(
        shapes.torus(faces // (2 * sides), sides), np.random.default_rng(0)
    )
    return vertices.astype(np.float32), rows.astype(np.int32)


def _room():
    """Twelve huge faces around very many tiny ones."""
    vertices, faces = torus(50_000)
    return shapes.together(shapes.box(-1, (1, 0.91, 0.53)), (vertices / 10, faces))


def _bunny():
    mesh = octvox.read(data_file("scans/bun_zipper.ply"))
    return mesh.points, mesh.faces


_MAKERS = {
    "torus 2k": lambda: torus(2_000),
    "sphere 82k": lambda: sphere(6),
    "torus 820k": lambda: torus(820_000),
    "room 50k": _room,
    "bunny 69k": _bunny,
}


@functools.lru_cache(maxsize=1)
def load(name):
    vertices, faces = _MAKERS[name]()
    return vertices, faces.astype(np.int32)
