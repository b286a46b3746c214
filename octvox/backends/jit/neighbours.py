"""Neighbours and their normals, by the rules of csrc/rules/nearest.hpp."""

import numpy as np

from octvox.backends.jit.box_tree import (
    BEGIN,
    END,
    LEAST_ROW,
    LEFT,
    BoxTree,
    spatial_order,
    squared_to_box,
    squared_to_point,
)
from octvox.backends.jit.compile import BLOCK, in_blocks, kernel
from octvox.backends.jit.planes import fit_normals
from octvox.backends.kernels import Array, Triple

# Keeping this many neighbours in order mispredicts fewer branches than a heap does.
_MOST_SORTED = 128


class Search:
    """Some queries against a tree, taken in a spatial order so that its nodes stay in cache."""

    def __init__(self, tree: BoxTree, queries: Array | None, farthest: float, by_row: bool) -> None:
        self._tree = tree
        self._wanted = tree.points.dtype.type(farthest), by_row
        self._queries, self._rows, self.row_count = tree.points, tree.rows, tree.row_count
        if queries is not None:
            self._rows, self.row_count = spatial_order(queries)[1], len(queries)
            self._queries = np.ascontiguousarray(queries[self._rows])
        if len(tree.rows) == 0:
            self._rows = self._rows[:0]

    def count(self, most: int) -> Array:
        """Each row's neighbours, counted until the total is over `most`."""
        counts, totals = np.zeros(self.row_count, np.int64), [0]

        def count_block(block: slice) -> None:
            if totals[0] <= most:
                found = _count(self._tree, self._queries[block], self._wanted[0])
                counts[self._rows[block]] = found
                totals[0] += int(found.sum())

        in_blocks(len(self._rows), 1024, count_block)
        return counts

    def fill(self, offsets: Array, distances: Array, indices: Array) -> None:
        """Row r's neighbours go from offsets[r] towards offsets[r + 1]."""

        def fill_block(block: slice) -> None:
            rows = self._rows[block]
            slots = offsets[rows], offsets[rows + 1]
            _fill(self._tree, self._queries[block], *self._wanted, *slots, distances, indices)

        usual = int(offsets[-1] - offsets[0]) // max(self.row_count, 1)
        in_blocks(len(self._rows), _queries_a_block(usual), fill_block)


def estimate_normals(tree: BoxTree, viewpoint: Triple | None, k: int) -> Array:
    k, real = min(k, len(tree.rows)), tree.points.dtype
    facing = np.array((0, 0, 1, 0) if viewpoint is None else (*viewpoint, 1), np.float64)
    points, normals = np.empty((tree.row_count, 3), real), np.zeros((tree.row_count, 3), real)
    points[tree.rows] = tree.points

    def fit_block(block: slice) -> None:
        rows = tree.rows[block]
        firsts = np.arange(len(rows)) * k
        found = np.empty(len(rows) * k, real), np.empty(len(rows) * k, np.int32)
        _fill(tree, tree.points[block], real.type(np.inf), False, firsts, firsts + k, *found)
        fit_normals(points, rows, found[1].reshape(-1, k), facing, normals)

    in_blocks(len(tree.rows), _queries_a_block(k), fit_block)
    return normals


