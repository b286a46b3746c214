import numpy as np
import pytest

pytest.importorskip("equinox")

import jax
import jax.numpy as jnp

import octvox
from octvox import datasets, models
from octvox.models import gathered, ocnn
from octvox.models.layers import Mode
from tests.models.octnet import dense


def expanded(x, level, side):
    places = (level.cloud, *level.coords.T)
    return jnp.zeros((2, side, side, side, x.shape[1])).at[places].set(x[: len(level)])


def at_nodes(grid, level, rows):
    return jnp.pad(grid[(level.cloud, *level.coords.T)], ((0, rows - len(level)), (0, 0)))


@pytest.mark.parametrize("seed", range(2))
def test_derived_neighbours_are_those_of_the_tree(seed):
    trees = dense.trees_of(dense.random_cells(seed, 32), 32)
    tables = jax.jit(ocnn.neighbour_tables)(ocnn.occupied_cells(trees, room=seed))
    for depth, table in zip((3, 4, 5), map(np.asarray, tables), strict=True):
        expected = trees.level(depth).neighbours()
        assert (table[: len(expected)] == expected).all()
        assert (table[len(expected) :] == -1).all()


def test_convolution_and_pooling_equal_dense(monkeypatch):
    monkeypatch.setitem(gathered._CHUNK_NUMBERS, "cpu", 2000)
    trees, rng = dense.trees_of(dense.random_cells(0, 16), 16), np.random.default_rng(0)
    upper, lower = levels = ocnn.occupied_cells(trees)
    fine, coarse, table = trees.level(4), trees.level(3), jax.jit(ocnn.neighbour_tables)(levels)[-1]
    x = rng.standard_normal((len(table), 2), np.float32)
    dense.assert_same_with_gradients(
        lambda x, kernel: ocnn.convolve(x, kernel, table),
        lambda x, kernel: at_nodes(dense.convolve(expanded(x, fine, 16), kernel), fine, len(x)),
        lower.slots >= 0,
        x,
        rng.standard_normal((3, 3, 3, 2, 3), np.float32),
    )
    dense.assert_same_with_gradients(
        lambda x: ocnn.pool(x, lower),
        lambda x: at_nodes(dense.pool(expanded(x, fine, 16), jnp.max), coarse, len(upper.slots)),
        upper.slots >= 0,
        x,
    )
    dense.assert_same_with_gradients(
        lambda x: ocnn.pool(x, upper),
        lambda x: dense.pool(expanded(x, coarse, 8), jnp.max).reshape(-1, 2),
        np.ones(2 * 4**3),
        x[: len(upper.slots)],
    )


def test_the_narrow_numbers_of_a_gpu_stay_close(monkeypatch):
    table = dense.trees_of(dense.random_cells(0, 16), 16).level(4).neighbours()
    rng = np.random.default_rng(0)
    x, kernel = (rng.standard_normal(s, np.float32) for s in [(len(table), 4), (3, 3, 3, 4, 4)])

    def gradients():
        return jax.jit(jax.grad(lambda *a: (ocnn.convolve(*a, table) ** 2).sum(), (0, 1)))(
            x, kernel
        )

    def widened(left, right, preferred_element_type):  # A CPU lacks some products of bfloat16.
        return left.astype(preferred_element_type) @ right.astype(preferred_element_type)

    monkeypatch.setattr(jax.numpy, "matmul", widened)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    with jax.default_matmul_precision("highest"):
        exact = gradients()
    for narrow, wide in zip(gradients(), exact, strict=True):
        assert narrow.dtype == np.float32
        assert 1e-5 < np.abs(narrow - wide).max() / np.abs(wide).max() < 0.02


@pytest.mark.parametrize("oriented", [False, True])
def test_signs_of_normals_count_only_if_oriented(oriented):
    cloud = datasets.generated_parts(1, 0).train.items[0]
    clouds = [cloud, octvox.PointCloud(cloud.points, -cloud.normals)]
    model = ocnn.OCNN(resolution=8, width=4, convolutions=1, oriented=oriented)
    network = model.network(3, np.random.default_rng(0))
    inputs = model.encode([model.prepare(each) for each in clouds], None, 0).inputs
    first, second = jax.jit(lambda inputs: network(inputs, Mode()))(inputs)
    assert np.allclose(first, second, atol=1e-5) != oriented


def test_normals_follow_a_stretched_plane():
    u, v = np.random.default_rng(0).random((2, 5000))
    plane = octvox.PointCloud(np.column_stack([u, v, (u + v) / 2]))  # Its normals are estimated.
    model = ocnn.OCNN(stretch=0.6, mirror="xyz")
    for tree in model.trees(4 * [model.prepare(plane)], np.random.default_rng(1), 0):
        centroids = tree.leaves.centroids
        across = np.linalg.svd(centroids - centroids.mean(axis=0), full_matrices=False)[2][-1]
        assert np.abs(tree.leaves.normals @ across).min() > 0.99


def test_a_tiny_model_learns_shapes():
    settings = {"resolution": 8, "width": 8, "convolutions": 1, "hidden": 16, "views": 1}
    settings |= {"epochs": 10, "batch": 12, "rate": 0.01, "validation": 0}
    data = datasets.generated_shapes(60, 24, classes=["box", "cone", "torus"])
    assert models.train("ocnn", data, settings=settings).test.accuracy > 0.8
