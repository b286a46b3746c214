"""Mistakes get a message, and results are the caller's to keep."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from octvox import build_octree, build_octree_batch
from tests.clouds import make
from tests.voxels.reference import line

POINTS = make("blob", 200)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give depth"),
        ({"depth": 22}, "depth.*21"),
        ({"depth": -1}, "depth"),
        ({"depth": 2.5}, "depth"),
        ({"leaf_size": 0}, "leaf_size"),
        ({"depth": 3, "leaf_size": 2, "min_depth": 4}, "min_depth"),
        ({"max_plane_distance": 0}, "max_plane_distance"),
        ({"max_plane_distance": np.nan}, "max_plane_distance"),
        ({"max_normal_degrees": 10}, "needs normals"),
        ({"max_normal_degrees": 90, "normals": POINTS}, "between 0 and 90"),
        ({"depth": 2, "normals": POINTS[1:]}, "normals"),
        ({"depth": 2, "features": {"label": np.arange(200)}}, "reduce"),
        ({"depth": 2, "bounds": (1, 0)}, "bounds"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        build_octree(POINTS, **options)


def test_a_batch_and_a_cloud_point_to_each_other():
    with pytest.raises(ValueError, match="batch"):
        build_octree(POINTS.reshape(2, 100, 3), 3)
    with pytest.raises(ValueError, match="build_octree"):
        build_octree_batch(POINTS, 3)


def test_cells_too_small_to_halve():
    with pytest.raises(ValueError, match="lower depth"):
        build_octree(line(0, 1e-305), 21)


def test_levels_and_nodes_that_a_tree_lacks():
    tree = build_octree(POINTS, 2)
    for call in (lambda: tree.level(3), lambda: tree.grid(-1), lambda: tree.level(0).rows(1)):
        with pytest.raises(ValueError, match=r"level|node"):
            call()


def test_a_leaf_size_beyond_any_cloud(backend):
    assert len(build_octree(POINTS, leaf_size=10**9)) == 1


def test_trees_pickle(backend):
    batch = build_octree_batch([POINTS, POINTS[:50]], leaf_size=4, normals=[POINTS, POINTS[:50]])
    copy = pickle.loads(pickle.dumps(batch))
    assert_array_equal(copy.leaves.normals, batch.leaves.normals)
    assert_array_equal(copy[0].locate(POINTS), batch[0].inverse)


def test_changing_a_result_does_not_change_the_tree(backend):
    points = POINTS.copy()
    tree, same = build_octree(points, 4), build_octree(POINTS, 4)
    for array in (
        points,
        tree.order,
        tree.leaves.coords,
        tree.level(3).starts,
        tree.level(3).children,
    ):
        array[:] = 10**6
    assert_array_equal(tree.locate(POINTS), same.inverse)
    assert_array_equal(tree.level(3).rows(5), same.level(3).rows(5))
    assert_array_equal(tree.level(4).neighbours(), same.level(4).neighbours())
