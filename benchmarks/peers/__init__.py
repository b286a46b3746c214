"""What people use today, each called the fastest way that we know, array in to array out."""

import functools

import numpy as np
import pytest


@functools.cache
def library(name):
    return pytest.importorskip(name, reason=f"{name} cannot be imported", exc_type=ImportError)


def columns_and_box(points):
    """Contiguous columns: `points.min(axis=0)` is many times slower."""
    columns = [np.ascontiguousarray(points[:, axis]) for axis in range(3)]
    return columns, [float(c.min()) for c in columns], [float(c.max()) for c in columns]


def cube(points):
    columns, lows, highs = columns_and_box(points)
    side = max(high - low for low, high in zip(lows, highs, strict=True))
    return columns, [(low + high - side) / 2 for low, high in zip(lows, highs, strict=True)], side


def single(points, origin):
    """For a peer that works in float32 alone, which cannot hold survey coordinates."""
    return np.ascontiguousarray(points if points.dtype == np.float32 else points - origin, "f4")


def open3d_cloud(points):
    open3d = library("open3d")
    # Its conversion is quick only from contiguous float64.
    vectors = open3d.utility.Vector3dVector(np.ascontiguousarray(points, np.float64))
    return open3d.geometry.PointCloud(vectors)
