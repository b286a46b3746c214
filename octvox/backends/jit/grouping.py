"""The occupied cells of a cloud, and the means to visit each one's rows."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from octvox.backends.jit.cells import find_cells, pack_keys, tally_keys
from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.kernels import Array, Axes

# Some consecutive voxels, and all their rows in pieces of (place among those voxels, row).
type Batch = tuple[slice, Iterable[tuple[Array, Array]]]


class Groups:
    counts: Array

    def batches(self) -> Iterator[Batch]:
        raise NotImplementedError

    def sorted(self) -> Groups:
        """The same groups, with each batch in one piece and each group's rows side by side."""
        return self


class CellGroups(Groups):
    coords: Array

    def __init__(self, points: Array, axes: Axes) -> None:
        self._points = points
        self._axes = axes
        self._axis_table = np.array(axes, np.float64)
        self._shape = tuple(axis.cells for axis in axes)
        self._volume = math.prod(self._shape)

    def inverse(self) -> Array:
        inverse = np.full(len(self._points), -1, np.int32)
        for voxels, pieces in self.batches():
            for slots, rows in pieces:
                inverse[rows] = slots + voxels.start
        return inverse

    def _cell_blocks(self) -> Iterator[tuple[slice, Array]]:
        for first in range(0, len(self._points), BLOCK):
            end = min(first + BLOCK, len(self._points))
            yield slice(first, end), find_cells(self._points, first, end, self._axis_table)

    def _key_blocks(self) -> Iterator[tuple[slice, Array]]:
        """Dropped rows get the key after the last cell's."""
        for rows, cells in self._cell_blocks():
            yield rows, pack_keys(cells, self._shape[1], self._shape[2], self._volume)


class TableGroups(CellGroups):
    """For a small grid: a count for every cell, and nothing kept for each point."""

    def __init__(self, points: Array, axes: Axes) -> None:
        super().__init__(points, axes)
        tally = np.zeros(self._volume + 1, np.int64)
        for _, keys in self._key_blocks():
            tally_keys(keys, tally)
        self._keys = np.flatnonzero(tally[:-1] > 0)
        self.counts = tally[self._keys]
        self.coords = _unpack_keys(self._keys, self._shape[1], self._shape[2])

    def batches(self) -> Iterator[Batch]:
        yield slice(0, len(self.counts)), self._pieces()

    def sorted(self) -> Groups:
        return SortedGroups(self._points, self._axes)

    def _pieces(self) -> Iterator[tuple[Array, Array]]:
        voxel_of_key = np.full(self._volume + 1, -1, np.int32)
        voxel_of_key[self._keys] = np.arange(len(self._keys))
        for rows, keys in self._key_blocks():
            slots = voxel_of_key.take(keys)
            kept = np.flatnonzero(slots >= 0)
            yield slots.take(kept), (kept + rows.start).astype(np.int32)


class SortedGroups(CellGroups):
    """For any grid: the rows in the order of their cells."""

    def __init__(self, points: Array, axes: Axes) -> None:
        super().__init__(points, axes)
        row_bits = len(points).bit_length()
        if self._volume.bit_length() + row_bits < 64:
            self._sort_keys(row_bits)
        else:
            self._sort_cells()

    def batches(self) -> Iterator[Batch]:
        begin = 0
        for first in range(0, len(self.counts), BLOCK // 8):
            counts = self.counts[first : first + BLOCK // 8]
            slots = repeat_slots(counts)
            yield slice(first, first + len(counts)), [(slots, self._rows[begin:][: len(slots)])]
            begin += len(slots)

    def _sort_keys(self, row_bits: int) -> None:
        entries = np.empty(len(self._points), np.int64)
        for rows, keys in self._key_blocks():
            entries[rows] = keys << row_bits | np.arange(rows.start, rows.stop)
        entries.sort()
        kept = entries[: np.searchsorted(entries, self._volume << row_bits)]
        self._rows, keys, self.counts = _split_entries(kept, row_bits)
        self.coords = _unpack_keys(keys, self._shape[1], self._shape[2])

    def _sort_cells(self) -> None:
        """For an extent too wide for one key: a stable round on each axis, z first."""
        cells = np.empty((3, len(self._points)), np.int32)
        for rows, block in self._cell_blocks():
            cells[:, rows] = block
        order = np.flatnonzero(cells.min(axis=0) >= 0).astype(np.int32)
        for axis in cells[::-1]:
            entries = _number_entries(axis, order)
            entries.sort()
            order = _renumber(order, entries)
            del entries
        self._rows = order
        self.coords, self.counts = _count_runs(cells, order)


def group_rows(points: Array, axes: Axes) -> CellGroups:
    rows = len(points)
    affordable = max(min(rows // 4, 1 << 21), min(2 * rows, 1 << 15), 1 << 12)
    small = math.prod(axis.cells for axis in axes) <= affordable
    return (TableGroups if small else SortedGroups)(points, axes)


@kernel
def _unpack_keys(keys: Array, ny: int, nz: int) -> Array:
    coords = np.empty((len(keys), 3), np.int32)
    for i, key in enumerate(keys):
        column, coords[i, 2] = divmod(key, nz)
        coords[i, 0], coords[i, 1] = divmod(column, ny)
    return coords


@kernel
def _split_entries(entries: Array, row_bits: int) -> tuple[Array, Array, Array]:
    """The rows, and each run's key and length. The keys overwrite the entries."""
    rows = np.empty(len(entries), np.int32)
    ends = np.empty(len(entries), np.int32)
    run, previous = -1, -1
    for i, entry in enumerate(entries):
        key = entry >> row_bits
        run += key != previous
        rows[i], entries[run], ends[run] = entry - (key << row_bits), key, i + 1
        previous = key
    counts = ends[: run + 1].astype(np.int64)
    counts[1:] -= ends[: max(run, 0)]
    return rows, entries[: run + 1], counts


@kernel
def repeat_slots(counts: Array) -> Array:
    slots = np.zeros(counts.sum(), np.int32)
    start = 0
    for count in counts[:-1]:
        start += count
        slots[start] = 1
    for i in range(1, len(slots)):
        slots[i] += slots[i - 1]
    return slots


@kernel
def _number_entries(cells: Array, order: Array) -> Array:
    entries = np.empty(len(order), np.int64)
    for place, row in enumerate(order):
        entries[place] = cells[row] << 31 | place
    return entries


@kernel
def _renumber(order: Array, entries: Array) -> Array:
    result = np.empty_like(order)
    for i, entry in enumerate(entries):
        result[i] = order[entry & (2**31 - 1)]
    return result


@kernel
def _count_runs(cells: Array, order: Array) -> tuple[Array, Array]:
    is_start = np.ones(len(order), np.bool_)
    for i in range(1, len(order)):
        a, b = order[i - 1], order[i]
        is_start[i] = (
            cells[0, a] != cells[0, b] or cells[1, a] != cells[1, b] or cells[2, a] != cells[2, b]
        )
    coords = np.empty((is_start.sum(), 3), np.int32)
    counts = np.zeros(len(coords), np.int64)
    run = -1
    for i, row in enumerate(order):
        run += is_start[i]
        counts[run] += 1
        for axis in range(3):
            coords[run, axis] = cells[axis, row]
    return coords, counts
