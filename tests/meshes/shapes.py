"""Small meshes, each as vertices and faces."""

import itertools

import numpy as np

# Anticlockwise from outside. The first two are the bottom, and the next two the top.
_QUADS = [(0, 2, 6, 4), (1, 5, 7, 3), (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6)]


def box(low, high, diagonal=0):
    ends = zip(np.broadcast_to(low, 3), np.broadcast_to(high, 3), strict=True)
    quads = np.roll(_QUADS, diagonal, axis=1)
    return np.array(list(itertools.product(*ends)), float), _split(quads)


def torus(rings=24, sides=12, radii=(1.0, 0.4)):
    around, across = np.meshgrid(np.arange(rings), np.arange(sides), indexing="ij")
    a, b = 2 * np.pi * around / rings, 2 * np.pi * across / sides
    reach = radii[0] + radii[1] * np.cos(b)
    vertices = np.stack([reach * np.cos(a), reach * np.sin(a), radii[1] * np.sin(b)], axis=-1)
    steps = [(0, 0), (1, 0), (1, 1), (0, 1)]
    quads = [(around + i) % rings * sides + (across + j) % sides for i, j in steps]
    return vertices.reshape(-1, 3), _split(np.stack(quads, axis=-1).reshape(-1, 4))


def octahedron(centre, radius):
    vertices = np.concatenate([np.eye(3), -np.eye(3)]) * radius + centre
    return vertices, np.array(list(itertools.product((0, 3), (1, 4), (2, 5))))


def together(*meshes):
    firsts = itertools.accumulate((len(vertices) for vertices, _ in meshes), initial=0)
    faces = [own + first for (_, own), first in zip(meshes, firsts, strict=False)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(faces)


def loose(corners):
    """Triangles that share no vertices, as in an STL file."""
    vertices = np.reshape(corners, (-1, 3))
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def turned(mesh, rng):
    rotation, _ = np.linalg.qr(rng.normal(size=(3, 3)))
    return mesh[0] @ rotation, mesh[1]


def _split(quads):
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
