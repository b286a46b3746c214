"""The body of an ascii PCD file, which is laid out as one element of a text PLY."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import Columns
from octvox.io.pcd.header import Field, Header
from octvox.io.ply import header as ply
from octvox.io.ply import text as ply_text


def read_text(data: memoryview, header: Header) -> Columns:
    values = _read_values(data, header)
    columns, place = {}, 0
    for field in header.fields:
        own = values[place : place + field.length]
        if field.is_packed_colour:
            as_float = field.dtype.kind == "f" and _has_float_spelling(data, header.size, place)
            columns[field.name] = _packed_colour(own[0], as_float)
        elif not field.is_padding:
            columns[field.name] = own[0] if field.length == 1 else np.stack(own, axis=1)
        place += field.length
    return columns


def _read_values(data: memoryview, header: Header) -> list[Any]:
    """An array for each of a row's values."""
    properties = [
        ply.Property(name, _parsed_dtype(field), None)
        for number, field in enumerate(header.fields)
        for name in _value_names(field, number)
    ]
    element = ply.Element("point", header.points, properties)
    table = ply_text.read_text(data, ply.Header(None, [element], header.size), ["point"])["point"]
    return [table[item.name] for item in properties]


def _value_names(field: Field, number: int) -> list[str]:
    name = f"padding {number}" if field.is_padding else field.name
    return [name] if field.length == 1 else [f"{name} {i}" for i in range(field.length)]


def _parsed_dtype(field: Field) -> np.dtype[Any]:
    """float64 holds a packed colour whichever way it is written."""
    return np.dtype(np.float64) if field.is_packed_colour or field.is_padding else field.dtype


def _has_float_spelling(data: memoryview, start: int, place: int) -> bool:
    """Whether the first value in a column that is not 0 or NaN is more than digits.

    4.2108e+06 stands for the bits of that float, as in PCL, and 4210800 for that integer.
    """
    row = re.compile(rb"[\r\n][ \t]*(?:\S+[ \t]+){%d}([-+0.,]*[1-9]\S*)" % place)
    found = row.search(data, start - 1)
    return found is not None and not bytes(found[1]).isdigit()


def _packed_colour(numbers: NDArray[np.float64], as_float: bool) -> NDArray[Any]:
    # Where a colour's bits made a NaN, the writer has lost them.
    numbers = np.where(np.isnan(numbers), 0, numbers)
    is_whole = (numbers == np.rint(numbers)) & (numbers >= -(2**31)) & (numbers < 2**32)
    if not as_float and is_whole.all():
        return numbers.astype(np.int64).astype("<u4")
    with np.errstate(over="ignore"):
        return numbers.astype("<f4")
