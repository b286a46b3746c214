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

# Only numbers continue a line, so a name that ends in a backslash swallows no statement.
_CONTINUATION = re.compile(r"\\[^\S\n]*\n\s*(?=[-+.\d])")
_STATEMENT = r"\n[^\S\n]*{}(?![a-z_])"
_AFTER_VERTEX_INDEX = re.compile(r"/(?<=[0-9]/)[-/0-9]*")
_OTHER_NORMAL_INDEX = re.compile(r"(?<![-/0-9])([-0-9]+)/[-0-9]*/(?!\1\b)[-0-9]")
_VERTEX_WIDTHS = (3, 4, 6, 7)  # x y z, and then w, r g b, or r g b a.


def read_obj(path: str) -> PointCloud:
    content = text.without_comments("\n" + text.decode(Path(path).read_bytes()).lower())
    content = _CONTINUATION.sub(" ", content) if "\\" in content else content
    vertex_rows, normal_rows, face_rows = (
        re.findall(_STATEMENT.format(keyword) + "(.*)", content) for keyword in ("v", "vn", "f")
    )
    if not vertex_rows:
        raise ValueError("it has no vertices ('v' lines), or is not UTF-8 text")
    _check_last_line(content, vertex_rows)
    points, features = _vertices(vertex_rows, path)

    face_text = "\n".join(face_rows)
    if "/" in face_text:
        face_rows = _AFTER_VERTEX_INDEX.sub("", face_text).split("\n")
    lengths, indices = text.parse_integers(face_rows, "face")
    corners = indices - 1
    normals_match = len(normal_rows) == len(points) and not _OTHER_NORMAL_INDEX.search(face_text)
    if (is_relative := indices < 0).any():
        vertices_before, normals_before = _counts_before_faces(content)
        corners = np.where(is_relative, indices + np.repeat(vertices_before, lengths), corners)
        normals_match = normals_match and np.array_equal(vertices_before, normals_before)
    if (wrong := (corners < 0) | (corners >= len(points))).any():
        raise no_such_vertex(indices[wrong][0], len(points))

    normals = text.parse_table(normal_rows, "normal", 3) if normals_match else None
    return PointCloud(points, normals, features, triangulate(lengths, corners, points))


def _vertices(rows: list[str], path: str) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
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


def _counts_before_faces(content: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many vertices, and how many normals, precede each face."""
    keywords = np.array(re.findall(_STATEMENT.format("(vn|v|f)"), content))
    is_face = keywords == "f"
    return np.cumsum(keywords == "v")[is_face], np.cumsum(keywords == "vn")[is_face]


def _check_last_line(content: str, vertex_rows: list[str]) -> None:
    """The format has no counts, so a cut shows only in a last line that is left unfinished."""
    line = content[content.rfind("\n") + 1 :]
    match line.split():
        case ["f", *corners]:
            is_cut = len(corners) < 3 or corners[-1].count("/") < corners[0].count("/")
        case ["v", *values]:
            is_cut = len(values) < len(vertex_rows[-2:][0].split())
        case ["vn", *values]:
            is_cut = len(values) < 3
        case _:
            is_cut = False
    if is_cut:
        raise ValueError(f"it is cut short in its last line, {line.strip()[:80]!r}")
