"""STL: binary where its float32 is enough, and otherwise text."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud
from octvox.io.writing.columns import write_lines, write_records

_FACET = "facet normal %s %s %s\nouter loop\n" + "vertex %s %s %s\n" * 3 + "endloop\nendfacet\n"
_TOLERANCE = 1e-3  # Of a typical edge.


def write_stl(file: BinaryIO, cloud: PointCloud, text: bool) -> None:
    corners = np.empty((0, 3, 3)) if cloud.faces is None else cloud.points[cloud.faces]
    if not np.isfinite(corners).all():
        raise ValueError("a face has a corner with NaN or infinity")
    edges = corners[:, 1:].astype(np.float64) - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    np.divide(normals, lengths, out=normals, where=lengths > 0)

    if text or (len(corners) and not _suits_float32(cloud.points, edges)):
        file.write(b"solid octvox\n")
        write_lines(file, _FACET, [*normals.T, *corners.reshape(-1, 9).T])
        file.write(b"endsolid octvox\n")
    else:
        file.write(b"octvox".ljust(80, b"\0") + len(corners).to_bytes(4, "little"))
        attributes = np.zeros(len(corners), np.uint16)
        write_records(file, [normals.astype(np.float32), corners.astype(np.float32), attributes])


def _suits_float32(points: NDArray[Any], edges: NDArray[np.float64]) -> bool:
    """Whether rounding would neither bend the faces nor merge two corners."""
    points = points[np.isfinite(points).all(axis=1)]
    with np.errstate(over="ignore"):
        rounded = points.astype(np.float32)
    error = np.abs(rounded - points).max()
    if error == 0:
        return True
    typical_edge = np.median(np.linalg.norm(edges, axis=2))
    return bool(error <= _TOLERANCE * typical_edge) and _distinct(rounded) == _distinct(points)


def _distinct(points: NDArray[Any]) -> int:
    ordered = points[np.lexsort(points.T)]
    return 1 + int((ordered[1:] != ordered[:-1]).any(axis=1).sum())
