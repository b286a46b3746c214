"""Meshes by brute force."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np


def places(points, grid):
    """Points in units of cells from the grid's corner, as fractions of the float64 quotients."""
    columns = []
    for values, axis in zip(np.asarray(points, float).T, grid._lattice.axes, strict=True):
        quotients = (values - axis.start) / axis.size
        inside = (values >= axis.low) & (values <= axis.high)
        quotients[inside] = quotients[inside].clip(axis.offset, axis.offset + axis.cells)
        columns.append([Fraction(q) - axis.offset if math.isfinite(q) else None for q in quotients])
    return list(zip(*columns, strict=True))


def touched_cells(corners, shape):
    """The separating-axis test on all thirteen axes, in Python's unbounded integers."""
    unit = math.lcm(*(value.denominator for corner in corners for value in corner))
    triangle = np.array([[int(value * unit) for value in corner] for corner in corners], object)
    spans = [
        range(max(math.floor(min(values)) - 1, 0), min(math.floor(max(values)) + 2, side))
        for values, side in zip(zip(*corners, strict=True), shape, strict=True)
    ]
    cells = np.array(list(itertools.product(*spans)), object).reshape(-1, 3)
    edges, walls = np.roll(triangle, -1, axis=0) - triangle, np.eye(3, dtype=int).astype(object)
    pairs = [(edges[0], edges[1]), *itertools.product(edges, walls)]
    for axis in [*walls, *(_cross(a, b) for a, b in pairs)]:
        seen, corner = triangle @ axis, cells @ axis * unit
        least, greatest = (sum(side(value, 0) for value in axis) * unit for side in (min, max))
        cells = cells[(corner + least <= max(seen)) & (corner + greatest >= min(seen))]
    return list(map(tuple, cells.tolist()))


def faces_by_cell(vertices, faces, grid):
    corners, found = places(vertices, grid), defaultdict(list)
    for face, rows in enumerate(np.asarray(faces).tolist()):
        if all(None not in corners[row] for row in rows):
            for cell in touched_cells([corners[row] for row in rows], grid.shape):
                found[cell].append(face)
    return dict(sorted(found.items()))


def assert_right_cells(grid, vertices, faces):
    expected = faces_by_cell(vertices, faces, grid)
    assert list(map(tuple, grid.coords.tolist())) == list(expected)
    assert grid.counts.tolist() == [len(own) for own in expected.values()]
    assert grid.dropped == len(faces) - len({face for own in expected.values() for face in own})
    return expected


def encloses(mesh, points):
    """By the solid angle that a consistently wound mesh fills, as seen from each point."""
    a, b, c = (mesh[0][mesh[1][:, corner]] - points[:, None] for corner in range(3))
    la, lb, lc = (np.linalg.norm(each, axis=-1) for each in (a, b, c))
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    return abs(np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(axis=1)) > np.pi


def all_centres(grid):
    return (np.indices(grid.shape).reshape(3, -1).T + 0.5) * grid.voxel_size + grid.origin


def _cross(a, b):
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], object)
