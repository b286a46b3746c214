"""Some voxels, with what is needed to merge them exactly with others."""

import bisect
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from octvox.backends.kernels import Array
from octvox.streaming.votes import Votes
from octvox.voxels.placement import Lattice

# A cell with its lattice's offset added, so that those of all partials compare.
type Cell = tuple[int, ...]

_BYTES_AN_OBJECT = 200


class Column(NamedTuple):
    """A column's name. A feature has the roles that its reduction needs:

    - "min", "max" or "first", for those
    - "total" in float64, for a mean or a sum, and "whole total" in int64 for a sum of integers
    - "min" and "max" for a mode, which has votes only for the voxels where the two differ
    - "gaps" for a mean or a mode: how many of a voxel's values are NaN, if any are
    """

    role: str
    feature: str | None = None

    @property
    def merges_by(self) -> str:
        return self.role if self.role in ("min", "max", "first") else "sum"


COUNTS, POSITIONS, NORMALS = Column("counts"), Column("positions"), Column("normals")


@dataclass(frozen=True, eq=False)
class Partial:
    """Its arrays are NumPy's, or on disk and good only for slicing."""

    lattice: Lattice
    coords: Array
    columns: dict[Column, Array]  # Each (M, C). Gaps may be (M, 1), for all channels.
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
    def features(self) -> set[str | None]:
        return {name.feature for name in self.columns}

    @cached_property
    def ends(self) -> tuple[Cell, Cell]:
        return self.cell(0), self.cell(len(self) - 1)

    def cell(self, row: int) -> Cell:
        [coords] = self.coords[row : row + 1].tolist()
        return tuple(map(operator.add, coords, self.lattice.offset, strict=True))

    def between(self, low: Cell, high: Cell) -> Partial:
        """The voxels from `low` up to `high`, in memory."""
        rows, (first, last) = range(len(self)), self.ends
        start = 0 if low <= first else bisect.bisect_left(rows, low, key=self.cell)
        stop = len(self) if last < high else bisect.bisect_left(rows, high, key=self.cell)
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        votes = {name: _votes_between(own, start, stop) for name, own in self.votes.items()}
        return Partial(self.lattice, self.coords[start:stop], columns, votes)

    def with_arrays(self, change: Callable[[Array], Array]) -> Partial:
        columns = {name: change(values) for name, values in self.columns.items()}
        votes = {name: Votes(*map(change, own)) for name, own in self.votes.items()}
        return Partial(self.lattice, change(self.coords), columns, votes)


def _votes_between(votes: Votes, start: int, stop: int) -> Votes:
    def voxel(row: int) -> int:
        return int(votes.voxels[row : row + 1][0])

    rows = range(len(votes.voxels))
    run = slice(*(bisect.bisect_left(rows, end, key=voxel) for end in (start, stop)))
    return Votes(votes.voxels[run] - start, votes.values[run], votes.counts[run])
