import numpy as np
import pytest

pytest.importorskip("equinox")

import jax
import jax.numpy as jnp

from octvox.models import gathered
from octvox.models.octnet.convolution import convolve
from octvox.models.octnet.grid import shallow_octrees
from octvox.models.octnet.leaves import Leaves
from octvox.models.octnet.pooling import pool, unpool
from tests.models.octnet import dense


def leaves_of(clouds, resolution, pools=0):
    leaves = jax.jit(Leaves.of)(shallow_octrees(dense.trees_of(clouds, resolution))[0])
    for _ in range(pools):
        leaves = leaves.pooled()
    return leaves


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize(("seed", "resolution"), [(0, 8), (1, 16), (2, 32), (3, 32)])
def test_a_leaf_is_the_largest_empty_cell_up_to_side_8(seed, resolution):
    clouds = dense.random_cells(seed, resolution)
    trees = dense.trees_of(clouds, resolution)
    tiers, occupied_rows = shallow_octrees(trees)
    leaves = Leaves(tiers[0].places.shape, tiers)
    rows = dense.leaf_of_voxel(leaves)

    occupied = np.zeros(rows.shape, bool)
    for item, cells in enumerate(clouds):
        occupied[(item, *cells.T)] = True
    expected = np.ones(rows.shape, int)
    for side in (2, 4, 8):
        cells = occupied.reshape(2, *3 * [resolution // side, side]).any(axis=(2, 4, 6))
        expected[~np.kron(cells, np.ones((1, side, side, side), bool))] = side**3
    volumes = np.bincount(rows.ravel(), minlength=len(leaves))
    assert (volumes[rows] == expected).all()
    assert (np.asarray(leaves.volumes()) == volumes).all()
    assert (rows[(trees.leaves.cloud, *trees.leaves.coords.T)] == occupied_rows).all()


def test_a_convolution_worked_by_hand():
    """One point in the corner of a 16-cube, and a kernel that reads the next voxel down in x."""
    leaves = leaves_of([[7, 0, 0]], 16)
    rows = dense.leaf_of_voxel(leaves)[0]
    assert np.bincount(leaves.volumes())[[1, 8, 64, 512]].tolist() == [8, 7, 7, 7]
    x = np.zeros((len(leaves), 1), np.float32)
    x[rows[7, 0, 0]], x[rows[0, 0, 0]], x[rows[8, 0, 0]] = 512, 4, 16  # Of side 1, 4 and 8.
    kernel = np.zeros((3, 3, 3, 1, 1), np.float32)
    kernel[0, 1, 1] = 1

    expected = np.zeros_like(x)
    expected[rows[8, 0, 0]] = 16 * 7 / 8 + 512 / 512  # Itself, and one voxel of its neighbour.
    expected[rows[0, 0, 0]] = 4 * 3 / 4  # One layer of four reads from outside.
    for y, z in [(0, 0), (0, 2), (2, 0), (2, 2)]:
        expected[rows[4, y, z]] = 4 / 2  # Of side 2, against the leaf of side 4.
    assert jax.jit(convolve)(x, kernel, leaves).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("seed", "resolution", "pools"), [(0, 8, 0), (1, 16, 0), (2, 32, 1), (3, 32, 2), (4, 32, 3)]
)
def test_convolution_equals_dense(seed, resolution, pools, monkeypatch):
    monkeypatch.setitem(gathered._CHUNK_NUMBERS, "cpu", 2000)
    leaves = leaves_of(dense.random_cells(seed, resolution), resolution, pools)
    rows = dense.leaf_of_voxel(leaves)
    dense.assert_same_with_gradients(
        lambda x, kernel: convolve(x, kernel, leaves),
        lambda x, kernel: dense.leaf_means(dense.convolve(x[rows], kernel), rows, len(leaves)),
        leaves.volumes() > 0,
        jnp.asarray(normal(len(leaves), 2)),
        normal(3, 3, 3, 2, 3),
    )


def test_the_gradient_in_the_kernel_alone_equals_dense():
    leaves = leaves_of(dense.random_cells(5, 16), 16, 0)
    rows, x = dense.leaf_of_voxel(leaves), jnp.asarray(normal(len(leaves), 2))
    dense.assert_same_with_gradients(
        lambda kernel: convolve(x, kernel, leaves),
        lambda kernel: dense.leaf_means(dense.convolve(x[rows], kernel), rows, len(leaves)),
        leaves.volumes() > 0,
        normal(3, 3, 3, 2, 3),
    )


@pytest.mark.parametrize("pools", range(4))
def test_pooling_and_unpooling_equal_dense(pools):
    fine = leaves_of(dense.random_cells(pools, 16), 16, pools)
    coarse = fine.pooled()
    fine_rows, coarse_rows = dense.leaf_of_voxel(fine), dense.leaf_of_voxel(coarse)

    def both(pooling):
        return jnp.concatenate([pooling(jnp.max), pooling(jnp.mean)], axis=-1)

    dense.assert_same_with_gradients(
        lambda x: both(lambda reduce: pool(x, fine, reduce)),
        lambda x: dense.leaf_means(
            both(lambda reduce: dense.pool(x[fine_rows], reduce)), coarse_rows, len(coarse)
        ),
        coarse.volumes() > 0,
        jnp.asarray(normal(len(fine), 2)),
    )
    dense.assert_same_with_gradients(
        lambda x: unpool(x, fine),
        lambda x: dense.leaf_means(dense.unpool(x[coarse_rows]), fine_rows, len(fine)),
        fine.volumes() > 0,
        jnp.asarray(normal(len(coarse), 2)),
    )


def test_batches_that_fit_the_room_have_the_same_shapes():
    def shapes(clouds):
        return jax.tree.map(np.shape, shallow_octrees(dense.trees_of(clouds, 32), room=2)[0])

    assert shapes(dense.random_cells(0, 32)) == shapes(dense.random_cells(1, 32))
    full = np.argwhere(np.ones((32, 32, 32)))
    assert shapes([full, full])[-1].split == (2 * 16**3,)


def test_trees_that_are_too_shallow_are_refused():
    with pytest.raises(ValueError, match="depth 3 or more"):
        shallow_octrees(dense.trees_of([[0, 0, 0]], 4))
