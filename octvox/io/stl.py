"""STL, as binary or text. Triangles share no vertices."""

import itertools
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from octvox.io import text
from octvox.io.cloud import PointCloud
from octvox.io.rows import Rows

_COUNT_OFFSET, _HEADER_BYTES = 80, 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])

_NAME = re.compile("solid.*")
# No number has a "v" or an "l", so each value ends at the next keyword.
_LOOP = re.compile("vertex([^v]*)vertex([^v]*)vertex([^vl]*)end ?loop")


def read_stl(path: str) -> PointCloud:
    data = Path(path).read_bytes()
    points = _read_binary(data) if _is_binary(data) else _read_text(data)
    faces = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
    return PointCloud(points, faces=faces if len(faces) else None)


def _is_binary(data: bytes) -> bool:
    """A binary header may start with "solid" too, but text has no zero bytes."""
    return b"\0" in data[_COUNT_OFFSET:512] or len(data) == _binary_size(_promised(data))


def _promised(data: bytes) -> int:
    return int.from_bytes(data[_COUNT_OFFSET:_HEADER_BYTES], "little")


def _binary_size(triangles: int) -> int:
    return _HEADER_BYTES + triangles * _RECORD.itemsize


def _read_binary(data: bytes) -> NDArray[np.float32]:
    if len(data) < _HEADER_BYTES:
        raise ValueError(f"it is cut short, at {len(data)} of its header's {_HEADER_BYTES} bytes")
    promised, held = _promised(data), (len(data) - _HEADER_BYTES) // _RECORD.itemsize
    if held < promised or (held > promised and data[_binary_size(promised) :].strip(b"\0\r\n ")):
        raise ValueError(
            f"it is not UTF-8 text, and its binary header promises {promised} triangles, "
            f"but it holds {held}"
        )
    records = np.frombuffer(data, _RECORD, promised, _HEADER_BYTES)
    return records["corners"].astype(np.float32, order="C").reshape(-1, 3)


def _read_text(data: bytes) -> NDArray[np.float64]:
    rows = _usual_vertex_rows(data)
    return text.parse_table(_vertex_rows(data) if rows is None else rows, "vertex", 3)


def _usual_vertex_rows(data: bytes) -> Rows | None:
    """The vertices, if the file is one solid with seven lines to a facet, as nearly all are."""
    rows = Rows.of(data)
    if len(rows) % 7 != 2 or not rows[:1].after("solid") or not rows[-1:].after("endsolid"):
        return None
    inner = Rows(data, rows.starts[1:-1].reshape(-1, 7)[:, 2:5].ravel())
    vertices = inner.after("vertex")
    loops = len(rows[6::7].after("endloop"))
    is_usual = len(inner) == len(vertices) == 3 * loops == data.count(b"vertex")
    return vertices if is_usual else None


def _vertex_rows(data: bytes) -> Rows:
    content = _NAME.sub("solid", text.decode(data).lower()).strip()
    if not content.startswith("solid"):
        raise ValueError("it is not a whole binary STL, and does not start with the word 'solid'")
    if not content.rstrip("\0\x1a\n ").endswith(("endsolid", "end solid")):
        raise ValueError("it is cut short: it does not end with 'endsolid'")
    loops = _LOOP.findall(content)
    if content.count("vertex") != 3 * len(loops) or content.count("facet") > 2 * len(loops):
        raise _bad_facet(content)
    values = itertools.chain.from_iterable(loops)
    return Rows.of_lines([value.strip().replace("\n", " ") for value in values])


def _bad_facet(content: str) -> ValueError:
    facets = re.split("end ?facet", content)
    is_sound = [facet.count("vertex") == 3 and bool(_LOOP.search(facet)) for facet in facets]
    return ValueError(f"facet {np.argmin(is_sound) + 1} is not a loop of three vertices")
