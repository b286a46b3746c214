"""Convolution and pooling on occupied cells. Each equals the dense one where empty cells are zero.

A level's features are (M, C), a row for each node and then padding. The levels hang from a dense
grid of side 4, numbered in C order through the batch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models.gathered import gathered_product, gathered_products, mirrored
from octvox.models.octnet import stencils
from octvox.models.octnet.grid import cells_in_blocks, padded, reserve
from octvox.models.octnet.leaves import dense_neighbours, look_up
from octvox.models.octnet.pooling import reorder
from octvox.octrees import OctreeBatch

TOP_DEPTH = 2
TOP_SIDE = 2**TOP_DEPTH


class Cells(NamedTuple):
    """One level, with -1 for none.

    Attributes:
        slots: (M,) `8 * parent + octant` of each node.
        nodes: (8 * parents,) the node in each slot.
    """

    slots: Any
    nodes: Any


def occupied_cells(trees: OctreeBatch, room: float = 0) -> tuple[Cells, ...]:
    """The levels below the dense grid, coarsest first. `room` is as in `shallow_octrees`."""
    if (depth := trees[0].depth) <= TOP_DEPTH:
        raise ValueError(f"the trees must have depth {TOP_DEPTH + 1} or more, not {depth}")
    top, *lower = (trees.level(d) for d in range(TOP_DEPTH, depth + 1))
    slots = [cells_in_blocks(level) for level in lower]
    in_grid = np.ravel_multi_index((top.cloud, *top.coords.T), (len(trees), *3 * [TOP_SIDE]))
    slots[0] = (8 * in_grid[slots[0] // 8] + slots[0] % 8).astype(np.int32)

    levels, parents = [], len(trees) * TOP_SIDE**3
    spaces = reserve([len(each) for each in slots], (len(trees), 2 * TOP_SIDE), room)
    for each, space in zip(slots, spaces, strict=True):
        nodes = np.full(8 * parents, -1, np.int32)
        nodes[each] = np.arange(len(each))
        parents = min(space, len(nodes))
        levels.append(Cells(padded(each, parents), nodes))
    return tuple(levels)


def neighbour_tables(levels: Sequence[Cells]) -> list[Array]:
    """Each level's `Level.neighbours()`, derived on the device from those of its parents."""
    batch = len(levels[0].nodes) // (8 * TOP_SIDE**3)
    tables = [dense_neighbours((batch, TOP_SIDE))]
    for level in levels:
        slots = 8 * tables[-1][:, stencils.HALO_DIRECTIONS] + stencils.HALO_OCTANTS
        halos = look_up(level.nodes, slots)  # (parents, 64)
        tables.append(look_up(halos[:, stencils.AROUND_OCTANT].reshape(-1, 27), level.slots))
    return tables[1:]


@jax.custom_vjp
def convolve(x: Array, kernel: Array, neighbours: Array) -> Array:
    """(M, inputs) to (M, outputs), by a (3, 3, 3, inputs, outputs) kernel."""
    return gathered_product(x, neighbours, kernel.reshape(-1, kernel.shape[-1]))


def _forward(x: Array, kernel: Array, neighbours: Array) -> tuple[Array, Any]:
    return convolve(x, kernel, neighbours), (x, kernel, neighbours)


def _backward(kept: Any, slope: Array) -> tuple[Array, Array, None]:
    """Being neighbours is mutual, so the same table serves, with the kernel mirrored."""
    x, kernel, neighbours = kept
    back = mirrored(kernel)
    of_x, of_back = gathered_products(slope, neighbours, back.reshape(-1, x.shape[1]), x)
    return of_x, mirrored(of_back.reshape(back.shape)), None


convolve.defvjp(_forward, _backward)


def pool(x: Array, level: Cells) -> Array:
    """A level's features to those of its parents, by the maximum."""
    return jnp.max(reorder(x, level.nodes, level.slots).reshape(-1, 8, x.shape[1]), axis=1)
