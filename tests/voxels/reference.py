"""The documented formulas, in the plainest NumPy."""

from collections import Counter

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import octvox


def line(*xs, dtype=np.float64):
    return np.array([[x, 0.5, 0.5] for x in xs], dtype).reshape(-1, 3)


def cells(points, resolution=None, voxel_size=None, bounds=None):
    """Which rows are kept, their cells, the grid's shape and its origin."""
    p = np.asarray(points, np.float64)
    kept = np.isfinite(p).all(axis=1)
    three = np.ones(3)
    if bounds is not None:
        lo, hi = bounds[0] * three, bounds[1] * three
        kept &= ((p >= lo) & (p <= hi)).all(axis=1)
        size = (hi - lo) / resolution if voxel_size is None else voxel_size * three
        shape = np.ceil(np.round((hi - lo) / size, 6))
        return kept, np.minimum(np.floor((p[kept] - lo) / size), shape - 1), shape, lo
    p = p[kept]
    if len(p) == 0:
        return kept, p, None, None
    if voxel_size is not None:
        world = np.floor(p / voxel_size)
        first = world.min(axis=0)
        return kept, world - first, world.max(axis=0) - first + 1, first * voxel_size
    side = np.ptp(p, axis=0).max() or 1.0
    origin = (p.min(axis=0) + p.max(axis=0)) / 2 - side / 2
    shape = resolution * three
    return kept, np.clip(np.floor((p - origin) / (side / shape)), 0, shape - 1), shape, origin


def check_grid(points, **placement):
    """Voxelize, and compare every part of the grid with the formulas."""
    kept, expected, shape, origin = cells(points, **placement)
    order = np.lexsort(expected.T[::-1])
    is_new = (np.diff(expected[order], axis=0, prepend=-1) != 0).any(axis=1)
    voxel = np.empty(len(order), int)
    voxel[order] = np.cumsum(is_new) - 1
    inverse = np.full(len(kept), -1)
    inverse[kept] = voxel

    bare = octvox.voxelize(points, **placement)
    grid = octvox.voxelize(points, centroids=True, inverse=True, **placement)
    for result in (bare, grid):
        assert_array_equal(result.coords, expected[order][is_new].astype(np.int32), strict=True)
        assert_array_equal(result.counts, np.bincount(voxel), strict=True)
        assert result.dropped == len(kept) - kept.sum()
    assert_array_equal(grid.inverse, inverse.astype(np.int32), strict=True)
    if shape is not None:
        assert grid.shape == tuple(shape)
        assert_array_equal(grid.origin, origin)
        p = np.asarray(points, np.float64)[kept]
        means = np.stack([np.bincount(voxel, column) / grid.counts for column in p.T], axis=1)
        rounding = np.finfo(grid.centroids.dtype)
        slack = 1e-13 * np.abs(p).max(initial=0) + rounding.smallest_subnormal
        assert_allclose(grid.centroids, means, rtol=rounding.eps, atol=slack)
    return grid


def members(inverse):
    """The rows of each voxel."""
    order = np.argsort(inverse, kind="stable")
    order = order[inverse[order] >= 0]
    return np.split(order, np.flatnonzero(np.diff(inverse[order])) + 1)


def reduce(values, reduction):
    """One voxel's values of one channel, in Python's own numbers."""
    values = [value for value in values.tolist() if value == value]
    if reduction == "sum":
        return sum(values)
    if not values:
        return np.nan
    if reduction == "mode":
        return min(Counter(values).items(), key=lambda item: (-item[1], item[0]))[0]
    if reduction == "mean":
        return sum(values) / len(values)
    return {"min": min(values), "max": max(values), "first": values[0]}[reduction]


def assert_same_grid(a, b, compare_values=assert_array_equal):
    """Equal bit for bit, unless the reduced values are compared in another way."""
    for name in ["shape", "origin", "voxel_size", "offset", "dropped", "coords", "counts"]:
        assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
    assert_array_equal(a.inverse, b.inverse)
    assert list(a.features) == list(b.features)
    values = [
        {n: getattr(g, n) for n in ["centroids", "normals", "coherence"]} | g.features
        for g in (a, b)
    ]
    for name, found in values[0].items():
        assert (found is None) == (values[1][name] is None)
        if found is not None:
            compare_values(found, values[1][name], err_msg=name, strict=True)
