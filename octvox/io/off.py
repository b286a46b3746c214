"""OFF, the text format of Geomview and ModelNet."""

import codecs
import re
from pathlib import Path

import numpy as np

from octvox.io import text
from octvox.io.cloud import PointCloud, colour_features, numbered_features
from octvox.io.polygons import triangulate
from octvox.io.rows import Rows

# The keyword is optional, and ModelNet glues the counts to it.
_HEADER = re.compile(
    rb"\s*(?:((?:ST|C|N){0,3})OFF\s*)?(\d{1,18})\s+(\d{1,18})(?:[ \t]+\d+)?[ \t]*(?:[\r\n]|\Z)",
    re.IGNORECASE,
)


def read_off(path: str) -> PointCloud:
    content = text.without_comments(Path(path).read_bytes().removeprefix(codecs.BOM_UTF8))
    header = _HEADER.match(content)
    if header is None:
        raise ValueError(
            "it must be UTF-8 text that starts with [ST][C][N]OFF and the numbers of vertices, "
            f"faces and edges, not {text.decode(content.lstrip()[:40])!r}"
        )
    prefixes = (header[1] or b"").decode().upper()
    vertices, faces = int(header[2]), int(header[3])
    rows = Rows.of(content, header.end())
    if len(rows) != vertices + faces:
        raise ValueError(
            f"its header promises {vertices + faces} rows ({vertices} vertices and {faces} faces), "
            f"but it holds {len(rows)}"
        )
    cloud = _vertices(rows[:vertices], prefixes)
    triangles = triangulate(*_polygons(rows[vertices:]), cloud.points)
    return PointCloud(cloud.points, cloud.normals, cloud.features, triangles)


def _vertices(rows: Rows, prefixes: str) -> PointCloud:
    """A row is a position, a normal (N), a colour (C) and texture coordinates (ST), in order."""
    start = 6 if "N" in prefixes else 3
    texture = ["s", "t"] if "ST" in prefixes else []
    width = max(start + len(texture), len(rows.line(0).split()) if rows else 0)
    table = text.parse_table(rows, "vertex", width)
    end = width - len(texture)
    if "C" in prefixes and end - start in (3, 4):
        features = colour_features(table[:, start:end])
    else:
        features = numbered_features(table, range(start, end))
    features |= {name: table[:, end + i].copy() for i, name in enumerate(texture)}
    normals = table[:, 3:6].copy() if "N" in prefixes else None
    return PointCloud(np.ascontiguousarray(table[:, :3]), normals, features)


def _polygons(rows: Rows) -> text.Lists:
    """A row is a number of corners, the corners, and perhaps a colour."""
    try:
        numbers = text.parse_integers(rows, "face")
    except ValueError:  # Colours may be fractions.
        numbers = text.parse_integers(Rows.of_lines(list(map(_without_colour, rows))), "face")
    starts = numbers.starts
    lengths = numbers.items[starts]
    if (wrong := (lengths < 0) | (lengths >= numbers.lengths)).any():
        index = int(wrong.argmax())
        cause = f"promises {lengths[index]} corners, but holds {numbers.lengths[index] - 1}"
        raise text.bad_row(rows, index, "face", cause)
    if len(rows) and np.ptp(lengths) == np.ptp(numbers.lengths) == 0:
        table = numbers.items.reshape(len(rows), -1)
        return text.Lists(lengths, table[:, 1 : 1 + lengths[0]].ravel())
    place = np.arange(len(numbers.items)) - np.repeat(starts, numbers.lengths)
    is_corner = (place > 0) & (place <= np.repeat(lengths, numbers.lengths))
    return text.Lists(lengths, numbers.items[is_corner])


def _without_colour(row: str) -> str:
    words = row.split()
    return " ".join(words[: 1 + int(words[0])]) if words[0].isdecimal() else row
