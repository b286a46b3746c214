"""The body of a binary PLY file."""

import os
from collections.abc import Container
from typing import Any

import numpy as np

from octvox.io.ply.header import ByteOrder, Element, Header, Table
from octvox.io.records import PADDING, Records, only_padding_after
from octvox.io.text import Lists


def fixed_vertices(path: str, header: Header) -> Records | None:
    """The vertices, if the file is binary and has no lists, so that every row's place is known."""
    elements = [element for element in header.elements if element.rows or element.name == "vertex"]
    has_lists = any(item.length_dtype is not None for each in elements for item in each.properties)
    if header.byte_order is None or has_lists:
        return None
    vertices = None
    offset, size = header.size, os.path.getsize(path)
    for element in elements:
        layout = np.dtype([(item.name, item.dtype) for item in element.properties])
        records = Records(path, offset, layout.newbyteorder(header.byte_order), element.rows)
        if records.end > size:
            raise element.cut_short((size - offset) // layout.itemsize)
        if element.name == "vertex":
            vertices = records
        offset = records.end
    if not only_padding_after(path, offset):
        raise _too_long(size - offset)
    return vertices


def read_binary(data: memoryview, header: Header, wanted: Container[str]) -> dict[str, Table]:
    assert header.byte_order is not None
    tables = {}
    offset = header.size
    for element in header.elements:
        reader = _ElementReader(data, offset, element, header.byte_order)
        table, offset = reader.read_uniform() or reader.read_ragged()
        if element.name in wanted:
            tables[element.name] = table
    if bytes(data[offset:]).strip(PADDING):
        raise _too_long(len(data) - offset)
    return tables


def _too_long(excess: int) -> ValueError:
    return ValueError(f"it holds {excess} bytes more than its header promises")


class _ElementReader:
    """Both ways of reading give the table, and the offset of the next element."""

    def __init__(
        self, data: memoryview, offset: int, element: Element, byte_order: ByteOrder
    ) -> None:
        self._data, self._start, self._element, self._order = data, offset, element, byte_order

    def read_uniform(self) -> tuple[Table, int] | None:
        """All rows at once, if every row's lists are as long as the first's."""
        element = self._element
        spans = self._spans(self._start, 0) if element.rows else None
        fields: list[Any] = []
        for i, (_, dtype, length_dtype) in enumerate(element.properties):
            if length_dtype is None:
                fields.append((f"values{i}", dtype))
            else:
                length = (spans[i].stop - spans[i].start) // dtype.itemsize if spans else 0
                fields += [(f"lengths{i}", length_dtype), (f"values{i}", dtype, (length,))]
        layout = np.dtype(fields).newbyteorder(self._order)
        held = min(element.rows, (len(self._data) - self._start) // layout.itemsize)
        rows = np.frombuffer(self._data, layout, held, self._start)

        table: Table = {}
        for i, (name, _, length_dtype) in enumerate(element.properties):
            table[name] = values = rows[f"values{i}"]
            if length_dtype is not None:
                lengths = rows[f"lengths{i}"].astype(np.int64)
                if held < element.rows or (lengths != values.shape[1]).any():
                    return None
                table[name] = Lists(lengths, values.ravel())
        if held < element.rows:
            raise element.cut_short(held)
        return table, self._start + rows.nbytes

    def read_ragged(self) -> tuple[Table, int]:
        properties = self._element.properties
        pieces: list[list[bytes]] = [[] for _ in properties]
        offset = self._start
        for row in range(self._element.rows):
            for piece, span in zip(pieces, self._spans(offset, row), strict=True):
                piece.append(bytes(self._data[span]))
            offset = span.stop

        table: Table = {}
        for (name, dtype, length_dtype), piece in zip(properties, pieces, strict=True):
            layout = dtype.newbyteorder(self._order)
            table[name] = values = np.frombuffer(b"".join(piece), layout)
            if length_dtype is not None:
                sizes = np.fromiter(map(len, piece), np.int64)
                table[name] = Lists(sizes // dtype.itemsize, values)
        return table, offset

    def _spans(self, offset: int, row: int) -> list[slice]:
        """Where the values of each property lie, in the row that starts at an offset."""
        spans = []
        for _, dtype, length_dtype in self._element.properties:
            length = 1
            if length_dtype is not None:
                prefix = self._data[offset : offset + length_dtype.itemsize]
                length = int.from_bytes(prefix, "little" if self._order == "<" else "big")
                offset += length_dtype.itemsize
            spans.append(slice(offset, offset + length * dtype.itemsize))
            offset = spans[-1].stop
        if offset > len(self._data):
            raise self._element.cut_short(row)
        return spans
