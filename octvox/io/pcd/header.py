"""A PCD file's header."""

import re
from typing import Any, BinaryIO, NamedTuple

import numpy as np

_DATA = re.compile(rb"(?:\A|[\r\n])[ \t]*DATA[ \t]+\S+[ \t]*(?:\r\n|\n|\r|\Z)", re.IGNORECASE)
_KEYWORDS = {"version", "fields", "size", "type", "count", "width", "height", "viewpoint", "points"}
_ENCODINGS = ("ascii", "binary", "binary_compressed")
_TYPES = {"f4", "f8", *(kind + size for kind in "iu" for size in "1248")}
_LONGEST_HEADER = 1 << 20
_MOST_VALUES = 1 << 16  # In a row. PCL's longest descriptors have about 2,000.


class Field(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    length: int

    @property
    def layout(self) -> np.dtype[Any]:
        return self.dtype if self.length == 1 else np.dtype((self.dtype, self.length))

    @property
    def is_padding(self) -> bool:
        return self.name == "_" or self.length == 0

    @property
    def is_packed_colour(self) -> bool:
        return self.name.lower() in ("rgb", "rgba") and (self.dtype.itemsize, self.length) == (4, 1)


class Header(NamedTuple):
    fields: list[Field]
    points: int
    encoding: str
    size: int

    def miscounted(self, held: int) -> ValueError:
        return ValueError(f"its header promises {self.points} points, but it holds {held}")


def read_header(file: BinaryIO) -> Header:
    data = file.read(4096)
    # A line that ends where the reading stopped may go on.
    if not (end := _DATA.search(data)) or end.end() == len(data):
        data += file.read(_LONGEST_HEADER)
        end = _DATA.search(data)
    if end is None:
        raise ValueError("its header has no DATA line")

    lines: dict[str, list[str]] = {}
    for number, line in enumerate(data[: end.end()].splitlines(), 1):
        words = line.decode("utf-8-sig", "replace").partition("#")[0].split()
        if words:
            keyword = words[0].lower().replace("columns", "fields")  # Its name before version 0.5.
            if keyword not in {*_KEYWORDS, "data"} or keyword in lines:
                shown = " ".join(words)[:80]
                raise ValueError(f"header line {number} is not understood: {shown!r}")
            lines[keyword] = words[1:]
    encoding = " ".join(lines.get("data", [])).lower()
    if encoding not in _ENCODINGS:
        raise ValueError(f"its DATA must be one of {', '.join(_ENCODINGS)}, not {encoding[:80]!r}")
    return Header(_fields(lines), _points(lines), encoding, end.end())


def _fields(lines: dict[str, list[str]]) -> list[Field]:
    names = lines.get("fields")
    if not names:
        raise ValueError("its header has no FIELDS line")
    # Old versions leave these out.
    defaults = {"size": "4", "type": "F", "count": "1"}
    lists = {keyword: lines.get(keyword, [word] * len(names)) for keyword, word in defaults.items()}
    for keyword, words in lists.items():
        if len(words) != len(names):
            raise ValueError(f"it has {len(names)} FIELDS, but {len(words)} in {keyword.upper()}")
    fields = []
    for name, size, kind, count in zip(names, *lists.values(), strict=True):
        if (code := kind.lower() + size) not in _TYPES:
            raise ValueError(f"field {name!r} has the unknown TYPE and SIZE {kind} {size}")
        fields.append(Field(name, np.dtype(f"<{code}"), _whole("count", [count])))
    named = [field.name for field in fields if not field.is_padding]
    if not named:
        raise ValueError("its FIELDS are all padding")
    if len(set(named)) < len(named):
        raise ValueError(f"its header repeats a name among {', '.join(named)[:200]}")
    if (values := sum(field.length for field in fields)) > _MOST_VALUES:
        raise ValueError(f"its COUNT makes {values} values a point; the most is {_MOST_VALUES}")
    return fields


def _points(lines: dict[str, list[str]]) -> int:
    given = {k: _whole(k, lines[k]) for k in ("width", "height", "points") if k in lines}
    if "width" not in given:
        if "points" not in given:
            raise ValueError("its header has neither POINTS nor WIDTH")
        return given["points"]
    cells = given["width"] * given.get("height", 1)
    if given.get("points", cells) != cells:
        raise ValueError(
            f"its header promises {given['points']} points, but WIDTH times HEIGHT is {cells}"
        )
    return cells


def _whole(keyword: str, words: list[str]) -> int:
    if len(words) != 1 or not words[0].isdecimal():
        raise ValueError(f"{keyword.upper()} must be a whole number, not {' '.join(words)[:80]!r}")
    return int(words[0])
