"""Which cells a tree has, and which points are in them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from octvox import build_octree
from tests.clouds import both_precisions, every_kind, make, small_clouds
from tests.octrees.reference import check_tables, check_tree
from tests.voxels.reference import cells, line

pytestmark = pytest.mark.usefixtures("backend")


def test_by_hand():
    points = [[7, 7, 7], [0, 0, 0], [1, 0, 0], [0, 0, 3], [0, 5, 0], [0.5, 0, 0]]
    tree = build_octree(points, 3, leaf_size=2, bounds=(0, 8))
    leaves = tree.leaves
    assert leaves.depth.tolist() == [3, 3, 2, 1, 1]
    assert leaves.coords.tolist() == [[0, 0, 0], [1, 0, 0], [0, 0, 1], [0, 1, 0], [1, 1, 1]]
    assert leaves.counts.tolist() == [2, 1, 1, 1, 1]
    assert leaves.sizes[:, 0].tolist() == [1, 1, 2, 4, 4]
    assert leaves.centers[2:].tolist() == [[1, 1, 3], [2, 6, 2], [6, 6, 6]]
    assert leaves.centroids[0].tolist() == [0.25, 0, 0]
    assert leaves.rows(0).tolist() == [1, 5]
    assert tree.level(1).rows(0).tolist() == [1, 5, 2, 3]
    assert tree.level(0).children.tolist() == [[0, -1, 1, -1, -1, -1, -1, 2]]
    assert tree.locate([[8, 8, 8], [7, 0, 0], [9, 7, 7], [1.5, 1.5, 2]]).tolist() == [4, -1, -1, 2]
    assert (tree.origin.tolist(), tree.size.tolist()) == ([0, 0, 0], [8, 8, 8])
    assert repr(tree) == "<Octree of 5 leaves among 8 nodes, to depth 3>"


def test_the_far_wall_does_not_wrap():
    leaves = build_octree(line(1, 0.9), 3, bounds=(-1, 1)).leaves
    assert (leaves.coords.tolist(), leaves.counts.tolist()) == ([[7, 6, 6]], [2])


def test_copies_of_a_point_stop_splitting():
    leaves = build_octree(line(*[0.3] * 9), leaf_size=8).leaves
    assert (leaves.counts.tolist(), leaves.depth.tolist()) == ([9], [21])


@every_kind
@both_precisions
def test_full(kind, real):
    check_tree(make(kind, 300, real), 5)


@every_kind
@both_precisions
def test_by_count(kind, real):
    check_tree(make(kind, 1500, real), leaf_size=20)


@pytest.mark.parametrize("depth", [0, 1, 10, 11, 18, 19, 21])
def test_every_width_of_key(depth):
    check_tree(make("nested", 150), depth)


def test_enough_points_for_several_threads():
    check_tree(make("gaps", 40_000, np.float32), 12, leaf_size=200, min_depth=3)


@pytest.mark.parametrize("bounds", [(-1, 1), ((-3, 0, -0.5), (0.1, 2, 0.7)), (50, 51)])
@pytest.mark.parametrize("rule", [{"depth": 4}, {"leaf_size": 5}], ids=str)
def test_bounds(bounds, rule):
    check_tree(make("gaps", 600), bounds=bounds, **rule)


@pytest.mark.parametrize("points", [np.empty((0, 3)), line(np.nan), line(2)], ids=repr)
@pytest.mark.parametrize("rule", [{"depth": 0}, {"depth": 3}, {"leaf_size": 2}], ids=str)
def test_next_to_no_points(points, rule):
    tree = check_tree(points, normals=np.ones_like(points), **rule)
    check_tables(tree)
    for values in (tree.leaves.centroids, tree.leaves.normals, tree.leaves.centers):
        assert values.shape == (len(tree), 3)
    assert len(tree.grid(0)) == len(tree)


@pytest.mark.parametrize("rule", [{"depth": 5}, {"depth": 7, "leaf_size": 3}], ids=str)
def test_tables(rule):
    check_tables(build_octree(make("blob", 700), **rule))


@pytest.mark.parametrize("rule", [{"depth": 3}, {"depth": 6, "leaf_size": 4}], ids=str)
def test_locating_other_points(rule):
    tree = build_octree(make("blob", 500), bounds=(-2, 2), **rule)
    queries, leaves = make("gaps", 800, np.float32, seed=1), tree.leaves
    kept, finest, _, _ = cells(queries, 2**tree.depth, bounds=(-2, 2))
    holds = finest.astype(int)[:, None] >> (tree.depth - leaves.depth)[:, None] == leaves.coords
    expected = np.full(len(queries), -1)
    expected[kept] = np.where(holds.all(axis=2).any(axis=1), holds.all(axis=2).argmax(axis=1), -1)
    assert_array_equal(tree.locate(queries), expected)
    assert_array_equal(tree.locate(leaves.centers), np.arange(len(tree)))


def test_cells_hold_their_points():
    points = make("survey", 500)
    tree = build_octree(points, leaf_size=3)
    offsets = points - tree.leaves.centers[tree.inverse]
    assert (np.abs(offsets) <= tree.leaves.sizes[tree.inverse] / 2 + 1e-9).all()
    assert_allclose(tree.size, np.ptp(points, axis=0).max())


def test_layouts():
    points = make("blob", 400, np.float32)
    expected = build_octree(points, leaf_size=4)
    wide = np.column_stack([points, points[:, 0]])[:, :3]
    for same in (wide, np.asfortranarray(points), points.astype(">f4"), points.tolist()):
        assert_array_equal(build_octree(same, leaf_size=4).inverse, expected.inverse)


@settings(max_examples=40)
@given(small_clouds(60), st.integers(0, 21), st.none() | st.integers(1, 9), st.integers(0, 3))
def test_any_small_cloud(points, depth, leaf_size, min_depth):
    rule = {"leaf_size": leaf_size, "min_depth": min(min_depth, depth)} if leaf_size else {}
    check_tree(points, depth, **rule)
