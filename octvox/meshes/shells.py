"""A mesh as shells, each with an inside of its own, so that parts which overlap do not cancel.

Faces that meet two to an edge form a piece. A closed piece is a shell, and all the open pieces
together are one more: they may be the panels of one surface.
"""

from typing import NamedTuple

import numpy as np

from octvox.backends.arrays import namespace
from octvox.backends.kernels import Array, Backend, Mesh
from octvox.voxels.cells import group_cells


class Shells(NamedTuple):
    mesh: Mesh  # Without the faces that repeat others, or only part one inside from another.
    of_face: Array
    total: int
    are_closed: bool


def find_shells(mesh: Mesh, kernels: Backend) -> Shells:
    xp = namespace(mesh.faces)
    corners, row_of_corner = _weld(mesh, kernels)
    faces, repeats, *_ = group_cells(corners, [len(row_of_corner)] * 3, kernels)
    count = len(faces)
    face_of_side = xp.arange(3 * count, dtype=np.int32) // 3
    sides = xp.zeros((3 * count, 3), np.int32)
    sides[:, :2] = faces[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2)
    shape = len(row_of_corner), len(row_of_corner), 1
    edges = group_cells(
        sides, shape, kernels, (face_of_side, "min"), (face_of_side, "max"), inverse=True
    )
    piece = _components(count, *(face[edges.counts == 2] for face in edges.reduced))

    # A piece is open if an odd number of its own faces meet at some edge.
    rim = xp.flatnonzero(edges.counts[edges.inverse] != 2)
    rim_edges, rim_pieces = edges.inverse[rim], piece[rim // 3]
    pairs = xp.stack([rim_pieces, rim_edges, xp.zeros_like(rim_edges)], axis=1)
    met = group_cells(pairs, (count, len(edges.counts), 1), kernels)
    is_open, is_loose = xp.zeros(count, bool), xp.zeros(count, bool)
    is_open[met.cells[:, 0][met.counts % 2 == 1]] = True
    is_loose[rim_pieces[edges.counts[rim_edges] == 1]] = True

    # A wall between two rooms is given once by each, and is joined to others all the way round.
    is_doubled = repeats // (repeats.min() if count else 1) % 2 == 0
    kept = ~(is_doubled & (is_open & ~is_loose)[piece])
    shell = dense_ranks(xp.where(is_open[piece], -1, piece)[kept])
    shells = int(shell.max()) + 1 if len(shell) else 0
    return Shells(Mesh(mesh.vertices, row_of_corner[faces[kept]]), shell, shells, not is_open.any())


def dense_ranks(values: Array) -> Array:
    """For each value, how many distinct ones are less."""
    xp, order = namespace(values), values.argsort()
    ranks, ordered = xp.zeros(len(values), np.int32), values[order]
    ranks[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum(dtype=np.int32)
    return ranks


def _weld(mesh: Mesh, kernels: Backend) -> tuple[Array, Array]:
    """The faces with one number for each position, ascending, and a vertex for each number."""
    xp, count = namespace(mesh.faces), len(mesh.vertices)
    ranks = xp.stack([dense_ranks(mesh.vertices[:, axis]) for axis in range(3)], axis=1)
    rows = xp.arange(count, dtype=np.int32)
    welded = group_cells(ranks, [count] * 3, kernels, (rows, "min"), inverse=True)
    numbers = xp.where(xp.isfinite(mesh.vertices).all(axis=1), welded.inverse, -1)
    a, b, c = (numbers[mesh.faces[:, corner]] for corner in range(3))
    least, greatest = xp.minimum(xp.minimum(a, b), c), xp.maximum(xp.maximum(a, b), c)
    corners = xp.stack([least, a ^ b ^ c ^ least ^ greatest, greatest], axis=1)
    return corners[(least >= 0) & (a != b) & (b != c) & (a != c)], welded.reduced[0]


def _components(count: int, first: Array, second: Array) -> Array:
    """For each of some things, the least of those that pairs link it to."""
    xp = namespace(first)
    roots = xp.arange(count, dtype=np.int32)
    while len(first):
        xp.minimum.at(roots, xp.maximum(first, second), xp.minimum(first, second))
        while ((above := roots.take(roots)) != roots).any():
            roots = above
        first, second = roots.take(first), roots.take(second)
        are_apart = first != second
        first, second = first[are_apart], second[are_apart]
    return roots