def _queries_a_block(neighbours: int) -> int:
    return max(1, BLOCK // (neighbours + 16))


@kernel
def _count(tree: BoxTree, queries: Array, farthest: float) -> Array:
    points, _, boxes, links, _, height = tree
    counts, stack = np.zeros(len(queries), np.int64), np.empty(height + 1, np.int32)
    for query in range(len(queries)):
        at = queries[query, 0], queries[query, 1], queries[query, 2]
        stack[0], size = 0, 1
        while size > 0:
            size -= 1
            node = stack[size]
            if squared_to_box(boxes, node, at) > farthest:
                continue
            left = links[node, LEFT]
            if left:
                stack[size], stack[size + 1], size = left, left + 1, size + 2
                continue
            for position in range(links[node, BEGIN], links[node, END]):
                counts[query] += squared_to_point(points, position, at) <= farthest
    return counts


@kernel
def _precedes(by_row: bool, squared: float, row: int, other: float, other_row: int) -> bool:
    return row < other_row if by_row or squared == other else squared < other


@kernel
def _sink(by_row: bool, heap: Array, rows: Array, size: int, squared: float, row: int) -> None:
    """Put a neighbour in the place of the worst, which a heap keeps first."""
    slot, child = 0, 1
    while child < size:
        other = min(child + 1, size - 1)
        child += _precedes(by_row, heap[child], rows[child], heap[other], rows[other])
        if not _precedes(by_row, squared, row, heap[child], rows[child]):
            break
        heap[slot], rows[slot] = heap[child], rows[child]
        slot, child = child, 2 * child + 1
    heap[slot], rows[slot] = squared, row


@kernel
def _insert(
    by_row: bool, heap: Array, rows: Array, k: int, slot: int, squared: float, row: int
) -> None:
    """The same for a heap that is wholly sorted, from a slot that only empty ones come before."""
    for place in range(np.uint64(slot + 1), np.uint64(k)):
        if not _precedes(by_row, squared, row, heap[place], rows[place]):
            break
        heap[slot], rows[slot] = heap[place], rows[place]
        slot += 1
    heap[slot], rows[slot] = squared, row


@kernel
def _fill(
    tree: BoxTree,
    queries: Array,
    farthest: float,
    by_row: bool,
    firsts: Array,
    ends: Array,
    distances: Array,
    indices: Array,
) -> None:
    points, rows, boxes, links, _, height = tree
    stack, to_stacked = np.empty(height + 1, np.int32), np.empty(height + 1, points.dtype)
    room = min((ends - firsts).max(), len(rows))
    heap, heap_rows = np.empty(room, points.dtype), np.empty(room, np.int32)
    none = np.int32(2**31 - 1)  # Follows every row, so an empty slot yields to any neighbour.
    for query in range(len(queries)):
        at = queries[query, 0], queries[query, 1], queries[query, 2]
        k = min(ends[query] - firsts[query], room)
        heap[:k], heap_rows[:k], empty = farthest, none, k
        stack[0], to_stacked[0], size = 0, squared_to_box(boxes, 0, at), min(k, 1)
        while size > 0:
            size -= 1
            node, squared = stack[size], to_stacked[size]
            # A node's least row settles ties, so a crowd at one distance is never walked through.
            is_open = _precedes(by_row, squared, links[node, LEAST_ROW], heap[0], heap_rows[0])
            if squared > farthest or not is_open:
                continue
            left = links[node, LEFT]
            if left:
                a, b = squared_to_box(boxes, left, at), squared_to_box(boxes, left + 1, at)
                swap = _precedes(by_row, a, links[left, LEAST_ROW], b, links[left + 1, LEAST_ROW])
                stack[size + swap], to_stacked[size + swap] = left, a
                stack[size + 1 - swap], to_stacked[size + 1 - swap] = left + 1, b
                size += 2
                continue
            for position in range(links[node, BEGIN], links[node, END]):
                squared, row = squared_to_point(points, position, at), rows[position]
                if squared > farthest or not _precedes(by_row, squared, row, heap[0], heap_rows[0]):
                    continue
                if k > _MOST_SORTED:
                    _sink(by_row, heap, heap_rows, k, squared, row)
                else:
                    empty = max(empty - 1, 0)
                    _insert(by_row, heap, heap_rows, k, empty, squared, row)

        for last in range(k - 1, -1, -1):
            worst = 0 if k > _MOST_SORTED else k - 1 - last
            if heap_rows[worst] != none:
                distances[firsts[query] + last] = np.sqrt(heap[worst])
                indices[firsts[query] + last] = heap_rows[worst]
            if k > _MOST_SORTED:
                _sink(by_row, heap, heap_rows, last, heap[last], heap_rows[last])
