"""Cutting partials at the same cells, into ranges that each take about the same memory."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from octvox.streaming.partial import Cell, Partial

RANGE_BYTES = 32 << 20

_MARKS_A_RANGE = 64
_BEFORE_ALL, _AFTER_ALL = (), (2**64,)


class Range(NamedTuple):
    low: Cell
    high: Cell  # The first cell beyond it.

    def meets(self, first: Cell, last: Cell) -> bool:
        return self.low <= last and first < self.high


def marks_of(partial: Partial, range_bytes: int) -> list[tuple[Cell, int]]:
    """Evenly spaced cells, each with the bytes from it to the next."""
    count = min(1 + _MARKS_A_RANGE * partial.nbytes // range_bytes, len(partial))
    rows = (mark * len(partial) // count for mark in range(count))
    return [(partial.cell(row), partial.nbytes // count) for row in rows]


def choose_ranges(marks: Iterable[tuple[Cell, int]], range_bytes: int) -> list[Range]:
    """In order, and covering every cell. Each holds a mark, unless there are none."""
    cuts: list[Cell] = [_BEFORE_ALL]
    filled = 0
    for cell, alike in itertools.groupby(sorted(marks), lambda mark: mark[0]):
        if filled >= range_bytes:
            cuts.append(cell)
            filled = 0
        filled += sum(size for _, size in alike)
    return list(itertools.starmap(Range, itertools.pairwise([*cuts, _AFTER_ALL])))


def by_range(partials: Sequence[Partial]) -> Iterator[list[Partial]]:
    """For each range, what the partials have in it. None of them may be empty."""
    marks = [mark for partial in partials for mark in marks_of(partial, RANGE_BYTES)]
    for cells in choose_ranges(marks, RANGE_BYTES):
        yield cut_out(partials, cells)


def cut_out(partials: Sequence[Partial], cells: Range) -> list[Partial]:
    cut = [partial.between(*cells) for partial in partials if cells.meets(*partial.ends)]
    return list(filter(len, cut))
