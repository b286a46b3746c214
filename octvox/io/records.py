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
        ends = (self.offset + row * self.layout.itemsize for row in (start, stop))
        return np.frombuffer(read_bytes(self.path, *ends), self.layout)

    def cloud(self, start: int, stop: int) -> PointCloud:
        aligned, spans = _aligned(self.layout), block_spans(start, stop, self.layout)
        if aligned is None:
            return cloud_from_blocks((self.unpack(self.read(*s)) for s in spans), stop - start)
        if aligned.itemsize == self.layout.itemsize:
            return cloud_from_columns(self.unpack(self.read(start, stop)))
        records = np.empty(stop - start, aligned)
        rows = np.ndarray(len(records), f"V{self.layout.itemsize}", records, 0, records.strides)
        for first, end in spans:
            rows[first - start : end - start] = self.read(first, end).view(rows.dtype)
        return cloud_from_columns(self.unpack(records))


def read_bytes(path: str, start: int, stop: int) -> memoryview:
    """Into NumPy's memory, whose large pages fill several times faster than those of `bytes`."""
    data = np.empty(stop - start, np.uint8).data
    with open(path, "rb") as file:
        file.seek(start)
        if file.readinto(data) < len(data):
            raise ValueError("it became shorter while it was being read")
    return data


def only_padding_after(path: str, offset: int) -> bool:
    with open(path, "rb") as file:
        file.seek(offset)
        return not any(block.strip(PADDING) for block in iter(partial(file.read, 1 << 16), b""))


def _aligned(layout: np.dtype[Any]) -> np.dtype[Any] | None:
    """The layout with any padding after a row that lets the fields be used where they lie."""
    assert layout.fields
    names = layout.names or ()
    types, offsets = zip(*(layout.fields[name][:2] for name in names), strict=True)
    if not all(t.isnative and at % t.alignment == 0 for t, at in zip(types, offsets, strict=True)):
        return None
    size = layout.itemsize + -layout.itemsize % max(t.alignment for t in types)
    return np.dtype({"names": names, "formats": types, "offsets": offsets, "itemsize": size})
