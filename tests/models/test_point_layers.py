"""The point networks' short cuts, against their plain definitions."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from octvox.models.layers import Mode
from octvox.models.points.grouping import Level, group
from octvox.models.points.layers import Layer, layers, through
from octvox.models.points.pointnet import PointNet, PointNetSegmenter
from octvox.models.points.pointnet2 import PointNet2Segmenter, abstract, interpolate
from octvox.models.points.products import max_of_product, product


@pytest.fixture(autouse=True)
def _full_precision():
    with jax.default_matmul_precision("highest"):
        yield


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def assert_same_with_gradients(ours, plain, *arguments):
    def outcome(function):
        gradient_of = jax.grad(lambda *a: jnp.sin(function(*a)).sum(), range(len(arguments)))
        return jax.jit(lambda *a: (function(*a), *gradient_of(*a)))(*arguments)

    for found, expected in zip(outcome(ours), outcome(plain), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def distances(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2)


def farthest(points, count):
    rows = [0]
    while len(rows) < count:
        rows.append(distances(points, points[rows]).min(1).argmax())
    return points[rows]


@pytest.mark.parametrize("shape", [(4, 640, 5), (2, 128, 8, 5), (3, 1001, 5)])
def test_product(rng, shape):
    assert_same_with_gradients(product, jnp.matmul, normal(rng, *shape), normal(rng, 5, 7))


@pytest.mark.parametrize("shape", [(3, 100, 5), (3, 4, 5), (2, 6, 9, 5)])
def test_max_of_product(rng, shape):
    x, weight = normal(rng, *shape), normal(rng, 5, 7)
    assert_same_with_gradients(max_of_product, lambda x, w: (x @ w).max(-2), x, weight)


def test_repeated_points_leave_the_gradient_as_it_was(rng):
    x, weight = normal(rng, 2, 10, 3), normal(rng, 3, 7)
    assert_same_with_gradients(
        lambda x, w: max_of_product(jnp.tile(x, (1, 3, 1)), w), max_of_product, x, weight
    )


def test_joining_is_a_layer_on_the_two_side_by_side(rng):
    layer = Layer(7, 6, rng)

    def plain(x, shared):
        return layer(jnp.concatenate([x, jnp.repeat(shared[:, None], 9, 1)], -1), Mode())

    arguments = normal(rng, 2, 9, 3), normal(rng, 2, 4)
    assert_same_with_gradients(lambda x, shared: layer.joined(x, shared, Mode()), plain, *arguments)


def test_groups_equal_brute_force(rng):
    clouds = normal(rng, 3, 120, 3)
    levels = group(clouds, (30, 7), (0.7, 2.0), (6, 9), with_sources=True)
    for number, finer in enumerate(clouds):
        for level, radius in zip(levels, (0.7, 2.0), strict=True):
            centres, members, sources, nearest = (part[number] for part in level)
            np.testing.assert_array_equal(centres, farthest(finer, len(centres)))
            between = distances(centres, finer)
            for found, row in zip(members.tolist(), between, strict=True):
                inside = np.flatnonzero(row < radius).tolist()
                assert found == (inside + inside[:1] * len(found))[: len(found)]
            np.testing.assert_array_equal(sources, between.argsort(0)[:3].T)
            np.testing.assert_allclose(nearest, np.sort(between, 0)[:3].T, atol=1e-6)
            finer = centres


def test_abstraction_is_a_pointnet_on_positions_relative_to_the_centre(rng):
    x, stack = normal(rng, 2, 40, 5), layers([5, 6, 6, 8], rng)
    [level] = group(x[..., :3].copy(), [9], [1.5], [4], with_sources=False)
    balls = np.stack([cloud[members] for cloud, members in zip(x, level.members, strict=True)])
    balls[..., :3] = (balls[..., :3] - level.centres[:, :, None]) / 1.5
    found = abstract(jax.device_put(stack), x, level, 1.5, Mode())
    np.testing.assert_array_equal(found[..., :3], level.centres)
    np.testing.assert_allclose(found[..., 3:], through(stack, balls, Mode()).max(2), atol=1e-4)


def test_interpolation_by_hand():
    sources, gaps = np.array([[[0, 1, 2], [2, 0, 1]]]), np.float32([[[1, 2, 2], [0, 1, 1]]])
    found = interpolate(jnp.float32([[[6], [12], [24]]]), Level(None, None, sources, gaps))
    np.testing.assert_allclose(found.ravel(), [(6 * 4 + 12 + 24) / 6, 24], rtol=1e-5)


def test_pointnet_ignores_order_and_its_segmenter_follows_it(rng):
    points, order = normal(rng, 2, 50, 3), rng.permutation(50)
    sizes = {"widths": (8, 8, 8, 16), "hidden": (8,)}
    whole, parts = (kind(**sizes).network(3, rng) for kind in (PointNet, PointNetSegmenter))
    np.testing.assert_allclose(whole(points[:, order], Mode()), whole(points, Mode()), atol=1e-5)
    scores = parts(points, Mode())
    np.testing.assert_allclose(parts(points[:, order], Mode()), scores[:, order], atol=1e-5)
    assert np.ptp(scores, axis=1).max() > 0.01


@pytest.mark.parametrize("centres", [(2,), (16, 8, 1)])
def test_any_number_of_levels_gives_a_score_to_each_point(rng, centres):
    balls = {"radii": (0.5,) * len(centres), "neighbours": (4,) * len(centres)}
    model = PointNet2Segmenter(points=20, centres=centres, width=2, **balls)
    network, inputs = jax.device_put(model.network(5, rng)), model.inputs(normal(rng, 2, 20, 3))
    scores = jax.jit(lambda inputs: network(inputs, Mode()))(inputs)
    assert scores.shape == (2, 20, 5)
    assert np.isfinite(scores).all()
