"""Trees to records and back. Loading proves the arrays a tree, as the kernels take on trust."""

import itertools
import math

import numpy as np

from octvox.backends.kernels import INDEX_LIMIT, Shape
from octvox.io.stored import lattices
from octvox.io.stored.grids import check_inside
from octvox.io.stored.record import REALS, Record
from octvox.octrees import Octree
from octvox.octrees.forest import DEEPEST, Forest
from octvox.voxels.placement import Lattice


def record_of(tree: Octree) -> Record:
    forest, shape = tree._forest, tree._forest.shape
    attributes = {"kind": "octree", "precision": forest.real.name, "dropped": tree.dropped}
    with forest.home.device():
        arrays = {
            "level_starts": np.array(shape.level_starts, np.int32),
            "coords": shape.coords,
            "counts": (shape.ends - shape.starts).astype(np.int64),
            "starts": shape.starts,
            "children": shape.children,
            "order": shape.order,
            **dict(zip(("centroids", "normals", "coherence"), forest.means, strict=True)),
        }
        attributes |= lattices.attributes_of(forest.lattices[0])
        return Record.of(attributes, arrays, forest.features)


def from_record(record: Record) -> Octree:
    lattice, shape = lattices.from_record(record), _shape_of(record)
    _check_cells(shape, lattice)
    for levels in zip(*(shape.level_starts[i:] for i in range(3)), strict=False):
        _check_children(shape, *levels)

    rows = len(shape.order) + record.numbers("dropped", np.int64)
    _require(len(shape.order) <= rows <= INDEX_LIMIT, "its number of dropped rows is wrong")
    is_placed = np.zeros(rows, bool)
    if len(shape.order):
        _require(0 <= shape.order.min() <= shape.order.max() < rows, "its order names no such row")
        is_placed[shape.order] = True
    _require(np.count_nonzero(is_placed) == len(shape.order), "its order repeats a row")

    leaves = np.flatnonzero(shape.children[1:] == shape.children[:-1]).astype(np.int32)
    if len(leaves) and leaves[0] < shape.level_starts[-2]:
        shape = shape._replace(leaves=leaves[shape.starts[leaves].argsort(kind="stable")])
    nodes, real = len(shape.coords), np.dtype(record.word("precision", REALS))
    values = record.means(nodes), record.features(nodes)
    return Octree(Forest(shape, *values, [lattice], [0], real, np.empty(0, np.int32)), rows)


def _shape_of(record: Record) -> Shape:
    coords = record.array("coords", ["int32"], None, 3)
    nodes = len(coords)
    level_starts = record.array("level_starts", ["int32"], None)
    _require(2 <= len(level_starts) <= DEEPEST + 2, f"it must have 1 to {DEEPEST + 1} levels")
    levels = level_starts.tolist()
    _require(
        levels[:2] == [0, min(nodes, 1)] and levels == sorted(levels) and levels[-1] == nodes,
        "its levels do not run from one root to its last node",
    )
    children = record.array("children", ["int32"], nodes + 1)
    _require(
        children[levels].tolist() == [*levels[1:], nodes] and (children[1:] >= children[:-1]).all(),
        "the children of a level are not the next level",
    )
    order = record.array("order", ["int32"], None)
    starts, counts = (
        record.array("starts", ["int32"], nodes),
        record.array("counts", ["int64"], nodes),
    )
    _require(
        (starts[0], counts[0]) == (0, len(order)) if nodes else len(order) == 0,
        "its root does not hold all its rows",
    )
    _require(((counts > 0) & (counts <= len(order))).all(), "a node has an impossible count")
    _require(((starts >= 0) & (starts + counts <= len(order))).all(), "a node has no such rows")
    return Shape(levels, coords, starts, (starts + counts).astype(np.int32), children, None, order)


def _check_cells(shape: Shape, lattice: Lattice) -> None:
    depth = len(shape.level_starts) - 2
    root = lattice.coarsened(depth)
    _require(
        max(root.shape) <= 1 and not lattice.world and all(a.size < math.inf for a in root.axes),
        f"its cells are not those of a tree of depth {depth}",
    )
    for level, run in enumerate(itertools.pairwise(shape.level_starts)):
        check_inside(shape.coords[slice(*run)], lattice.coarsened(depth - level).shape)


def _check_children(shape: Shape, first: int, middle: int, end: int) -> None:
    """The nodes from `middle` to `end` divide up those from `first` that have children."""
    firsts = shape.children[first : middle + 1] - middle
    parents = np.flatnonzero(firsts[1:] > firsts[:-1])
    eldest, youngest = firsts[parents], firsts[parents + 1] - 1
    parents += first
    coords, starts, ends = (
        shape.coords[middle:end],
        shape.starts[middle:end],
        shape.ends[middle:end],
    )
    _require(
        np.array_equal(coords >> 1, shape.coords[parents].repeat(youngest - eldest + 1, axis=0)),
        "a node lies outside its parent",
    )
    x, y, z = (coords & 1).T
    octants = 4 * x + 2 * y + z
    follows = (octants[1:] > octants[:-1]) & (starts[1:] == ends[:-1])
    follows[youngest[:-1]] = True
    _require(
        follows.all()
        and np.array_equal(starts[eldest], shape.starts[parents])
        and np.array_equal(ends[youngest], shape.ends[parents]),
        "a node's children are out of order, or do not share its rows",
    )


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
