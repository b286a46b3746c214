"""The body of a binary_compressed PCD file: one field after another, packed with LZF."""

import struct

import numpy as np

from octvox.io.cloud import Columns
from octvox.io.pcd.header import Header
from octvox.io.records import PADDING

_SIZES = struct.Struct("<II")
_EXPANSION = 88  # Three bytes stand for at most 264.


def read_compressed(data: memoryview, header: Header) -> Columns:
    body = _decompress(data, header)
    # PCL leaves the padding fields out, and other writers keep them.
    has_padding = len(body) == header.points * sum(f.layout.itemsize for f in header.fields)
    fields = [field for field in header.fields if has_padding or not field.is_padding]
    row_size = sum(field.layout.itemsize for field in fields)
    if len(body) != header.points * row_size:
        raise header.miscounted(len(body) // row_size)
    columns, offset = {}, 0
    for field in fields:
        if not field.is_padding:
            columns[field.name] = np.frombuffer(body, field.layout, header.points, offset)
        offset += header.points * field.layout.itemsize
    return columns


def _decompress(data: memoryview, header: Header) -> bytes:
    import lzf

    start = header.size + _SIZES.size
    if len(data) < start:
        return b""
    packed, size = _SIZES.unpack_from(data, header.size)
    if start + packed > len(data):
        raise _damaged(header, f"{len(data) - start} of its {packed} bytes are there")
    if bytes(data[start + packed :]).strip(PADDING):
        raise _damaged(header, "other data follows it")
    if size > packed * _EXPANSION:
        raise _damaged(header, f"{packed} bytes cannot unpack to {size}")
    row_size = sum(field.layout.itemsize for field in header.fields)
    if size > header.points * row_size:
        raise header.miscounted(size // row_size)
    try:
        source = bytes(data[start : start + packed])
        body: bytes | None = lzf.decompress(source, size) if size else b""
    except ValueError as error:
        raise _damaged(header, str(error)) from error
    if body is None or len(body) != size:
        raise _damaged(header, f"it does not unpack to {size} bytes")
    return body


def _damaged(header: Header, cause: str) -> ValueError:
    return ValueError(
        f"its header promises {header.points} points, but its compressed data is cut short or "
        f"damaged ({cause})"
    )
