"""Some voxels, with what is needed to merge them exactly with others."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import to_host
from octvox.backends.kernels import Array, Backend
from octvox.streaming.votes import Votes, count_votes
from octvox.voxels.cells import group_cells
from octvox.voxels.placement import Lattice

# A cell with its lattice's offset added, so that those of all partials compare.
Cell: TypeAlias = tuple[int, ...]

_BYTES_AN_OBJECT = 200


class Column(NamedTuple):
    """A column's name. A feature's roles are "min", "max" or "first"; or its float64 "total",
    with the values "seen" for a mean, or the int64 "whole total" for a sum of integers."""

    role: str
    feature: str = ""

    @property
    def merges_by(self) -> str:
        return self.role if self.role in ("min", "max", "first") else "sum"


COUNTS, POSITIONS, NORMALS = Column("counts"), Column("positions"), Column("normals")


@dataclass(frozen=True, eq=False)
class Partial:
    """Its arrays are NumPy's, or on disk and good only for slicing."""

    lattice: Lattice
    coords: Array
    columns: dict[Column, Array]  # Each (M, C). One that would be the same in all C may be (M, 1).
    votes: dict[tuple[str, int], Votes]  # By feature and channel.

    def __len__(self) -> int:
        return len(self.coords)

    def __sizeof__(self) -> int:
        return self.nbytes

    @cached_property
    def nbytes(self) -> int:
        arrays = [self.coords, *self.columns.values(), *(a for v in self.votes.values() for a in v)]
        return sum(array.nbytes + _BYTES_AN_OBJECT for array in arrays)

    @cached_property
    def ends(self) -> tuple[Cell, Cell]:
        return self.cell(0), self.cell(len(self) - 1)

    def cell(self, row: int) -> Cell:
        [coords] = self.coords[row : row + 1].tolist()
        return tuple(map(sum, zip(coords, self.lattice.offset, strict=True)))

    def between(self, low: Cell, high: Cell) -> "Partial":
        """The voxels from `low` up to `high`, in memory."""
        start, stop = (bisect.bisect_left(range(len(self)), c, key=self.cell) for c in (low, high))
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        votes = {name: _votes_between(own, start, stop) for name, own in self.votes.items()}
        return Partial(self.lattice, self.coords[start:stop], columns, votes)

    def with_arrays(self, change: Callable[[Array], Array]) -> "Partial":
        columns = {name: change(values) for name, values in self.columns.items()}
        votes = {name: Votes(*map(change, own)) for name, own in self.votes.items()}
        return Partial(self.lattice, change(self.coords), columns, votes)


def merge(partials: Sequence[Partial], lattice: Lattice, kernels: Backend) -> Partial:
    """At least one partial, in the order of their rows, on a lattice that has all their cells."""
    cells = np.concatenate([_coords_on(lattice, partial) for partial in partials])
    names = list({name: None for partial in partials for name in partial.columns})
    stacked = [(_stack(partials, name), name.merges_by) for name in names]
    if len(partials) == 1:
        columns = {name: values for name, (values, _) in zip(names, stacked, strict=True)}
        # Copied, since a slice would keep the whole of its source in memory.
        votes = {key: Votes(*map(np.copy, own)) for key, own in partials[0].votes.items()}
        return Partial(lattice, cells, columns, votes)

    found = group_cells(cells, lattice.shape, kernels, *stacked, inverse=True)
    inverse = to_host(found.inverse)
    columns = dict(zip(names, map(to_host, found.reduced), strict=True))
    for name, (values, _) in zip(names, stacked, strict=True):
        # The kernel skips NaN, but in a total it means that infinities met.
        if name.role == "total" and (is_nan := np.isnan(values)).any():
            rows, channels = is_nan.nonzero()
            columns[name][inverse[rows], channels] = np.nan

    new_voxels = np.split(inverse, np.cumsum([len(partial) for partial in partials[:-1]]))
    votes = {}
    for key in {key: None for partial in partials for key in partial.votes}:
        cast = [
            Votes(new.take(own.voxels), own.values, own.counts)
            for new, partial in zip(new_voxels, partials, strict=True)
            if (own := partial.votes.get(key)) is not None
        ]
        voxels, values, counts = map(np.concatenate, zip(*cast, strict=True))
        votes[key] = count_votes(voxels, values, kernels, counts)
    return Partial(lattice, to_host(found.cells), columns, votes)


def _coords_on(lattice: Lattice, partial: Partial) -> NDArray[np.int32]:
    shift = [own - new for own, new in zip(partial.lattice.offset, lattice.offset, strict=True)]
    coords: NDArray[np.int32] = partial.coords + np.array(shift, np.int32)
    return coords


def _stack(partials: Sequence[Partial], name: Column) -> NDArray[Any]:
    """One column of them all. Where a partial lacks it, its rows change nothing."""
    nothing = np.zeros((1, 1), bool) if name.merges_by == "sum" else np.full((1, 1), np.nan, "f4")
    parts = [partial.columns.get(name, nothing) for partial in partials]
    [width] = np.broadcast_shapes(*(part.shape[1:] for part in parts))
    return np.concatenate(
        [np.broadcast_to(part, (len(p), width)) for part, p in zip(parts, partials, strict=True)]
    )


def _votes_between(votes: Votes, start: int, stop: int) -> Votes:
    def voxel(row: int) -> int:
        return int(votes.voxels[row : row + 1][0])

    rows = range(len(votes.voxels))
    run = slice(*(bisect.bisect_left(rows, end, key=voxel) for end in (start, stop)))
    return Votes(votes.voxels[run] - start, votes.values[run], votes.counts[run])
