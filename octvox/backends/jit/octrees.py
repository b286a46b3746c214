"""Building an octree from the root down, and walking its tables."""

import math
from collections.abc import Iterator

import numpy as np

from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.jit.grouping import Batch, Groups, repeat_slots
from octvox.backends.jit.morton import morton_keys, morton_order
from octvox.backends.jit.planes import strays_from_axis, strays_from_plane
from octvox.backends.kernels import INDEX_LIMIT, Array, Axes, OctreeJob, Shape


class NodeGroups(Groups):
    """Each node reads its rows afresh, which keeps the reductions those of voxels."""

    def __init__(self, shape: Shape) -> None:
        self._tree = shape
        self.counts = shape.ends - shape.starts

    def batches(self) -> Iterator[Batch]:
        first = 0
        while first < len(self.counts):
            totals = self.counts[first : first + BLOCK // 8].cumsum()
            nodes = slice(first, first + max(1, int(totals.searchsorted(4 * BLOCK))))
            rows = _gather_rows(self._tree.order, self._tree.starts[nodes], self.counts[nodes])
            yield nodes, [(repeat_slots(self.counts[nodes]), rows)]
            first = nodes.stop


def find_shape(job: OctreeJob) -> Shape:
    depth = job.rule.depth
    keys, order = morton_order(job.points, np.array(job.axes, np.float64))
    roots = min(len(order), 1)
    coords, starts = np.zeros((roots, 3), np.int32), np.zeros(roots, np.int32)
    ends = starts + len(order)
    levels, level_starts = [], [0]
    for level in range(depth + 1):
        splits = _choose_splits(job, level, order, starts, ends)
        child_counts, *below = _split(keys, 3 * (depth - level - 1), coords, starts, ends, splits)
        levels.append((coords, starts, ends, child_counts))
        level_starts.append(level_starts[-1] + len(starts))
        coords, starts, ends = below
        if level_starts[-1] + len(starts) > INDEX_LIMIT - 2:
            raise ValueError(
                "the octree would have over 2^31 nodes; give a lower depth or a larger leaf_size"
            )

    coords, starts, ends, child_counts = map(np.concatenate, zip(*levels, strict=True))
    children = np.append(roots, child_counts).cumsum(dtype=np.int32)
    leaves = np.flatnonzero(child_counts == 0).astype(np.int32)
    leaves = leaves[starts[leaves].argsort(kind="stable")]
    _key_by_leaf(order, starts[leaves], ends[leaves], keys)
    keys.sort()
    return Shape(level_starts, coords, starts, ends, children, leaves, keys.astype(np.int32))


def find_leaves(points: Array, axes: Axes, depth: int, branches: Array) -> Array:
    return _descend(morton_keys(points, np.array(axes, np.float64)), depth, branches)


@kernel
def level_neighbours(neighbours: Array, children: Array, count: int) -> Array:
    table = np.empty((count, 27), np.int32)
    for parent in range(len(children)):
        for octant in range(8):
            child = children[parent, octant]
            for i in range(27 if child >= 0 else 0):
                # The neighbour's cell, counted from the low corner of the parent's 27.
                x = (octant >> 2) + i // 9 + 1
                y = (octant >> 1 & 1) + i // 3 % 3 + 1
                z = (octant & 1) + i % 3 + 1
                uncle = neighbours[parent, x // 2 * 9 + y // 2 * 3 + z // 2]
                cousin = x % 2 * 4 + y % 2 * 2 + z % 2
                table[child, i] = children[uncle, cousin] if uncle >= 0 else -1
    return table


def _choose_splits(job: OctreeJob, level: int, order: Array, starts: Array, ends: Array) -> Array:
    depth, min_depth, leaf_size, distance, sine = job.rule
    if level == depth or level < min_depth:
        return np.full(len(starts), level < depth)
    splits = ends - starts > leaf_size
    if distance is not None or sine is not None:
        normals = job.points if job.wanted.normals is None else job.wanted.normals
        scale = 1 / (job.axes[0].size * job.axes[0].cells)
        tests = scale, distance or math.nan, sine or math.nan
        _keep_detailed(job.points, normals, order, starts, ends, tests, splits)
    return splits


@kernel
def _keep_detailed(
    points: Array,
    normals: Array,
    order: Array,
    starts: Array,
    ends: Array,
    tests: tuple[float, float, float],
    splits: Array,
) -> None:
    scale, distance, sine = tests
    for node in np.flatnonzero(splits):
        rows = order[starts[node] : ends[node]]
        is_curved = distance == distance and strays_from_plane(points, rows, scale, distance)
        splits[node] = is_curved or (sine == sine and strays_from_axis(normals, rows, sine))


@kernel
def _split(
    keys: Array, shift: int, coords: Array, starts: Array, ends: Array, splits: Array
) -> tuple[Array, Array, Array, Array]:
    """How many children each node has, and their coords, starts and ends."""
    parents = np.flatnonzero(splits)
    room = min(8 * len(parents), len(keys))
    counts, below = np.zeros(len(starts), np.uint8), np.empty((room, 3), np.int32)
    firsts, lasts = np.empty(room, np.int32), np.empty(room, np.int32)
    child = 0
    for node in parents:
        first = starts[node]
        while first < ends[node]:
            cell, last = keys[first] >> shift, first + 1
            while last < ends[node] and keys[last] >> shift == cell:
                last += 1
            for a in range(3):
                below[child, a] = 2 * coords[node, a] + (cell >> (2 - a) & 1)
            firsts[child], lasts[child] = first, last
            counts[node] += 1
            child, first = child + 1, last
    return counts, below[:child].copy(), firsts[:child].copy(), lasts[:child].copy()


@kernel
def _key_by_leaf(order: Array, starts: Array, ends: Array, keys: Array) -> None:
    for leaf in range(len(starts)):
        for position in range(starts[leaf], ends[leaf]):
            keys[position] = leaf << 32 | order[position]


@kernel
def _gather_rows(order: Array, starts: Array, counts: Array) -> Array:
    rows = np.empty(counts.sum(), np.int32)
    held = 0
    for node, start in enumerate(starts):
        for position in range(start, start + counts[node]):
            rows[held] = order[position]
            held += 1
    return rows


@kernel
def _descend(keys: Array, depth: int, branches: Array) -> Array:
    leaves = np.empty(len(keys), np.int32)
    for i, key in enumerate(keys):
        row, shift = (0 if key >= 0 else -1), 3 * depth
        while row >= 0:
            row, shift = branches[row, key >> shift & 7], shift - 3
        leaves[i] = -2 - row
    return leaves
