"""A batch's grids of shallow octrees, as the few arrays that the host sends.

The top tier is a dense grid of cells of side 8, numbered in C order through the batch. Each cell
that splits has a block of eight in the next tier, where cell `8 * block + octant` is its child.
All the cells below the last tier are leaves, called units.

Features are one (N, C) array: the leaves of side 8, 4 and 2, then the units, each part padded.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.octrees import Level, OctreeBatch

TIERS = 3


class Tier(NamedTuple):
    """The cells of one size. -1 is padding.

    Attributes:
        whole: (L,) the cells that are leaves.
        split: (S,) the others, in the order of their blocks.
        places: Where each cell is in `whole` followed by `split`. (B, n, n, n) in the top tier.
    """

    whole: Any
    split: Any
    places: Any


def shallow_octrees(trees: OctreeBatch, room: float = 0) -> tuple[tuple[Tier, ...], NDArray[Any]]:
    """The tiers of some full trees of depth 3 or more, and the feature row of each of their leaves.

    A surface splits a few times `n * n` of a tier's `n ** 3` cells. Each tier has space for `room`
    times `n * n` a tree, doubled until the batch fits, so most batches have the same shapes.
    """
    depth = trees[0].depth
    if depth < TIERS:
        raise ValueError(f"shallow octrees need trees of depth {TIERS} or more, not {depth}")
    top, *lower = (trees.level(d) for d in range(depth - TIERS, depth + 1))
    shape = (len(trees), *3 * [2 ** (depth - TIERS)])
    cells = np.ravel_multi_index((top.cloud, *top.coords.T), shape)
    *splits, units = [cells, *map(cells_in_blocks, lower)]
    counts = [int(np.prod(shape)), *(8 * len(split) for split in splits[:-1])]

    # The top tier's leaves are few, so they get space for every cell.
    needs = [
        max(len(split), count - len(split) if tier else 0)
        for tier, (split, count) in enumerate(zip(splits, counts, strict=True))
    ]
    tiers, size = [], counts[0]
    for tier, space in enumerate(reserve(needs, shape, room)):
        leaves = min(space, size) if tier else size
        tiers.append(_tier(splits[tier], counts[tier], size, leaves, min(space, size)))
        size = 8 * len(tiers[-1].split)
    tiers[0] = tiers[0]._replace(places=tiers[0].places.reshape(shape))
    return tuple(tiers), units + sum(len(tier.whole) for tier in tiers)


def row_count(tiers: Sequence[Tier]) -> int:
    """The rows of their features, padding included."""
    return sum(len(tier.whole) for tier in tiers) + 8 * len(tiers[-1].split)


def cells_in_blocks(level: Level) -> NDArray[np.int32]:
    """(M,) `8 * parent + octant` of each node."""
    x, y, z = (level.coords & 1).T
    cells: NDArray[np.int32] = 8 * level.parents + 4 * x + 2 * y + z
    return cells


def reserve(needs: list[int], shape: tuple[int, ...], room: float) -> list[int]:
    """Rows for each level from a top of that shape down. All grow together, to keep shapes few."""
    batch, side = shape[:2]
    rows = max(round(room * batch * side**2), 1)
    while any(need > rows * 4**level for level, need in enumerate(needs)):
        rows *= 2
    unit = 1 << max(rows.bit_length() - 4, 0)  # So that they can be halved into chunks.
    return [-(-rows // unit) * unit * 4**level for level in range(len(needs))]


def padded(values: NDArray[Any], size: int, fill: int = -1) -> NDArray[Any]:
    result = np.full((size, *values.shape[1:]), fill, values.dtype)
    result[: len(values)] = values
    return result


def _tier(split: NDArray[Any], count: int, size: int, leaves: int, blocks: int) -> Tier:
    """`count` cells padded to `size`, with space for that many leaves and blocks."""
    places = np.full(size, -1, np.int32)
    places[split] = leaves + np.arange(len(split))
    whole = np.flatnonzero(places[:count] < 0).astype(np.int32)
    places[whole] = np.arange(len(whole))
    return Tier(padded(whole, leaves), padded(split.astype(np.int32), blocks), places)
