"""Wavefront OBJ: its vertices, their normals and its faces."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io import text
from octvox.io.cloud import PointCloud, colour_features
from octvox.io.polygons import no_such_vertex, triangulate
from octvox.io.rows import Rows

# Only numbers continue a line, so a name that ends in a backslash swallows no statement.
_CONTINUATION = re.compile(rb"\\[ \t]*[\r\n]\s*(?=[-+.\d])")
_AFTER_VERTEX_INDEX = re.compile(r"/(?<=[0-9]/)[-/0-9]*")
_OTHER_NORMAL_INDEX = re.compile(r"(?<![-/0-9])([-0-9]+)/[-0-9]*/(?!\1\b)[-0-9]")
_VERTEX_WIDTHS = (3, 4, 6, 7)  # x y z, and then w, r g b, or r g b a.


def read_obj(path: str) -> PointCloud:
    data = text.without_comments(Path(path).read_bytes())
    data = _CONTINUATION.sub(b" ", data) if b"\\" in data else data
    rows = Rows.of(data)
    vertex_rows, normal_rows, face_rows = rows.after("v"), rows.after("vn"), rows.after("f")
    if not vertex_rows:
        raise ValueError("it has no vertices ('v' lines), or is not UTF-8 text")
    if not data.rstrip(b" \t").endswith((b"\n", b"\r")):
        _check_last_line(rows.line(-1), vertex_rows)
    points, features = _vertices(vertex_rows, path)

    has_slashes = bool(face_rows) and data.find(b"/", face_rows.starts[0]) >= 0
    face_text = "\n".join(face_rows) if has_slashes else ""
    bare_faces = _without_other_indices(face_text) if has_slashes else face_rows
    lengths, indices = text.parse_integers(bare_faces, "face")
    corners = indices - 1
    normals_match = len(normal_rows) == len(points) and not _OTHER_NORMAL_INDEX.search(face_text)
    if (is_relative := indices < 0).any():
        vertices_before, normals_before = (
            np.searchsorted(kind.starts, face_rows.starts) for kind in (vertex_rows, normal_rows)
        )
        corners = np.where(is_relative, indices + np.repeat(vertices_before, lengths), corners)
        normals_match = normals_match and np.array_equal(vertices_before, normals_before)
    if (wrong := (corners < 0) | (corners >= len(points))).any():
        raise no_such_vertex(indices[wrong][0], len(points))

    normals = text.parse_table(normal_rows, "normal", 3) if normals_match else None
    return PointCloud(points, normals, features, triangulate(lengths, corners, points))


def _without_other_indices(face_text: str) -> Rows:
    return Rows.of_lines(_AFTER_VERTEX_INDEX.sub("", face_text).split("\n"))


def _vertices(rows: Rows, path: str) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    numbers = text.parse_floats(rows, "vertex")
    widths = numbers.lengths
    if (wrong := ~np.isin(widths, _VERTEX_WIDTHS)).any():
        index = int(wrong.argmax())
        raise text.bad_row(rows, index, "vertex", f"has {widths[index]} values, not 3, 4, 6 or 7")
    if (widths != widths[0]).any():
        warnings.warn(f"{path}: left out what only some vertices have after x, y, z", stacklevel=4)
        return numbers.items[numbers.starts[:, None] + np.arange(3)], {}
    table = numbers.items.reshape(len(rows), -1)
    points = np.ascontiguousarray(table[:, :3])
    if widths[0] == 4:
        return points, {"w": table[:, 3].copy()}
    return points, colour_features(table[:, 3:]) if widths[0] > 4 else {}


def _check_last_line(line: str, vertex_rows: Rows) -> None:
    """The format has no counts, so a cut shows only in a last line that is left unfinished."""
    match line.lower().split():
        case ["f", *corners]:
            is_cut = len(corners) < 3 or corners[-1].count("/") < corners[0].count("/")
        case ["v", *values]:
            is_cut = len(values) < len(vertex_rows[-2:].line(0).split())
        case ["vn", *values]:
            is_cut = len(values) < 3
        case _:
            is_cut = False
    if is_cut:
        raise ValueError(f"it is cut short in its last line, {line.strip()[:80]!r}")
