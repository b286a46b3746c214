"""Rows of one size at a known place in a file, which most binary formats come down to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.blocks import block_spans, cloud_from_blocks
from octvox.io.cloud import Columns, PointCloud, cloud_from_columns
from octvox.io.pieces import Piece, split_rows

PADDING = b"\0\r\n "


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
