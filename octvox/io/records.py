"""Rows of one size at a known place in a file, which most binary formats come down to."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import Columns, PointCloud, blank_columns, cloud_from_columns
from octvox.io.pieces import Piece, split_rows

PADDING = b"\0\r\n "

# Each column takes a pass over its rows, so they are taken in blocks that stay in cache.
_BLOCK_BYTES = 1 << 19


def fields(records: NDArray[Any]) -> Columns:
    return {name: records[name] for name in records.dtype.names or ()}


@dataclass(frozen=True)
class Records:
    path: str
    offset: int
    layout: np.dtype[Any]
    count: int
    unpack: Callable[[NDArray[Any]], Columns] = fields

    @property
    def end(self) -> int:
        return self.offset + self.count * self.layout.itemsize

    def pieces(self, rows: int) -> list[Piece]:
        return split_rows(self.cloud, self.count, self.end - self.offset, rows)

    def read(self, start: int, stop: int) -> NDArray[Any]:
        data = np.empty((stop - start) * self.layout.itemsize, np.uint8)
        with open(self.path, "rb") as file:
            file.seek(self.offset + start * self.layout.itemsize)
            if file.readinto(data.data) < len(data):
                raise ValueError("it became shorter while it was being read")
        return np.frombuffer(data.data, self.layout)

    def cloud(self, start: int, stop: int) -> PointCloud:
        if _is_aligned(self.layout):
            return cloud_from_columns(self.unpack(self.read(start, stop)))
        blocks = (self.unpack(self.read(*span)) for span in block_spans(start, stop, self.layout))
        return cloud_from_blocks(blocks, stop - start)


def block_spans(start: int, stop: int, layout: np.dtype[Any]) -> Iterator[tuple[int, int]]:
    """At least one, so that a cloud with no rows still has its columns."""
    step = max(256, _BLOCK_BYTES // layout.itemsize)
    for first in range(start, max(stop, start + 1), step):
        yield first, min(first + step, stop)


def cloud_from_blocks(blocks: Iterable[Columns], rows: int) -> PointCloud:
    columns: Columns = {}
    done = 0
    for block in blocks:
        columns = columns or blank_columns(block, rows)
        stop = done + len(next(iter(block.values())))
        for name, values in block.items():
            columns[name][done:stop] = values
        done = stop
    return cloud_from_columns(columns)


def only_padding_after(path: str, offset: int) -> bool:
    with open(path, "rb") as file:
        file.seek(offset)
        return not any(block.strip(PADDING) for block in iter(partial(file.read, 1 << 16), b""))


def _is_aligned(layout: np.dtype[Any]) -> bool:
    """Whether the fields can be used where they lie."""
    return all(
        dtype.isnative and offset % dtype.alignment == layout.itemsize % dtype.alignment == 0
        for dtype, offset, *_ in (layout.fields or {}).values()
    )
