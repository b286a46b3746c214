"""Several partials as one."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import to_host
from octvox.backends.kernels import Array, Backend
from octvox.streaming.partial import COUNTS, Column, Partial
from octvox.streaming.votes import Votes, count_votes
from octvox.voxels.cells import Grouped, group_cells
from octvox.voxels.placement import Lattice

_ZERO, _NAN = np.zeros((1, 1), bool), np.full((1, 1), np.nan, np.float32)  # They widen nothing.
_WORTH_A_LOOK = 4096


def merge(partials: Sequence[Partial], lattice: Lattice, kernels: Backend) -> Partial:
    """At least one, in the order of their rows, on a lattice that has all their cells.

    The result shares no array with them, as a slice would keep all of its source in memory.
    """
    cells = _stacked_cells(partials, lattice)
    stacked = {name: _stacked(partials, name) for name in _column_names(partials)}
    if len(partials) == 1:
        copies = {key: Votes(*map(np.copy, own)) for key, own in partials[0].votes.items()}
        return Partial(lattice, cells, stacked, copies)

    group = functools.partial(group_cells, cells, lattice.shape, kernels, inverse=True)
    found, columns = reduce_columns(group, stacked)
    inverse = to_host(found.inverse)
    for name, values in stacked.items():
        # The kernel skips NaN, but in a total it means that infinities met.
        if name.role == "total" and (is_nan := np.isnan(values)).any():
            rows, channels = is_nan.nonzero()
            columns[name][inverse[rows], channels] = np.nan

    places = np.split(inverse, np.cumsum([len(partial) for partial in partials[:-1]]))
    votes = {}
    for key in {key: None for partial in partials for key in partial.votes}:
        cast = [
            Votes(own_places.take(own.voxels), own.values, own.counts)
            for own_places, partial in zip(places, partials, strict=True)
            if (own := partial.votes.get(key)) is not None
        ]
        cast.append(_newly_contested(*key, stacked, columns, inverse))
        voxels, values, counts = map(np.concatenate, zip(*cast, strict=True))
        votes[key] = count_votes(voxels, values, kernels, counts)
    return Partial(lattice, to_host(found.cells), columns, votes)


def reduce_columns(
    group: Callable[..., Grouped], columns: dict[Column, Array]
) -> tuple[Grouped, dict[Column, NDArray[Any]]]:
    """By a function like `group_cells`, which is spared the many flags that never vary."""
    varied = {
        name: (values, name.merges_by)
        for name, values in columns.items()
        if name.merges_by == "sum" or values.size < _WORTH_A_LOOK or values.min() != values.max()
    }
    found = group(*varied.values())
    reduced = dict(zip(varied, map(to_host, found.reduced), strict=True))
    for name, values in columns.items():
        if name not in varied:
            value = to_host(values[:1])[0, 0]
            reduced[name] = np.full((len(found.counts), values.shape[1]), value)
    return found, reduced


def _newly_contested(
    feature: str,
    channel: int,
    stacked: dict[Column, NDArray[Any]],
    merged: dict[Column, NDArray[Any]],
    inverse: NDArray[np.int32],
) -> Votes:
    """The votes of voxels that had one value, and so listed none, but have now met another."""
    least, greatest = Column("min", feature), Column("max", feature)
    is_contested = merged[least][:, channel] < merged[greatest][:, channel]
    rows = np.flatnonzero(is_contested.take(inverse)) if is_contested.any() else inverse[:0]
    rows = rows[stacked[least][rows, channel] == stacked[greatest][rows, channel]]
    counts = stacked[COUNTS][rows, 0]
    if (gaps := stacked.get(Column("gaps", feature))) is not None:
        counts = counts - gaps[rows, channel if gaps.shape[1] > 1 else 0]
    return Votes(inverse[rows], stacked[least][rows, channel], counts)


def _column_names(partials: Sequence[Partial]) -> list[Column]:
    names = list({name: None for partial in partials for name in partial.columns})
    everywhere = set.intersection(*(partial.features for partial in partials))
    gaps = [Column("gaps", name.feature) for name in names if name.feature not in everywhere]
    return list(dict.fromkeys(names + gaps))


def _stacked(partials: Sequence[Partial], name: Column) -> NDArray[Any]:
    """One column of them all. A partial that lacks a feature has NaN for all its values."""

    def stand_in(partial: Partial) -> Any:
        if name.role == "gaps" and name.feature not in partial.features:
            return partial.columns[COUNTS]
        return _ZERO if name.merges_by == "sum" else _NAN

    parts = [p.columns[name] if name in p.columns else stand_in(p) for p in partials]
    [width] = np.broadcast_shapes(*{part.shape[1:] for part in parts})
    shapes = [(len(partial), width) for partial in partials]
    return np.concatenate(
        [a if a.shape == s else np.broadcast_to(a, s) for a, s in zip(parts, shapes, strict=True)]
    )


def _stacked_cells(partials: Sequence[Partial], lattice: Lattice) -> NDArray[np.int32]:
    cells = np.empty((sum(map(len, partials)), 3), np.int32)
    start = 0
    for partial in partials:
        rows = cells[start : start + len(partial)]
        for axis, (own, new) in enumerate(zip(partial.lattice.offset, lattice.offset, strict=True)):
            np.add(partial.coords[:, axis], own - new, out=rows[:, axis])
        start += len(partial)
    return cells
