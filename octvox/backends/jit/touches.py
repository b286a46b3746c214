"""Every pair of a face and a cell that it touches, found by halving boxes of cells."""

import numpy as np

from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.jit.orientation import place
from octvox.backends.jit.triangles import (
    Triangle,
    crossing,
    facing,
    is_finite,
    touches,
    triangle_of,
)
from octvox.backends.kernels import Array, Axes, Mesh

# A box of no more cells than this is not halved again.
_FEW_CELLS = 8


def find_touches(places: Array, faces: Array, axes: Array, most: int) -> Array | None:
    """Rows of x, y, z and the face, in order of face."""
    boxes = np.empty((100, 2, 3), np.int64)  # Three axes are halved 31 times each.
    blocks, face, waiting, total = [np.empty((0, 4), np.int32)], 0, 0, 0
    while face < len(faces):
        block = np.empty((BLOCK, 4), np.int32)
        count, face, waiting = _go_on(places, faces, axes, face, boxes, waiting, block)
        blocks.append(block[:count] if count > BLOCK // 2 else block[:count].copy())
        if (total := total + count) > most:
            return None
    return np.concatenate(blocks)


def line_crossings(mesh: Mesh, axes: Axes, axis: int, most: int) -> tuple[Array, ...] | None:
    table = np.array(axes, np.float64)
    places = place_vertices(mesh.vertices, table)
    flat = places.copy()
    flat[:, axis], table[axis, 5] = table[axis, 2] + 0.5, 1
    if (near := find_touches(flat, mesh.faces, table, most)) is None:
        return None
    lines = near[:, (axis + 1) % 3].astype(np.int64) << 31 | near[:, (axis + 2) % 3]
    return lines, near[:, 3], _depths(places, mesh.faces, table, axis, near)


@kernel
def place_vertices(vertices: Array, axes: Array) -> Array:
    places = np.empty((len(vertices), 3))
    for row in range(len(vertices)):
        for a in range(3):
            places[row, a] = place(vertices[row, a], axes, a)
    return places


@kernel
def _depths(places: Array, faces: Array, axes: Array, axis: int, near: Array) -> Array:
    depths, u, v = np.empty(len(near)), (axis + 1) % 3, (axis + 2) % 3
    for i in range(len(near)):
        line = axes[u, 2] + 0.5 + near[i, u], axes[v, 2] + 0.5 + near[i, v]
        depths[i] = crossing(triangle_of(places, faces, near[i, 3]), axis, line) - axes[axis, 2]
    return depths


@kernel
def _go_on(
    places: Array, faces: Array, axes: Array, face: int, boxes: Array, waiting: int, out: Array
) -> tuple[int, int, int]:
    """Until `out` is full. `waiting` boxes, each a first and a last cell, are left of `face`."""
    count, stop = 0, min(face + len(out), len(faces))
    ox, oy, oz = axes[0, 2], axes[1, 2], axes[2, 2]
    while face < stop:
        triangle = triangle_of(places, faces, face)
        if waiting == 0 and not _find_box(triangle, axes, boxes):
            face += 1
            continue
        waiting = max(waiting, 1)
        facings = facing(triangle, 0), facing(triangle, 1), facing(triangle, 2)
        while waiting > 0:
            if count + _FEW_CELLS > len(out):
                return count, face, waiting
            waiting -= 1
            x0, y0, z0 = boxes[waiting, 0, 0], boxes[waiting, 0, 1], boxes[waiting, 0, 2]
            x1, y1, z1 = boxes[waiting, 1, 0], boxes[waiting, 1, 1], boxes[waiting, 1, 2]
            if (x1 - x0 + 1.0) * (y1 - y0 + 1.0) * (z1 - z0 + 1.0) > _FEW_CELLS:
                low, high = (ox + x0, oy + y0, oz + z0), (ox + x1 + 1, oy + y1 + 1, oz + z1 + 1)
                if touches(triangle, facings, low, high):
                    _halve(boxes, waiting)
                    waiting += 2
                continue
            for x in range(x0, x1 + 1):
                for y in range(y0, y1 + 1):
                    for z in range(z0, z1 + 1):
                        low, high = (ox + x, oy + y, oz + z), (ox + x + 1, oy + y + 1, oz + z + 1)
                        out[count, 0], out[count, 1], out[count, 2], out[count, 3] = x, y, z, face
                        count += touches(triangle, facings, low, high)
        face += 1
    return count, face, 0


@kernel
def _find_box(triangle: Triangle, axes: Array, boxes: Array) -> bool:
    """Makes the first box that of the cells which its bounding box meets, if there are any."""
    if not is_finite(triangle):
        return False
    p, q, r = triangle
    for a in range(3):
        first = max(np.ceil(min(p[a], q[a], r[a])) - 1 - axes[a, 2], 0)
        last = min(np.floor(max(p[a], q[a], r[a])) - axes[a, 2], axes[a, 5] - 1)
        if first > last:
            return False
        boxes[0, 0, a], boxes[0, 1, a] = first, last
    return True


@kernel
def _halve(boxes: Array, at: int) -> None:
    longest = 0
    for a in range(3):
        boxes[at + 1, 0, a], boxes[at + 1, 1, a] = boxes[at, 0, a], boxes[at, 1, a]
        if boxes[at, 1, a] - boxes[at, 0, a] > boxes[at, 1, longest] - boxes[at, 0, longest]:
            longest = a
    middle = (boxes[at, 0, longest] + boxes[at, 1, longest]) // 2
    boxes[at, 0, longest], boxes[at + 1, 1, longest] = middle + 1, middle
