"""Sampling and neighbours by brute force, in the documented arithmetic."""

import numpy as np
from numpy.testing import assert_array_equal


def squared_distances(points, queries):
    """(Q, N), with NaN for a row of either that is not finite."""
    with np.errstate(all="ignore"):
        x, y, z = (points[:, a] - queries[:, a, None] for a in range(3))
        squared = (x * x + y * y) + z * z
    squared[~np.isfinite(queries).all(axis=1)] = np.nan
    squared[:, ~np.isfinite(points).all(axis=1)] = np.nan
    return squared


def square(length, like):
    with np.errstate(all="ignore"):
        return like.dtype.type(length) * like.dtype.type(length)


def neighbours(points, queries, k, radius=None, order="distance"):
    squared = squared_distances(points, queries)
    if radius is not None:
        squared[~(squared < square(radius, squared))] = np.nan
    squared = np.pad(squared, ((0, 0), (0, max(k - len(points), 0))), constant_values=np.nan)
    rows = np.argsort(squared if order == "distance" else np.isnan(squared), kind="stable")[:, :k]
    distances = np.sqrt(np.take_along_axis(squared, rows, axis=1))
    rows[np.isnan(distances)] = -1
    distances[rows < 0] = np.inf
    return distances, rows.astype(np.int32)


def all_neighbours(points, queries, radius, order="distance"):
    distances, rows = neighbours(points, queries, len(points), radius, order)
    offsets = np.append(0, (rows >= 0).sum(axis=1).cumsum())
    return distances[rows >= 0], rows[rows >= 0], offsets


def samples(points, k, starts=(0,), min_distance=0):
    """As many as there are, up to k. The starts must be finite."""
    nearest = np.where(np.isfinite(points).all(axis=1), np.inf, -1).astype(points.dtype)
    squared, rows = [], []
    while len(rows) < min(k, len(points)):
        is_start = len(rows) < len(starts)
        row = starts[len(rows)] if is_start else nearest.argmax()
        if not is_start and nearest[row] < square(min_distance, points):
            break
        squared.append(nearest[row])
        rows.append(row)
        nearest = np.fmin(nearest, squared_distances(points, points[[row]])[0])
        nearest[row] = -1
    return np.sqrt(np.array(squared, points.dtype)), np.array(rows, np.int32)


def first_finite(points):
    return np.flatnonzero(np.isfinite(points).all(axis=1))[:1].tolist()


def assert_same(found, expected):
    for one, other in zip(found[::-1], expected[::-1], strict=True):
        assert_array_equal(one, other, strict=True)
