"""Constant tables of what lies around a cell.

A direction (x, y, z), each from -1 to 1, is numbered `13 + 9x + 3y + z`, and an octant
`4x + 2y + z`. A block's halo is its 2-cube of cells with one more layer all round: 64, in C order.
A cell's rim in a direction is its face, edge or corner of units on that side; the middle rim is
the whole cell.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DIRECTIONS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_OCTANTS = np.array(list(itertools.product((0, 1), repeat=3)))
_HALO = np.array(list(itertools.product((-1, 0, 1, 2), repeat=3)))

# (64,) each halo cell is in this neighbour of the block's parent, and is this octant of it.
HALO_DIRECTIONS = (_HALO // 2 + 1) @ (9, 3, 1)
HALO_OCTANTS = (_HALO % 2) @ (4, 2, 1)

# (8, 27) the halo cell in each direction from each octant.
AROUND_OCTANT = (_OCTANTS[:, None] + DIRECTIONS + 1) @ (16, 4, 1)


# (27,) the octant at each rim that is a corner.
CORNER_OCTANTS = (DIRECTIONS > 0) @ (4, 2, 1)


class Terms(NamedTuple):
    """27 sums of the same T terms, each the mean of one rim of one cell.

    Attributes:
        cells, rims: (T,) the cell, as a direction or an octant, and its rim.
        weights: (T, 27) each term's weight in each sum.
    """

    cells: NDArray[Any]
    rims: NDArray[Any]
    weights: NDArray[np.float32]


@functools.cache
def shifted_means(side: int) -> Terms:
    """A leaf's mean of the input shifted each way, from its neighbours. Of side 2, corners only.

    Along one axis, a shift keeps the cell, less its layer behind, plus the layer ahead.
    """
    layer = 1 / side
    own = [(0, -1, [0, 0, -layer]), (0, 0, [1, 1, 1]), (0, 1, [-layer, 0, 0])]
    if side == 2:  # The cell is just its two layers.
        own = [(0, -1, [layer, layer, 0]), (0, 1, [0, layer, layer])]
    offsets, rims, weights = _cubed([(-1, 1, [layer, 0, 0]), *own, (1, -1, [0, 0, layer])])

    is_own = ~offsets.any(axis=1)  # A leaf has one value, so its own terms are one.
    return Terms(
        np.append((offsets[~is_own] + 1) @ (9, 3, 1), 13),
        np.append(rims[~is_own], 13),
        np.vstack([weights[~is_own], weights[is_own].sum(axis=0)]),
    )


@functools.cache
def rim_means(side: int) -> Terms:
    """A split cell's rims, from its children's. Of children of side 2, corners only."""
    if side == 4:
        axis = [(0, -1, [1, 0.25, 0]), (0, 1, [0, 0.25, 0])]
    else:
        axis = [(0, -1, [1, 0, 0]), (0, 0, [0, 0.5, 0])]
    halves, rims, weights = _cubed([*axis, *((1, -rim, each[::-1]) for _, rim, each in axis)])
    return Terms(halves @ (4, 2, 1), rims, weights)


def _cubed(axis: Sequence[tuple[int, int, Any]]) -> tuple[NDArray[Any], ...]:
    """Terms along one axis (cell, rim, weights for -1, 0 and 1) to those in three dimensions."""
    cells, rims, weights = (np.array(column) for column in zip(*axis, strict=True))
    triples = np.array(list(itertools.product(range(len(axis)), repeat=3)))
    cubed = np.kron(np.kron(weights, weights), weights).astype(np.float32)
    return cells[triples], (rims[triples] + 1) @ (9, 3, 1), cubed


def grid_neighbours(side: int) -> NDArray[np.int32]:
    """(side ** 3, 27) in one dense grid, with -1 outside."""
    cells = np.indices(3 * [side]).reshape(3, -1).T[:, None] + DIRECTIONS
    is_inside = ((cells >= 0) & (cells < side)).all(axis=2)
    return np.where(is_inside, cells @ (side * side, side, 1), -1).astype(np.int32)
