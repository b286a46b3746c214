"""An octree built by plain recursion, and its comparison with a real one."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_array_equal

import octvox
from tests.voxels.reference import cells


class Node(NamedTuple):
    depth: int
    cell: tuple
    rows: np.ndarray
    is_leaf: bool


def nodes(points, depth, splits, bounds=None):
    """Every node, depth first. `splits(level, rows)` is asked above `depth`."""
    kept, finest, _, _ = cells(points, 2**depth, bounds=bounds)
    cell_of = np.zeros((len(points), 3), np.int64)
    cell_of[kept] = finest

    def descend(level, cell, rows):
        is_leaf = level == depth or not splits(level, rows)
        yield Node(level, cell, rows, is_leaf)
        if not is_leaf:
            octants = (cell_of[rows] >> (depth - level - 1) & 1) @ (4, 2, 1)
            for octant in np.unique(octants).tolist():
                child = tuple(
                    2 * c + (octant >> s & 1) for c, s in zip(cell, (2, 1, 0), strict=True)
                )
                yield from descend(level + 1, child, rows[octants == octant])

    return list(descend(0, (0, 0, 0), np.flatnonzero(kept))) if kept.any() else []


def assert_same_nodes(found, expected, order):
    assert len(found) == len(expected)
    assert_array_equal(found.depth, np.array([n.depth for n in expected], np.int32), strict=True)
    coords = np.array([n.cell for n in expected], np.int32).reshape(-1, 3)
    assert_array_equal(found.coords, coords, strict=True)
    counts = np.array([len(n.rows) for n in expected], np.int64)
    assert_array_equal(found.counts, counts, strict=True)
    for start, node in zip(found.starts.tolist(), expected, strict=True):
        rows = order[start : start + len(node.rows)].tolist()
        assert (rows if node.is_leaf else sorted(rows)) == node.rows.tolist()


def check_tree(points, depth=None, splits=None, **options):
    """Build a tree, and compare its whole shape with the recursion's."""
    tree = octvox.build_octree(points, depth, **options)
    leaf_size, min_depth = options.get("leaf_size", 1 if splits else 0), options.get("min_depth", 0)
    expected = nodes(
        points,
        21 if depth is None else depth,
        lambda level, rows: (
            level < min_depth or (len(rows) > leaf_size and (splits is None or splits(rows)))
        ),
        options.get("bounds"),
    )
    leaves = [node for node in expected if node.is_leaf]
    assert_same_nodes(tree.leaves, leaves, tree.order)
    for level in range(tree.depth + 1):
        own = [node for node in expected if node.depth == level]
        assert_same_nodes(tree.level(level), own, tree.order)
        assert tree.level(level).is_leaf.tolist() == [node.is_leaf for node in own]

    inverse = np.full(len(points), -1, np.int32)
    for number, leaf in enumerate(leaves):
        inverse[leaf.rows] = number
    assert_array_equal(tree.inverse, inverse, strict=True)
    assert_array_equal(tree.locate(points), inverse, strict=True)
    assert tree.dropped == (inverse < 0).sum()
    return tree


def places(level):
    """The place of each node of a level, by its cloud and cell."""
    keys = zip(level.cloud.tolist(), *level.coords.T.tolist(), strict=True)
    return {key: place for place, key in enumerate(keys)}


def check_tables(tree):
    """Parents, children and neighbours, of a tree or a batch, against a search by cell."""
    levels = [tree.level(depth) for depth in range(tree.depth + 1)]
    tables = [{}, *map(places, levels), {}]
    for depth, level in enumerate(levels):
        above, own, below = tables[depth : depth + 3]

        def found(table, scale, offsets, own=own):
            steps = list(itertools.product(offsets, repeat=3))
            return [
                [
                    table.get((i, scale * x + a, scale * y + b, scale * z + c), -1)
                    for a, b, c in steps
                ]
                for i, x, y, z in own
            ]

        parents = [above.get((i, x // 2, y // 2, z // 2), -1) for i, x, y, z in own]
        assert level.parents.tolist() == parents
        assert level.children.tolist() == found(below, 2, (0, 1))
        assert level.neighbours().tolist() == found(own, 1, (-1, 0, 1))
        assert level.parents.dtype == level.children.dtype == level.neighbours().dtype == np.int32
        assert level.index.tolist() == list(range(len(level)))

    leaves = tree.leaves
    for depth, level in enumerate(levels):
        here = leaves.depth == depth
        assert_array_equal(leaves.index[here], np.flatnonzero(level.is_leaf))
        assert_array_equal(leaves.parents[here], level.parents[level.is_leaf])
