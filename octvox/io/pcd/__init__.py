"""PCD, the Point Cloud Library's format: text, binary, or binary and compressed."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import Columns, PointCloud, cloud_from_columns
from octvox.io.pcd.compressed import read_compressed
from octvox.io.pcd.header import Field, Header, read_header
from octvox.io.pcd.text import read_text
from octvox.io.pieces import Piece
from octvox.io.records import Records, fields, only_padding_after, read_bytes


def pcd_pieces(path: str, rows: int) -> list[Piece]:
    with open(path, "rb") as file:
        header = read_header(file)
    if header.encoding == "binary":
        return _records(path, header).pieces(rows)
    read_body = read_text if header.encoding == "ascii" else read_compressed
    return [Piece(partial(_read_whole, path, header, read_body), os.path.getsize(path))]


def _records(path: str, header: Header) -> Records:
    names, formats, offsets, size = [], [], [], 0
    for field in header.fields:
        if not field.is_padding:
            names.append(field.name)
            formats.append(field.layout)
            offsets.append(size)
        size += field.layout.itemsize
    layout = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    records = Records(path, header.size, layout, header.points, partial(_unpack, header.fields))
    held = (os.path.getsize(path) - header.size) // size
    is_padded = held >= header.points and only_padding_after(path, records.end)  # As PCL does.
    if not is_padded and held != header.points:
        raise header.miscounted(held)
    if not is_padded:
        raise ValueError(f"it holds stray bytes after the {held} points that its header promises")
    return records


def _read_whole(
    path: str, header: Header, read_body: Callable[[memoryview, Header], Columns]
) -> PointCloud:
    columns = read_body(read_bytes(path, 0, os.path.getsize(path)), header)
    return cloud_from_columns(_with_colour_unpacked(header.fields, columns))


def _unpack(declared: list[Field], records: NDArray[Any]) -> Columns:
    return _with_colour_unpacked(declared, fields(records))


def _with_colour_unpacked(declared: list[Field], columns: Columns) -> Columns:
    """Whatever its declared type, a packed colour is the bytes blue, green, red and alpha."""
    packed = next((field.name for field in declared if field.is_packed_colour), None)
    if packed is None:
        return columns
    blue, green, red, alpha = np.ascontiguousarray(columns[packed])[:, None].view(np.uint8).T
    colour = {"rgb": np.stack([red, green, blue], axis=1)}
    if packed.lower() == "rgba":
        colour["alpha"] = alpha
    # Another field of one of these names is kept under a longer one.
    rest = {f"{n}_field" if n in colour else n: v for n, v in columns.items() if n != packed}
    return colour | rest
