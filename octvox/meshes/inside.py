"""Where the lines through a grid's cells enter and leave a mesh, going by no face's winding.

Along a line, the crossings of one shell go in and out by turns. A shell that lies wholly within
another bounds a cavity, and shells that merely overlap add up.
"""

from typing import NamedTuple

import numpy as np

from octvox.backends.arrays import namespace
from octvox.backends.kernels import INDEX_LIMIT, Array, Axes, Backend
from octvox.checks import most_that_fit
from octvox.meshes.shells import Shells, dense_ranks
from octvox.voxels.cells import group_cells

_BYTES_A_CROSSING = 160


class Crossings(NamedTuple):
    lines: Array  # As the kernel names them.
    numbers: Array  # Of the lines, counting only those that are crossed.
    shells: Array
    depths: Array
    ranks: Array  # Of the depths.
    enters: Array
    is_trusted: Array  # Whether every shell on the line is left as often as it is entered.


def cross_shells(shells: Shells, axes: Axes, axis: int, kernels: Backend) -> Crossings:
    """A shell that a line crosses an odd number of times has a hole there, and is left out."""
    most = most_that_fit(_BYTES_A_CROSSING, shells.of_face)
    if (found := kernels.line_crossings(shells.mesh, axes, axis, most)) is None:
        raise MemoryError(f"the solid takes over {most:,} crossings to fill; use larger voxels")
    xp = namespace(shells.of_face)
    met = xp.flatnonzero(~xp.isnan(found[2]))
    lines, faces, depths = (values.take(met) for values in found)
    keys = xp.stack([dense_ranks(lines), shells.of_face.take(faces), dense_ranks(depths)], axis=1)
    rows = xp.arange(len(keys), dtype=np.int32)
    in_order = group_cells(keys, (len(keys), shells.total, len(keys)), kernels, (rows, "min"))
    is_through = in_order.counts % 2 == 1  # Two at one depth only graze.
    keys, rows = in_order.cells[is_through], in_order.reduced[0][is_through]

    on_any_depth = keys * xp.asarray([1, 1, 0], np.int32)
    passages = group_cells(on_any_depth, (len(met), shells.total, 1), kernels, inverse=True)
    is_odd = passages.counts % 2 == 1
    has_hole = xp.zeros(len(met), bool)
    has_hole[passages.cells[:, 0][is_odd]] = True
    paired = xp.flatnonzero(~is_odd.take(passages.inverse))
    (numbers, shell, ranks), rows = keys.take(paired, axis=0).T, rows.take(paired)
    enters = xp.arange(len(rows)) % 2 == 0
    return Crossings(
        lines.take(rows), numbers, shell, depths.take(rows), ranks, enters, ~has_hole.take(numbers)
    )


def shell_signs(count: int, crossings: list[Crossings], kernels: Backend) -> Array:
    """1 for a shell that holds matter, and -1 for a cavity: one inside an odd number of others."""
    xp = namespace(crossings[0].lines)
    fewest_around = xp.full(count, INDEX_LIMIT - 1, np.int32)
    for each in crossings:
        if count > 1 and len(each.lines):
            keys = xp.stack([each.numbers, each.ranks, xp.zeros_like(each.ranks)], axis=1)
            shape = int(each.numbers.max()) + 1, int(each.ranks.max()) + 1, 1
            entered = (each.enters.astype(np.uint8), "sum")
            stops = group_cells(keys, shape, kernels, entered, inverse=True)
            [entries] = stops.reduced
            around = ((2 * entries - stops.counts).cumsum() - entries).astype(np.int32)
            trusted = each.is_trusted
            xp.minimum.at(fewest_around, each.shells[trusted], around[stops.inverse[trusted]])
    return 1 - 2 * (fewest_around % 2)
