"""Centroids, normals and features at every level."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octvox import build_octree, voxelize
from tests.clouds import both_precisions, make
from tests.voxels.reference import line, reduce

pytestmark = pytest.mark.usefixtures("backend")

REDUCTIONS = ["mean", "sum", "min", "max", "first", "mode"]


def attributes(rng, rows, real):
    normals = (rng.normal(size=(rows, 3)) + np.array([0, 0, 0.8])).astype(real)
    normals[::17] = np.nan
    heights = rng.integers(0, 9, (rows, 2)).astype(real)
    heights[::3, 1] = np.nan
    labels = rng.integers(-4, 5, rows).astype(np.int16)
    features = {f"{how} {v.ndim}": v for how in REDUCTIONS for v in (heights, labels)}
    return {"normals": normals, "features": features, "reduce": {n: n[:-2] for n in features}}


@both_precisions
@pytest.mark.parametrize("options", [{}, {"bounds": (-1, 2), "oriented": True}], ids=str)
def test_each_level_of_a_full_tree_is_a_voxel_grid(rng, real, options):
    points = make("gaps", 12_000, real)
    options = options | attributes(rng, len(points), real)
    tree = build_octree(points, 5, **options)
    for level in range(6):
        found, expected = tree.grid(level), voxelize(points, 2**level, centroids=True, **options)
        for name in ["shape", "origin", "voxel_size", "offset", "dropped", "coords", "counts"]:
            assert_array_equal(getattr(found, name), getattr(expected, name), name, strict=True)
        close = {"atol": 1e-6 if real == np.float32 else 1e-11, "strict": True}
        for name in ["centroids", "normals", "coherence"]:
            assert_allclose(getattr(found, name), getattr(expected, name), err_msg=name, **close)
        for name, values in expected.features.items():
            assert_array_equal(found.features[name], values, name, strict=True)
        assert_array_equal(found.structure(points), expected.structure(points))


def test_every_node_of_an_adaptive_tree(rng):
    points = make("blob", 6000)
    options = attributes(rng, len(points), np.float64)
    tree = build_octree(points, 6, leaf_size=150, oriented=True, **options)
    units = options["normals"] / np.linalg.norm(options["normals"], axis=1, keepdims=True)
    for nodes in [tree.leaves, *map(tree.level, range(7))]:
        for node in range(0, len(nodes), 5):
            rows = np.sort(nodes.rows(node))
            assert_allclose(nodes.centroids[node], points[rows].mean(axis=0), atol=1e-13)
            if np.isfinite(units[rows]).any():
                mean = np.nanmean(units[rows], axis=0)
                assert_allclose(nodes.normals[node] * nodes.coherence[node], mean, atol=1e-13)
            for name, values in options["features"].items():
                columns = values[rows].reshape(len(rows), -1).T
                expected = [reduce(column, name[:-2]) for column in columns]
                assert_allclose(nodes.features[name][node].ravel(), expected, err_msg=name)


def test_a_parent_is_reduced_from_its_points_and_not_from_its_children():
    values = np.array([1, 1, 2, 2, 2, 1, 1, 3, 3, 3])
    tree = build_octree(
        line(*[1] * 5, *[0] * 5),
        1,
        features={"mode": values, "first": values[::-1]},
        reduce={"mode": "mode", "first": "first"},
    )
    assert tree.level(1).features["mode"].tolist() == [3, 2]
    assert tree.level(0).features["mode"].tolist() == [1]
    assert tree.level(0).features["first"].tolist() == [3]


def test_coherent_children_can_have_an_incoherent_parent():
    tree = build_octree(line(0, 1), 1, normals=[[0, 0, 1], [0, 0, -1]])
    assert tree.level(1).normals.tolist() == [[0, 0, 1], [0, 0, -1]]
    assert tree.level(0).normals.tolist() == [[0, 0, 1]]
    assert tree.level(0).coherence.tolist() == [0]


def test_sums_are_in_float64():
    points = line(*[300000.25] * 20_000, 300001.25, dtype=np.float32)
    assert build_octree(points, 2).leaves.centroids[:, 0].tolist() == [300000.25, 300001.25]


def test_a_level_of_an_adaptive_tree_leaves_out_shallower_leaves():
    grid = build_octree(line(0, 0.3, 1), 2, leaf_size=1, centroids=False).grid(2)
    assert (grid.coords[:, 0].tolist(), grid.dropped, grid.centroids) == ([0, 1], 1, None)
