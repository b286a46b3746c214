"""Filling a mesh's surface voxels with those inside it.

A cell is inside if it is so along two of the three lines through its centre, which for a
watertight mesh all agree. The lines' votes are kept as the places where they change, so only the
last step takes time or memory for each cell.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from octvox.backends.arrays import namespace, repeat_rows
from octvox.backends.kernels import INDEX_LIMIT, Array, Backend, Mesh
from octvox.checks import check_fits
from octvox.meshes.inside import Crossings, cross_shells, shell_signs
from octvox.meshes.shells import find_shells
from octvox.voxels.cells import Grouped, group_cells
from octvox.voxels.grid import VoxelGrid


class Steps(NamedTuple):
    """A number for each cell, as its jumps along the last axis. It is 0 at both ends of a line."""

    cells: Array
    jumps: Array

    def ended_after_one(self, axis: int) -> list[Steps]:
        """These, and their opposites one cell further on."""
        further = self.cells.copy()
        further[:, axis] += 1
        return [self, Steps(further, -self.jumps)]


def fill_inside(surface: VoxelGrid, mesh: Mesh, kernels: Backend) -> VoxelGrid:
    xp, shells = namespace(mesh.faces), find_shells(mesh, kernels)
    voters = [2] if shells.are_closed and shells.total <= 1 else [0, 1, 2]
    crossings = [cross_shells(shells, surface._lattice.axes, axis, kernels) for axis in voters]
    signs = shell_signs(shells.total, crossings, kernels)
    votes = [
        _vote(crossed, signs, axis, surface.shape, kernels)
        for axis, crossed in zip(voters, crossings, strict=True)
    ]
    needed = len(voters) // 2 + 1
    on_surface = Steps(surface.coords, xp.full(len(surface), needed, np.int8)).ended_after_one(2)
    total = _add([*on_surface, *votes], surface.shape, kernels, inverse=True)
    lengths = _lengths(total) * (total.reduced[0].cumsum() >= needed)
    places = (lengths.cumsum() - lengths).take(total.inverse[: len(surface)])
    return _with_inside(surface, total.cells, lengths, places)


def _vote(
    crossings: Crossings, signs: Array, axis: int, shape: tuple[int, ...], kernels: Backend
) -> Steps:
    """1 in the cells that the lines along an axis find inside, as steps along z."""
    xp, order = namespace(signs), [(axis + 1) % 3, (axis + 2) % 3, axis]
    first_cells = xp.ceil(crossings.depths - 0.5).clip(0, shape[axis]).astype(np.int64)
    cells = xp.stack([crossings.lines >> 31, crossings.lines & INDEX_LIMIT, first_cells], axis=1)
    jumps = (signs.take(crossings.shells) * (2 * crossings.enters - 1)).astype(np.int8)
    turned = tuple(shape[a] for a in order)
    nested = _add([Steps(cells.astype(np.int32), jumps)], turned, kernels)
    jumps = (nested.reduced[0].cumsum() > 0).astype(np.int8)
    jumps[1:] = jumps[1:] - jumps[:-1]
    inside = Steps(nested.cells, jumps)
    if axis == 2:
        return inside
    # Along z, the vote jumps wherever a line differs from the one below it.
    change = _add(inside.ended_after_one(order.index(2)), turned, kernels)
    differences = change.reduced[0].cumsum().astype(np.int8)
    lengths = _lengths(change) * (differences != 0)
    cells = _spread(change.cells, lengths)[:, [order.index(a) for a in range(3)]]
    return Steps(cells, repeat_rows(differences, lengths))


def _add(
    terms: list[Steps], shape: tuple[int, ...], kernels: Backend, inverse: bool = False
) -> Grouped:
    cells, jumps = map(namespace(terms[0].cells).concatenate, zip(*terms, strict=True))
    with_ends = [side + 1 for side in shape]
    return group_cells(cells, with_ends, kernels, (jumps, "sum"), inverse=inverse)


def _lengths(steps: Grouped) -> Array:
    """How far each is from the next. That means nothing for the last of a line."""
    lengths = namespace(steps.cells).zeros(len(steps.cells), np.int64)
    lengths[:-1] = steps.cells[1:, 2] - steps.cells[:-1, 2]
    return lengths


def _spread(firsts: Array, lengths: Array) -> Array:
    """The cells of runs along the last axis."""
    count = int(lengths.sum())
    if count > INDEX_LIMIT:
        raise MemoryError(f"the solid has {count:,} voxels, over the limit of {INDEX_LIMIT:,}")
    firsts = firsts.copy()
    firsts[:, 2] -= (lengths.cumsum() - lengths).astype(np.int32)
    cells = repeat_rows(firsts, lengths)
    cells[:, 2] += namespace(cells).arange(count, dtype=np.int32)
    return cells


def _with_inside(surface: VoxelGrid, firsts: Array, lengths: Array, places: Array) -> VoxelGrid:
    """The grid of some runs of cells, among which those of the surface have these places."""
    xp, count = namespace(places), int(lengths.sum())
    held = [surface.coords, surface.counts, surface.normals, *surface.features.values()]
    row_bytes = sum(each.nbytes for each in held if each is not None) // max(len(surface), 1)
    what = f"a solid of {count:,} voxels"
    check_fits(count * (max(row_bytes, 20) + 12), places, what, "; use larger voxels")

    def among(values: Array, inside: float) -> Array:
        shape = count, *values.shape[1:]
        result = xp.full(shape, inside, values.dtype) if inside else xp.zeros(shape, values.dtype)
        result[places] = values
        return result

    features = {
        name: among(values, np.nan if values.dtype.kind == "f" else 0)
        for name, values in surface.features.items()
    }
    return dataclasses.replace(
        surface,
        coords=_spread(firsts, lengths),
        counts=among(surface.counts, 1),
        normals=None if surface.normals is None else among(surface.normals, 0),
        coherence=None if surface.coherence is None else among(surface.coherence, 0),
        features=features | {"inside": among(xp.zeros(len(surface), bool), True)},
    )
