"""Constant tables of what lies around a cell.

A direction (x, y, z), each from -1 to 1, is numbered `13 + 9x + 3y + z`, and an octant
`4x + 2y + z`. A block's halo is its 2-cube of cells with one more layer all round: 64, in C order.
A cell's rim in a direction is its face, edge or corner of units on that side.
"""

import functools
import itertools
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


# (4, 27) the octants along each rim: four on a face, two on an edge or one at a corner, repeated
# to make four. The middle column means nothing.
RIM_OCTANTS = np.transpose(
    [
        np.resize(np.flatnonzero(((rim == 0) | (rim == 2 * _OCTANTS - 1)).all(axis=1)), 4)
        for rim in DIRECTIONS
    ]
)


class Shell(NamedTuple):
    """The mean over a leaf of the input shifted each way, as a sum of T terms.

    Attributes:
        directions, rims: (T,) each term is the mean of that rim of the neighbour that way.
        weights: (T, 27) its weight for each shift.
    """

    directions: NDArray[Any]
    rims: NDArray[Any]
    weights: NDArray[np.float32]


@functools.cache
def shell(side: int) -> Shell:
    """Along one axis, a shift keeps the cell, less its layer behind, plus the layer ahead."""
    layer = 1 / side
    terms = [  # A neighbour, its rim, and the weights for shifts of -1, 0 and 1.
        (-1, 1, [layer, 0, 0]),
        (0, -1, [0, 0, -layer]),
        (0, 0, [1, 1, 1]),
        (0, 1, [-layer, 0, 0]),
        (1, -1, [0, 0, layer]),
    ]
    if side == 2:  # The cell is just its two layers, which saves terms.
        terms[1:4] = [(0, -1, [layer, layer, 0]), (0, 1, [0, layer, layer])]
    triples = np.array(list(itertools.product(*3 * [[term[:2] for term in terms]])))
    directions, rims = (triples + 1).transpose(2, 0, 1) @ (9, 3, 1)
    axis = np.array([term[2] for term in terms], np.float32)
    weights = np.kron(np.kron(axis, axis), axis)

    # A leaf has one value, so all its own terms are one.
    is_own = directions == 13
    return Shell(
        np.append(directions[~is_own], 13),
        np.append(rims[~is_own], 13),
        np.vstack([weights[~is_own], weights[is_own].sum(axis=0)]),
    )


def grid_neighbours(side: int) -> NDArray[np.int32]:
    """(side ** 3, 27) in one dense grid, with -1 outside."""
    cells = np.indices(3 * [side]).reshape(3, -1).T[:, None] + DIRECTIONS
    is_inside = ((cells >= 0) & (cells < side)).all(axis=2)
    return np.where(is_inside, cells @ (side * side, side, 1), -1).astype(np.int32)
