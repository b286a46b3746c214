"""Farthest-point sampling in which each node of a box tree knows its farthest point."""

import numpy as np

from octvox.backends.jit.box_tree import (
    BEGIN,
    END,
    LEFT,
    BoxTree,
    build_box_tree,
    squared_to_box,
    squared_to_point,
)
from octvox.backends.jit.compile import kernel
from octvox.backends.kernels import Array, SampleJob


def sample(job: SampleJob, least_squared: float) -> tuple[Array, Array]:
    real = job.points.dtype
    distances, indices = np.full(job.k, np.nan, real), np.full(job.k, -1, np.int32)
    if not job.starts:
        return distances, indices
    tree = build_box_tree(job.points, 64)
    if len(tree.rows) == 0:
        return distances, indices
    position_of = np.zeros(tree.row_count, np.int32)
    position_of[tree.rows] = np.arange(len(tree.rows))
    starts = position_of[job.starts]
    if tree.rows[starts[0]] != job.starts[0]:
        starts[0] = np.argmin((tree.rows - job.starts[0]) % tree.row_count)
    # Each point's squared distance to the samples, or -1 once it is one. Each node's farthest.
    squared, farthest = np.full(len(tree.rows), np.inf, real), tree.links[:, BEGIN].copy()
    for first in range(0, job.k, 256):
        block = slice(first, first + 256)
        _take(
            tree,
            squared,
            farthest,
            starts[block],
            first == 0,
            least_squared,
            distances[block],
            indices[block],
        )
        if indices[block][-1] < 0:
            break
    return distances, indices


@kernel
def _take(
    tree: BoxTree,
    squared: Array,
    farthest: Array,
    starts: Array,
    is_fresh: bool,
    least_squared: float,
    distances: Array,
    indices: Array,
) -> None:
    points, rows, boxes, links, _, _ = tree
    reached = np.empty(len(links), np.int32)
    for i in range(len(indices)):
        chosen = starts[i] if i < len(starts) else farthest[0]
        if i >= len(starts) and squared[chosen] < least_squared:
            return
        distances[i], indices[i] = np.sqrt(squared[chosen]), rows[chosen]
        at = points[chosen, 0], points[chosen, 1], points[chosen, 2]

        reached[0], count, done = 0, 1, 0
        while done < count:
            left = links[reached[done], LEFT]
            for child in range(left, left + 2 if left else 0):
                if (
                    squared_to_box(boxes, child, at) < squared[farthest[child]]
                    or links[child, BEGIN] <= chosen < links[child, END]
                    or (is_fresh and i == 0)
                ):
                    reached[count], count = child, count + 1
            done += 1

        squared[chosen] = -1
        for node in reached[:count][::-1]:
            left = links[node, LEFT]
            if left:
                farthest[node] = _farther(squared, rows, farthest[left], farthest[left + 1])
                continue
            best = links[node, BEGIN]
            for position in range(links[node, BEGIN], links[node, END]):
                squared[position] = min(squared[position], squared_to_point(points, position, at))
                best = _farther(squared, rows, best, position)
            farthest[node] = best


@kernel
def _farther(squared: Array, rows: Array, one: int, other: int) -> int:
    is_tie = squared[one] == squared[other]
    return one if (rows[one] < rows[other] if is_tie else squared[one] > squared[other]) else other
