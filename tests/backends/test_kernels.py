"""Every CUDA kernel against the CPU, at the sizes where one route hands over to the next.

These are also the tests that run under compute-sanitizer.
"""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from octvox import farthest_point_sample_with_distances as with_distances
from tests.clouds import both_precisions, make
from tests.meshes import shapes
from tests.search.reference import assert_same
from tests.voxels.reference import assert_same_grid

REDUCTIONS = ["mean", "sum", "min", "max", "first", "mode"]
BY_NAME = {name: name for name in REDUCTIONS}


def on_both(function, *arguments, **options):
    return [function(*arguments, backend=name, **options) for name in ("cuda", "native")]


def every_value(rng, rows):
    """Options for all that can be reduced. The normals disagree, so voxels need their axes too."""
    labels = rng.integers(0, 4, (rows, 2), np.int16)
    features = dict.fromkeys(REDUCTIONS, labels) | {"real": rng.random(rows, np.float32)}
    return {"centroids": True, "normals": rng.normal(size=(rows, 3)), "features": features}


def awkward_batch(most_threads):
    clouds = [make("gaps", n, np.float32, n) for n in (70, 9 * most_threads, 1, 17, 257)]
    clouds[1:1] = [np.empty((0, 3), np.float32), np.full((5, 3), np.nan, np.float32)]
    return clouds


def values_of_batch(rng, clouds):
    """The options of each cloud, and the same as a batch takes them."""
    each = [every_value(rng, len(cloud)) for cloud in clouds]
    features = {name: [own["features"][name] for own in each] for name in each[0]["features"]}
    return each, {"centroids": True, "normals": [v["normals"] for v in each], "features": features}


def assert_agree(found, expected):
    """Means differ between back ends by rounding, and nothing else differs at all."""
    assert_same_grid(found, expected, functools.partial(assert_allclose, rtol=1e-6, atol=1e-9))


@pytest.mark.parametrize("resolution", [3, 8, 32], ids=["crowded", "table", "cached table"])
def test_counting(most_threads, resolution):
    points = make("gaps", 60 * most_threads, np.float32)
    assert_same_grid(*on_both(octvox.voxelize, points, resolution, inverse=True))


def test_voxels_of_every_length(most_threads, rng):
    chunk = most_threads // 2
    lengths = [1, 32, 33, chunk - 1, chunk, chunk + 1, chunk + 1, 2 * chunk, 5, 35 * chunk + 3]
    cells = rng.permutation(np.arange(len(lengths)).repeat(lengths))
    points = rng.random((len(cells), 3)) + cells[:, None] * (1, 0, 0)
    options = every_value(rng, len(points)) | {"voxel_size": 1, "reduce": BY_NAME}
    found, expected = on_both(octvox.voxelize, points, **options)
    assert found.counts.tolist() == lengths
    assert_agree(found, expected)


@pytest.mark.parametrize("crowds", [1, 3])
@pytest.mark.parametrize("values", [[7.0], [1.0, 2.0, 3.0], [-1e300, 5e-324, 0.1, np.nan]], ids=len)
def test_modes_of_crowded_voxels(most_threads, rng, crowds, values):
    cells = rng.permutation(np.arange(crowds).repeat(10 * most_threads))
    options = {"features": {"f": rng.choice(values, len(cells))}, "reduce": "mode"}
    assert_same_grid(*on_both(octvox.voxelize, cells[:, None] * (1, 0, 0), voxel_size=1, **options))


def test_a_stray_that_puts_all_other_points_in_one_cell(most_threads):
    points = make("blob", 12 * most_threads)
    points[5], points[9] = 3e4, np.nan
    found, expected = on_both(octvox.build_octree, points, leaf_size=4)
    assert_array_equal(found.order, expected.order)
    assert_array_equal(found.leaves.coords, expected.leaves.coords)


@pytest.mark.parametrize(
    "placement", [{"resolution": 2}, {"voxel_size": 1e-7}, {"resolution": 9, "bounds": (-1, 1)}]
)
def test_a_joined_batch_has_the_very_bits_of_single_calls(most_threads, rng, placement):
    clouds = awkward_batch(most_threads)
    values, batched = values_of_batch(rng, clouds)
    options = {"inverse": True, "reduce": BY_NAME, **placement}
    batch = octvox.voxelize_batch(clouds, **batched, **options)
    for grid, cloud, own in zip(batch, clouds, values, strict=True):
        single, expected = on_both(octvox.voxelize, cloud, **own, **options)
        assert_same_grid(grid, single)
        assert_agree(grid, expected)


