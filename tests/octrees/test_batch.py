"""Many trees at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from octvox import build_octree, build_octree_batch
from tests.clouds import make
from tests.octrees.reference import check_tables

pytestmark = pytest.mark.usefixtures("backend")

FIELDS = ["depth", "coords", "counts", "centroids", "normals", "coherence", "centers", "sizes"]


@pytest.mark.parametrize("rule", [{"depth": 4}, {"depth": 5, "leaf_size": 6}], ids=str)
def test_levels_hold_one_tree_after_another(rng, rule):
    clouds = [make("gaps", 300), np.empty((0, 3)), make("survey", 1), make("line", 80)]
    normals = [rng.normal(size=cloud.shape) for cloud in clouds]
    batch = build_octree_batch(clouds, normals=normals, features={"n": normals}, **rule)
    trees = [
        build_octree(points, normals=own, features={"n": own}, **rule)
        for points, own in zip(clouds, normals, strict=True)
    ]
    assert [len(tree) for tree in batch] == [len(tree) for tree in trees]
    check_tables(batch)

    pairs = [(batch.level(d), [tree.level(d) for tree in trees]) for d in range(batch.depth + 1)]
    for joined, parts in [*pairs, (batch.leaves, [tree.leaves for tree in trees])]:
        for name in FIELDS:
            expected = np.concatenate([getattr(part, name) for part in parts])
            assert_array_equal(getattr(joined, name), expected, name, strict=True)
        assert_array_equal(joined.features["n"], np.concatenate([p.features["n"] for p in parts]))
        assert_array_equal(joined.cloud, np.repeat(range(4), [len(part) for part in parts]))
        rows = [part.rows(i).tolist() for part in parts for i in range(len(part))]
        assert [joined.rows(i).tolist() for i in range(len(joined))] == rows


def test_an_array_of_clouds_and_its_slices():
    clouds = make("blob", 600, np.float32).reshape(6, 100, 3)
    batch = build_octree_batch(clouds, 3, bounds=(-1, 1))
    assert_array_equal(batch[-1].inverse, build_octree(clouds[5], 3, bounds=(-1, 1)).inverse)
    assert batch[1:3].level(0).counts.tolist() == batch.level(0).counts[1:3].tolist()
    check_tables(batch[::2])


def test_no_clouds():
    batch = build_octree_batch([], 2)
    assert len(batch) == len(batch.leaves) == 0
    assert batch.level(2).neighbours().shape == (0, 27)
    assert batch.level(1).centers.shape == (0, 3)
