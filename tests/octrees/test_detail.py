"""Splitting only where the surface is not yet simple."""

import numpy as np
import pytest

from octvox import build_octree
from tests.octrees.reference import check_tree

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def hills(rng):
    """Points and unit normals of a surface that is flat where x is negative."""
    x, y = rng.uniform(-3, 3, (2, 2500))
    height = np.maximum(x, 0) ** 2 / 4
    points = np.column_stack([x, y, height * np.sin(y)])
    normals = np.column_stack([-np.maximum(x, 0) / 2 * np.sin(y), -height * np.cos(y), x * 0 + 1])
    return points, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def off_plane(points, distance):
    def splits(rows):
        offsets = points[rows] - points[rows].mean(axis=0)
        return np.abs(offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, 0]).max() > distance

    return splits


def off_axis(normals, degrees):
    def splits(rows):
        own = normals[rows][np.isfinite(normals[rows]).all(axis=1)]
        along = np.abs(own @ np.linalg.eigh(own.T @ own)[1][:, 2])
        return (along < np.cos(np.radians(degrees))).any()

    return splits


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-150, 0), (1e150, 0), (10, 5.4e6)])
def test_distance_from_a_plane(hills, scale, shift):
    splits = off_plane(hills[0], 0.02)
    tree = check_tree(hills[0] * scale + shift, 8, splits, max_plane_distance=0.02 * scale)
    assert np.ptp(tree.leaves.depth) >= 2


def test_spread_of_normals(hills, rng):
    points, normals = hills
    normals[::50] = np.nan
    given = normals * rng.choice([-3, 0.5], (len(normals), 1))
    tree = check_tree(points, 8, off_axis(normals, 10), normals=given, max_normal_degrees=10)
    assert np.ptp(tree.leaves.depth) >= 2


def test_all_the_rules_together(hills):
    points, normals = hills
    tests = off_plane(points, 0.03), off_axis(normals, 25)
    rules = {"max_plane_distance": 0.03, "max_normal_degrees": 25, "leaf_size": 6, "min_depth": 2}
    check_tree(points, None, lambda rows: any(t(rows) for t in tests), normals=normals, **rules)


def test_one_point_off_a_wide_plane_is_kept_apart(rng):
    points = rng.random((5000, 3)) * (1, 1, 0)
    assert len(build_octree(points, max_plane_distance=0.01)) == 1
    points[7, 2] = 0.05
    tree = build_octree(points, max_plane_distance=0.01, bounds=(-0.1, 1))
    assert tree.leaves.counts[tree.inverse[7]] < 100


@pytest.mark.parametrize("direction", [(0, 0, 0), (1, 2, 3)])
def test_a_line_or_a_point_lies_in_a_plane(rng, direction):
    assert len(build_octree(rng.random((200, 1)) * direction, max_plane_distance=1e-6)) == 1
