"""A PLY file's header, and the tables that its elements become."""

import re
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.io.text import Lists

type ByteOrder = Literal["<", ">"]

_BYTE_ORDERS: dict[str, ByteOrder | None] = {
    "ascii": None,
    "binary_little_endian": "<",
    "binary_big_endian": ">",
}
_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
_SIZED_TYPES = {*_TYPES.values(), "int64", "uint64"}
_LONGEST_HEADER = 1 << 26
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|\Z)", re.IGNORECASE)


class Property(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    length_dtype: np.dtype[Any] | None  # Set for a list.


class Element(NamedTuple):
    name: str
    rows: int
    properties: list[Property]

    def cut_short(self, held: int) -> ValueError:
        return ValueError(f"its header promises {self.rows} {self.name} rows, but it holds {held}")


class Header(NamedTuple):
    byte_order: ByteOrder | None  # None for text.
    elements: list[Element]
    size: int


type Table = dict[str, NDArray[Any] | Lists]


def read_header(file: BinaryIO) -> Header:
    data = file.read(4096)
    if data[:64].decode("utf-8-sig", "replace").lower().split()[:1] != ["ply"]:
        raise ValueError("it does not start with the word 'ply'")
    # A line ending at the very end of what was read may be half of one.
    while not ((end := _END.search(data)) and end.end() < len(data)):
        if len(data) >= _LONGEST_HEADER or not (more := file.read(len(data))):
            break
        data += more
    return parse_header(data)


def parse_header(data: bytes) -> Header:
    end = _END.search(data)
    if end is None:
        raise ValueError("its header has no end_header line")

    encoding = None
    elements: list[Element] = []
    for number, line in enumerate(data[: end.start()].splitlines(), 1):
        words = line.decode("utf-8-sig", "replace").split()
        match [word.lower() for word in words]:
            case [] | ["ply"] | ["comment" | "obj_info", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, rows] if rows.isdecimal():
                elements.append(Element(name, int(rows), []))
            case ["property", "list", length, item, _] if elements and _dtype(length).kind != "f":
                elements[-1].properties.append(Property(words[4], _dtype(item), _dtype(length)))
            case ["property", item, _, *_] if elements and item != "list":
                elements[-1].properties.append(Property(" ".join(words[2:]), _dtype(item), None))
            case _:
                raise ValueError(
                    f"header line {number} is not understood: {' '.join(words)[:80]!r}"
                )
    if encoding is None:
        raise ValueError("its header has no format line")
    for names in [[e.name for e in elements], *([p.name for p in e.properties] for e in elements)]:
        if len(set(names)) < len(names):
            raise ValueError(f"its header repeats a name among {', '.join(names)[:200]}")
    elements = [element for element in elements if element.properties]
    return Header(_BYTE_ORDERS[encoding], elements, end.end())


def _dtype(name: str) -> np.dtype[Any]:
    if name not in _TYPES and name not in _SIZED_TYPES:
        raise ValueError(f"its header has the unknown type {name[:80]!r}")
    return np.dtype(_TYPES.get(name, name))
