import numpy as np
import pytest
from numpy.testing import assert_array_equal

from octvox import PointCloud, voxelize
from tests.voxels.reference import assert_same_grid, check_grid, line

POINTS = line(0, 1)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.zeros((5, 4)), r"\(5, 4\); try points\[:, :3\]"),
        (np.zeros((3, 50)), r"\(3, 50\); try points\.T"),
        (np.zeros((5, 2)), r"\(5, 2\); add a column"),
        (np.zeros(6), r"\(6,\); try points\.reshape"),
        (np.zeros((2, 5, 3)), r"\(2, 5, 3\); .*voxelize_batch"),
        (np.zeros((5, 3), complex), "real numbers, not complex128"),
        ([[1, 2, 3], [4, 5]], "cannot be read as an array"),
        ("scan.ply", "real numbers"),
        (None, "real numbers, not NoneType"),
        (PointCloud(POINTS), r"pass its \.points"),
        (np.broadcast_to(np.zeros(3, np.int8), (2**31, 3)), "over the limit"),
        (line(-1e308, 1e308), "overflows float64"),
        (line(0, 5e-324), "cannot divide"),
    ],
)
def test_bad_points(points, message):
    with pytest.raises(ValueError, match=message):
        voxelize(points, 16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"resolution": 4, "voxel_size": 1}, "exactly one"),
        ({"resolution": 0.05}, "use voxel_size="),
        *(({"resolution": r}, "whole number") for r in [0, -1, 2**31, 10**30, (4, 4.5, 4)]),
        *(({"resolution": r}, "resolution must be") for r in [True, "16", (4, 4), np.nan]),
        *(({"voxel_size": s}, "voxel_size must be") for s in [0, -1.0, np.inf, (1, 1, 0), [[1]]]),
        ({"voxel_size": 1e-10}, "over the limit"),
        ({"voxel_size": 1e-320}, "beyond int64"),
        ({"voxel_size": 1e-10, "bounds": (0, 1)}, "over the limit"),
        ({"voxel_size": 1, "bounds": (-1e308, 1e308)}, "over the limit"),
        ({"resolution": 4, "bounds": (-1e308, 1e308)}, "cannot divide"),
        ({"resolution": 4, "bounds": (0, 0, 0, 1, 1, 1)}, r"\(lo, hi\)"),
        ({"resolution": 4, "bounds": (0, (1, 0, 1))}, "above lo"),
        ({"resolution": 4, "bounds": (0, np.inf)}, "finite"),
        ({"resolution": 4, "normals": np.zeros((3, 3))}, "each of the 2 points"),
        ({"resolution": 4, "normals": POINTS, "oriented": "yes"}, "oriented must be"),
        ({"resolution": 4, "features": POINTS}, "map names to arrays"),
        ({"resolution": 4, "features": {"f": 1.0}}, "each of the 2 points"),
        ({"resolution": 4, "features": {"f": ["a", "b"]}}, "real numbers"),
        ({"resolution": 4, "features": {"f": [1, 2]}, "reduce": "median"}, "not 'median'"),
        ({"resolution": 4, "features": {"f": [1.0, 2]}, "reduce": {"g": "max"}}, r"names \['g'\]"),
        ({"resolution": 4, "backend": "gpu"}, "'native', 'numba' or 'cuda'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        voxelize(POINTS, **arguments)


@pytest.mark.parametrize(
    ("bounds", "size", "cells"),
    [
        ((0, 2.1), 0.3, 7),  # The quotient is 7.000000000000001.
        ((0, 0.3), 0.1, 3),  # And here 2.9999999999999996.
        ((5_400_000.1, 5_400_000.4), 0.1, 3),
        (np.float32([0, 70.4]), 0.05, 1408),
        ((0, 70.4), np.float32(0.16), 440),
        ((0, 1.000001), 0.1, 11),
        ((0, 1e-9), 5, 1),
    ],
)
def test_the_shape_within_bounds(bounds, size, cells):
    assert voxelize(POINTS, voxel_size=size, bounds=bounds).shape == (cells,) * 3


def test_centroids_that_could_overflow_are_refused():
    points = np.full((9, 3), 8e307)
    assert voxelize(points, 1).counts.tolist() == [9]
    with pytest.raises(ValueError, match="may overflow"):
        voxelize(points, 1, centroids=True)


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i2", np.int64, np.float16, np.longdouble])
def test_any_real_dtype(backend, rng, dtype):
    check_grid(rng.integers(0, 100, (300, 3)).astype(dtype), voxel_size=0.7)


def test_memory_maps_broadcasts_and_masks(backend, rng, tmp_path):
    points = rng.random((1000, 3), np.float32)
    np.save(tmp_path / "points.npy", points)
    assert_same_grid(voxelize(np.load(tmp_path / "points.npy", "r"), 8), voxelize(points, 8))
    assert voxelize(np.broadcast_to(points[0], (1000, 3)), 8).counts.tolist() == [1000]
    masked = voxelize(np.ma.masked_greater(points, 0.9), 8)
    assert masked.dropped == (points > 0.9).any(axis=1).sum()


def test_inputs_are_unchanged_and_results_outlive_later_calls(backend, rng):
    points = rng.normal(size=(30_000, 3))
    before = points.copy()
    grid = voxelize(points, voxel_size=0.1, centroids=True, inverse=True, normals=points)
    results = [grid.coords, grid.counts, grid.centroids, grid.inverse, grid.normals]
    copies = [result.copy() for result in results]
    del grid
    voxelize(-points, voxel_size=0.1, centroids=True, inverse=True, normals=-points)
    for array, copy in zip([points, *results], [before, *copies], strict=True):
        assert_array_equal(array, copy)


def test_bounds_are_read_once():
    ends = np.float32(0), np.float32(0.3)
    assert voxelize([], voxel_size=0.1, bounds=iter(ends)).shape == (3, 3, 3)