def test_a_batch_that_cannot_be_joined(most_threads):
    wide = [np.array([(0, 0, 0), (2.0**30, i, 1)]) for i in range(3)]
    large = [make("blob", n, np.float32) for n in (50, most_threads**2 + 1, 60)]
    for clouds in (wide, large):
        for grids in zip(*on_both(octvox.voxelize_batch, clouds, voxel_size=1), strict=True):
            assert_same_grid(*grids)


@pytest.mark.parametrize(
    "rule", [{"depth": 6}, {"depth": 19}, {"leaf_size": 20}, {"max_plane_distance": 0.3}]
)
def test_octrees(most_threads, rng, rule):
    points = make("strays" if "leaf_size" in rule else "gaps", 4 * most_threads)
    options = every_value(rng, len(points)) | rule
    found, expected = on_both(octvox.build_octree, points, reduce=BY_NAME, **options)
    assert_array_equal(found.order, expected.order)
    assert_array_equal(found.locate(points), expected.locate(points, backend="native"))
    assert_array_equal(found.level(3).neighbours(), expected.level(3).neighbours(backend="native"))
    for depth in (0, 2, 5):
        assert_agree(found.grid(depth), expected.grid(depth))


@pytest.mark.parametrize(
    "rule",
    [{"depth": 0}, {"depth": 4}, {"leaf_size": 9, "min_depth": 2, "bounds": (-1, 1)}],
    ids=str,
)
def test_joined_octrees_have_the_very_bits_of_single_calls(most_threads, rng, rule):
    clouds = awkward_batch(most_threads) + [make("blob", 9, np.float32).repeat(2, axis=0)] * 4
    values, batched = values_of_batch(rng, clouds)
    batch = octvox.build_octree_batch(clouds, reduce=BY_NAME, **batched, **rule)
    for tree, cloud, own in zip(batch, clouds, values, strict=True):
        single = octvox.build_octree(cloud, reduce=BY_NAME, **own, **rule)
        for found, expected in zip(*map(arrays_of_tree, (tree, single)), strict=True):
            assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    "rule",
    [{"depth": 19}, {"depth": 21}, {"leaf_size": 1}, {"max_plane_distance": 0.2}],
    ids=["the deepest joined", "too deep", "twins go too deep", "by detail"],
)
def test_octrees_at_the_limits_of_joining(most_threads, rule):
    clouds = [make("blob", 20, seed=seed).repeat(2, axis=0) for seed in range(9)]
    found, expected = on_both(octvox.build_octree_batch, clouds, **rule)
    for name in ("cloud", "depth", "coords", "starts", "parents"):
        assert_array_equal(getattr(found.leaves, name), getattr(expected.leaves, name))
    assert_array_equal(found.order, expected.order)


def arrays_of_tree(tree):
    arrays = [tree.order, tree.leaves.depth, tree.leaves.index]
    for level in map(tree.level, range(tree.depth + 1)):
        arrays += [level.coords, level.starts, level.counts, level.children, level.is_leaf]
        arrays += [level.centroids, level.normals, level.coherence, *level.features.values()]
    return arrays


