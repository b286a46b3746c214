"""The dense definitions, which know the leaves only as a label for each voxel."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

import octvox

OCTANTS = np.array(list(itertools.product((0, 1), repeat=3)))


def random_cells(seed, resolution, batch=2):
    """Scattered cells, a corner and a clump, so that leaves of all sizes meet."""
    rng = np.random.default_rng(seed)
    return [
        np.concatenate(
            [
                rng.integers(0, resolution, (rng.integers(1, 5), 3)),
                rng.integers(0, 2, (1, 3)) * (resolution - 1),
                rng.integers(0, 5, (30, 3)) + rng.integers(0, resolution - 4, 3),
            ]
        )
        for _ in range(batch)
    ]


def trees_of(clouds, resolution, **options):
    depth = resolution.bit_length() - 1
    centres = [np.reshape(cells, (-1, 3)) + 0.5 for cells in clouds]
    return octvox.build_octree_batch(centres, depth, bounds=(0, resolution), **options)


def leaf_of_voxel(leaves):
    """(B, n, n, n) feature rows, painted leaf by leaf from the lists of whole and split cells."""
    side = 2 ** len(leaves.tiers)
    rows = np.full((leaves.shape[0], *3 * [leaves.shape[1] * side]), -1)
    corners, first = np.argwhere(np.ones(leaves.shape)) * [1, side, side, side], 0

    def paint(cells):
        for row, cell in enumerate(np.asarray(cells), first):
            item, x, y, z = corners[cell]
            if cell >= 0 and item >= 0:
                assert (rows[item, x : x + side, y : y + side, z : z + side] == -1).all()
                rows[item, x : x + side, y : y + side, z : z + side] = row

    for tier in leaves.tiers:
        paint(tier.whole)
        first, side, split = first + len(tier.whole), side // 2, np.asarray(tier.split)
        parents = np.where(split[:, None] < 0, -1, corners[split])
        corners = (parents[:, None] + np.pad(OCTANTS * side, ((0, 0), (1, 0)))).reshape(-1, 4)
    paint(range(len(corners)))
    assert (rows >= 0).all()
    return rows


def leaf_means(grid, rows, count):
    sums = jnp.zeros((count, grid.shape[-1])).at[rows].add(grid)
    return sums / np.maximum(np.bincount(rows.ravel(), minlength=count), 1)[:, None]


def convolve(grid, kernel):
    layout = "NXYZC", "XYZIO", "NXYZC"
    return jax.lax.conv_general_dilated(grid, kernel, (1, 1, 1), "SAME", dimension_numbers=layout)


def pool(grid, reduce):
    return reduce(jnp.stack([grid[:, x::2, y::2, z::2] for x, y, z in OCTANTS]), axis=0)


def unpool(grid):
    return grid.repeat(2, axis=1).repeat(2, axis=2).repeat(2, axis=3)


def assert_same_with_gradients(ours, definition, real, *arguments):
    """Values in the real rows, and every argument's gradient for a random slope on those."""

    def results(function):
        value, backward = jax.vjp(lambda *given: function(*given) * real[:, None], *arguments)
        return value, *backward(np.random.default_rng(0).standard_normal(value.shape, np.float32))

    with jax.default_matmul_precision("highest"):
        found, expected = jax.jit(lambda: (results(ours), results(definition)))()
    for one, other in zip(found, expected, strict=True):
        assert np.abs(other).max() > 0.1
        np.testing.assert_allclose(one, other, atol=2e-5 * np.abs(other).max())
