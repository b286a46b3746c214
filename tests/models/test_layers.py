import itertools

import numpy as np
import pytest

pytest.importorskip("equinox")

import jax

from octvox.models import convolution
from octvox.models.layers import BatchNorm, Mode, dropout, max_pool, mean_pool
from octvox.models.warps import Warps, warp


def brute_force(x, weight, stride, margin):
    x = np.pad(x, [(0, 0), *[(margin, margin)] * 3, (0, 0)])
    k = len(weight)
    starts = [range(0, side - k + 1, stride) for side in x.shape[1:4]]
    sums = [
        np.tensordot(x[:, a : a + k, b : b + k, c : c + k], weight, 4)
        for a, b, c in itertools.product(*starts)
    ]
    return np.stack(sums, 1).reshape(len(x), *map(len, starts), -1)


@pytest.mark.parametrize("way", ["by_xla", "by_planes", "by_patches"])
@pytest.mark.parametrize(("kernel", "stride", "margin"), [(3, 1, 1), (3, 2, 1), (5, 2, 0)])
def test_every_way_to_convolve_and_its_gradient(rng, way, kernel, stride, margin):
    x, dx = rng.normal(size=(2, 2, 8, 5, 7, 2)).astype(np.float32)
    weight, dw = rng.normal(size=(2, kernel, kernel, kernel, 2, 3)).astype(np.float32)
    expected = brute_force(x, weight, stride, margin)
    dy = rng.normal(size=expected.shape).astype(np.float32)

    @jax.jit
    def both(x, weight):
        y, back = jax.vjp(lambda *xw: getattr(convolution, way)(*xw, stride, margin), x, weight)
        return y, *back(dy)

    with jax.default_matmul_precision("highest"):
        y, of_x, of_weight = map(np.asarray, both(x, weight))
    np.testing.assert_allclose(y, expected, atol=1e-4)
    # It is linear in each argument, so a change of any size gives the slope.
    slopes = [np.vdot(brute_force(*xw, stride, margin), dy) for xw in [(dx, weight), (x, dw)]]
    assert [np.vdot(of_x, dx), np.vdot(of_weight, dw)] == pytest.approx(slopes, abs=0.01)


def test_pools_drop_what_is_left_over():
    x = np.arange(15.0).reshape(1, 3, 5, 1)
    assert max_pool(x).ravel().tolist() == [6, 8]
    assert mean_pool(x).ravel().tolist() == [3, 5]


def test_batch_norm_ignores_padding(rng):
    x = rng.normal(5, 3, (10, 2)).astype(np.float32)
    norm, mode = BatchNorm(2), Mode(jax.random.key(0))
    y = np.asarray(norm(np.vstack([x, x + 99]), mode, np.arange(20) < 10))
    np.testing.assert_allclose(y[:10], (x - x.mean(0)) / x.std(0), atol=1e-5)
    assert not y[10:].any()
    np.testing.assert_allclose(*mode.statistics.values(), [x.mean(0), x.var(0)], rtol=1e-5)
    np.testing.assert_allclose(norm(x, Mode()), x, rtol=1e-4)


def test_dropout_keeps_the_mean_and_draws_afresh():
    x, mode = np.ones(20_000, np.float32), Mode(jax.random.key(0))
    first, second = (np.asarray(dropout(x, 0.25, mode)) for _ in range(2))
    assert ((first == 0).mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.02)
    assert (first != second).any()
    assert dropout(x, 0.25, Mode()) is x


def test_warps(rng):
    grids = rng.integers(1, 9, (2, 5, 5, 5, 1)).astype(np.float32)
    warps = Warps(np.float32([[-1, 1, 1], [1, 2, 1]]), np.float32([[0, 0, 2], [0, 0, 0]]))
    moved, stretched = np.asarray(jax.jit(warp)(grids, warps))
    np.testing.assert_array_equal(moved[:, :, 2:], grids[0, ::-1, :, :3])
    assert not moved[:, :, :2].any()
    np.testing.assert_array_equal(stretched[:, ::2], grids[1, :, 1:4])
    np.testing.assert_array_equal(stretched[:, 1], grids[1, :, 1:3].mean(1))
