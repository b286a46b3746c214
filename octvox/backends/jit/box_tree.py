"""A binary tree of boxes over points in Morton order, and the one way to measure distance."""

import sys
from typing import NamedTuple

import numpy as np

from octvox.backends.jit.cells import bounding_box
from octvox.backends.jit.compile import kernel
from octvox.backends.jit.morton import morton_order
from octvox.backends.kernels import Array, Triple

# The columns of `links`. A node holds the positions from BEGIN up to END. Its children are LEFT
# and the node after, and a leaf's LEFT is 0.
BEGIN, END, LEFT, LEAST_ROW = range(4)


class BoxTree(NamedTuple):
    points: Array  # The finite ones, in order.
    rows: Array
    boxes: Array  # The low corner, and then the high one.
    links: Array
    row_count: int
    height: int


def spatial_order(points: Array) -> tuple[Array, Array]:
    """Keys and rows over the points' own cube, in which the farthest two get different keys."""
    lows, highs = bounding_box(points)
    cells, largest = 1 << 21, sys.float_info.max
    size = max(high / cells - low / cells for low, high in zip(lows, highs, strict=True))
    axes = [(low, size, 0, -largest, largest, cells) for low in lows]
    return morton_order(points, np.array(axes, np.float64))


def build_box_tree(points: Array, leaf_size: int) -> BoxTree:
    keys, rows = spatial_order(points)
    links = np.empty((max(2 * len(rows), 1), 4), np.int32)
    links[0, : LEFT + 1] = 0, len(rows), 0
    nodes, crowded = _grow(keys, links, 0, 1, leaf_size)
    while crowded:
        node = crowded.pop()
        held = slice(*links[node, :LEFT])
        own_keys, own_order = spatial_order(points[rows[held]])
        rows[held] = rows[held][own_order]
        if own_keys[0] == own_keys[-1]:  # Copies of one point, which split anywhere.
            own_keys = np.arange(len(own_keys))
            rows[held].sort()
        keys[held] = own_keys
        nodes, more = _grow(keys, links, node, nodes, leaf_size)
        crowded += more
    links = links[: nodes if len(rows) else 0].copy()
    ordered = np.ascontiguousarray(points[rows])
    boxes, height = _bound(ordered, rows, links)
    return BoxTree(ordered, rows, boxes, links, len(points), height)


@kernel
def squared_to_point(points: Array, position: int, at: Triple) -> float:
    x: float = points[position, 0] - at[0]
    y: float = points[position, 1] - at[1]
    z: float = points[position, 2] - at[2]
    return (x * x + y * y) + z * z


@kernel
def squared_to_box(boxes: Array, node: int, at: Triple) -> float:
    """Rounds as squared_to_point does, so a box is never farther than a point inside it."""
    x: float = min(max(at[0], boxes[node, 0]), boxes[node, 3]) - at[0]
    y: float = min(max(at[1], boxes[node, 1]), boxes[node, 4]) - at[1]
    z: float = min(max(at[2], boxes[node, 2]), boxes[node, 5]) - at[2]
    return (x * x + y * y) + z * z


@kernel
def _grow(keys: Array, links: Array, top: int, nodes: int, leaf_size: int) -> tuple[int, list[int]]:
    """Split at the highest bit in which keys differ. Gives the node count and the nodes that
    need finer keys."""
    crowded = [top][:0]
    pending = [top]
    while pending:
        node = pending.pop()
        begin, end = np.int64(links[node, BEGIN]), np.int64(links[node, END])
        if end - begin <= leaf_size:
            continue
        differing = keys[begin] ^ keys[end - 1]
        if differing == 0:
            if end - begin > 8 * leaf_size:  # Fewer are sooner searched than sorted.
                crowded.append(node)
            continue
        for shift in (1, 2, 4, 8, 16, 32):
            differing |= differing >> shift
        middle = begin + np.searchsorted(keys[begin:end], keys[end - 1] & ~(differing >> 1))
        links[node, LEFT] = nodes
        for first, last in ((begin, middle), (middle, end)):
            links[nodes, BEGIN], links[nodes, END], links[nodes, LEFT] = first, last, 0
            pending.append(nodes)
            nodes += 1
    return nodes, crowded


@kernel
def _bound(points: Array, rows: Array, links: Array) -> tuple[Array, int]:
    boxes = np.empty((len(links), 6), points.dtype)
    heights = np.ones(len(links) + 1, np.int32)
    for node in range(len(links) - 1, -1, -1):
        begin, end, left = links[node, BEGIN], links[node, END], links[node, LEFT]
        for a in range(3):
            if left:
                low = min(boxes[left, a], boxes[left + 1, a])
                high = max(boxes[left, 3 + a], boxes[left + 1, 3 + a])
            else:
                low = high = points[begin, a]
                for position in range(begin, end):
                    low, high = min(low, points[position, a]), max(high, points[position, a])
            boxes[node, a], boxes[node, 3 + a] = low, high
        if left:
            links[node, LEAST_ROW] = min(links[left, LEAST_ROW], links[left + 1, LEAST_ROW])
            heights[node] += max(heights[left], heights[left + 1])
        else:
            links[node, LEAST_ROW] = rows[begin:end].min()
    return boxes, int(heights[0])
