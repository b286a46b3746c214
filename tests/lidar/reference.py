"""Rays and padded voxels by brute force."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np

from tests.meshes.reference import places


def cells_of_ray(start, end, shape):
    """The cells of its ends, and of the middle of each stretch between walls, exactly."""
    times = {Fraction(0), Fraction(1)}
    for a, b, side in zip(start, end, shape, strict=True):
        walls = range(max(math.ceil(min(a, b)), 0), min(math.floor(max(a, b)), side) + 1)
        times |= {(wall - a) / (b - a) for wall in walls if a != b}
    middles = [(early + late) / 2 for early, late in itertools.pairwise(sorted(times))]
    cells = set()
    for time in [0, 1, *middles]:
        point = [a + time * (b - a) for a, b in zip(start, end, strict=True)]
        if all(0 <= value <= side for value, side in zip(point, shape, strict=True)):
            cells.add(tuple(min(math.floor(v), n - 1) for v, n in zip(point, shape, strict=True)))
    return cells


def assert_right_counts(grid, starts, ends, hit_points=None):
    starts, visits = np.broadcast_to(starts, np.shape(ends)), Counter()
    for start, end in zip(places(starts, grid), places(ends, grid), strict=True):
        if None not in start + end:
            visits.update(cells_of_ray(start, end, grid.shape))
    voxels = grid.locate(ends if hit_points is None else hit_points)
    hits = Counter(map(tuple, grid.coords[voxels[voxels >= 0]].tolist()))
    cells = sorted(visits)
    assert list(map(tuple, grid.coords.tolist())) == cells
    assert grid.counts.tolist() == grid.features["hits"].tolist() == [hits[cell] for cell in cells]
    assert grid.features["passes"].tolist() == [visits[cell] - hits[cell] for cell in cells]
    assert grid.dropped == len(ends) - hits.total()


def hard_voxels(scan, voxel_size, bounds, max_points, max_voxels):
    """Padded rows, coords and counts, one row at a time."""
    size, low, high = (np.full(3, values, np.float32) for values in (voxel_size, *bounds))
    shape = np.floor(((high - low) / size).astype(float) + 0.5)
    voxels = {}
    for row, cell in zip(scan, np.floor((np.float32(scan[:, :3]) - low) / size), strict=True):
        if ((cell >= 0) & (cell < shape)).all():
            key = tuple(cell[::-1].astype(int))
            if key in voxels or len(voxels) < max_voxels:
                voxels.setdefault(key, []).append(row)
    padded = np.zeros((len(voxels), max_points, scan.shape[1]), scan.dtype)
    for slots, rows in zip(padded, voxels.values(), strict=True):
        slots[: len(rows)] = rows[:max_points]
    counts = [min(len(rows), max_points) for rows in voxels.values()]
    return padded, np.reshape(list(voxels), (-1, 3)), counts