@both_precisions
@pytest.mark.parametrize("quarters", [2, 4, 8, 12, 16, 32])
def test_sampling_in_registers(most_threads, real, quarters):
    for rows in (quarters * most_threads // 4, quarters * most_threads // 4 + 1):
        assert_same(*on_both(with_distances, make("lattice", rows, real), 24, [5, rows - 1]))


@both_precisions
@pytest.mark.parametrize("kind", ["blob", "lattice", "gaps", "one place"])
def test_sampling_in_rounds(most_threads, real, kind):
    points = make(kind, 19 * most_threads + 5, real)
    assert_same(*on_both(with_distances, points, 300))


def test_sampling_an_ordered_cloud(most_threads):
    points = make("gaps", most_threads**2 * 2 + 1, np.float32)
    assert_same(*on_both(with_distances, points, most_threads // 2))


def test_more_starts_than_a_round_takes(most_threads, rng):
    points = make("gaps", 9 * most_threads, np.float32)
    starts = rng.permutation(len(points))[: 2 * most_threads + 7]
    assert_same(*on_both(with_distances, points, len(starts) + 20, starts))


def test_sampling_small_and_large_clouds_together(most_threads):
    clouds = [make("blob", n * most_threads, np.float32, n) for n in (1, 9, 2, 12, 10, 1)]
    for cloud, finite in zip(clouds, [3, 3, 999_999, 40, 0, 0], strict=True):
        cloud[finite:] = np.nan
    found, expected = on_both(with_distances, clouds, 60, 50, min_distance=0.2)
    assert_array_equal(found, expected)
    assert found[1][:, 0].tolist() == [0, 0, 50, 0, -1, -1]


@both_precisions
@pytest.mark.parametrize("beyond", [0, 1], ids=["built in a block", "built by sorting"])
@pytest.mark.parametrize("kind", ["gaps", "lattice", "strays"])
def test_searches(most_threads, real, beyond, kind):
    points, queries = make(kind, 8 * most_threads + beyond, real), make("gaps", 40, real, 1)
    trees = on_both(octvox.SearchTree, points)
    searches = [
        *(lambda tree, k=k: tree.knn(queries, k) for k in (1, 32, 33, 70)),
        lambda tree: tree.knn(None, 5),
        lambda tree: tree.ball_query(queries, 1.5, 40),
        lambda tree: tree.ball_query(queries, 1.5, 40, order="index"),
        lambda tree: tree.ball_query_all(queries[:9], 1.1),
    ]
    for search in searches:
        assert_same(*map(search, trees))


def test_small_and_large_trees_together(most_threads):
    clouds = awkward_batch(most_threads)
    for found, expected in zip(*on_both(octvox.knn, clouds, clouds, 3), strict=True):
        assert_same(found, expected)
    for found, expected in zip(*on_both(octvox.estimate_normals, clouds, 40), strict=True):
        assert_allclose(found, expected, atol=1e-5)


def test_more_neighbours_than_a_warp_looks_for(most_threads):
    points, queries = (
        make("blob", 5 * most_threads),
        np.array([(0, 0, 0), (np.inf, 0, 0), (3, 3, 0)]),
    )
    for k in (4 * most_threads, 4 * most_threads + 1):
        assert_same(*on_both(octvox.knn, points, queries, k))
    assert_same(*on_both(octvox.ball_query_all, points, queries, 3))


def test_enough_queries_to_order_them(most_threads):
    points, queries = make("blob", 300), make("gaps", most_threads**2 // 4 + 3000)
    assert_same(*on_both(octvox.knn, points, queries, 2))


@pytest.mark.parametrize("resolution", [2, 40, 150], ids=["crowded", "one round", "three rounds"])
def test_meshes(most_threads, rng, resolution):
    torus = shapes.turned(shapes.torus(most_threads // 4, 10), rng)
    vertices, faces = shapes.together(torus, shapes.octahedron(0, 2), shapes.box(-2, -1.5))
    features = dict.fromkeys(REDUCTIONS, rng.integers(0, 4, len(faces)))
    options = {"features": features, "reduce": BY_NAME, "solid": resolution < 100}
    assert_agree(*on_both(octvox.voxelize_mesh, vertices, faces, resolution, **options))
    for found, expected in zip(*on_both(octvox.sample_mesh, vertices, faces, 999), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("voxel_size", [1, 0.05], ids=["table", "sorted"])
def test_rays(most_threads, rng, voxel_size):
    points = rng.integers(-9, 9, (8 * most_threads, 3)) / 2
    assert_same_grid(*on_both(octvox.trace_rays, points, 0, voxel_size=voxel_size, max_range=5))


@pytest.mark.parametrize("limits", [(1, 10**6), (40, 100)], ids=str)
def test_hard_voxels(most_threads, limits):
    scans = awkward_batch(most_threads)
    found, expected = on_both(octvox.hard_voxelize_batch, scans, 0.4, (-1, 2), *limits)
    assert found.dropped == expected.dropped > 0
    for name in ("voxels", "coords", "counts"):
        assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)
