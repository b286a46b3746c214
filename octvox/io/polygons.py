"""Turning a mesh's polygons into triangles that cover them exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def triangulate(
    lengths: NDArray[np.int64], corners: NDArray[Any], points: NDArray[Any]
) -> NDArray[np.int32] | None:
    """Corners lie end to end, and count from 0. Triangles keep their polygon's place and sense."""
    if len(lengths) == 0:
        return None
    valid = (corners >= 0) & (corners < len(points))
    if not valid.all():
        raise no_such_vertex(corners[~valid][0], len(points))
    corners = corners.astype(np.int32)
    if (lengths == 3).all():
        return corners.reshape(-1, 3)
    fan_sizes, starts = np.maximum(lengths - 2, 0), np.cumsum(lengths) - lengths
    polygon_of = np.repeat(np.arange(len(lengths)), fan_sizes)
    first = starts[polygon_of]
    step = np.arange(len(first)) - (np.cumsum(fan_sizes) - fan_sizes)[polygon_of]
    fans = np.stack([corners[first], corners[first + step + 1], corners[first + step + 2]], axis=1)

    # A fan around the first corner is exact unless one of its triangles faces the other way.
    with np.errstate(all="ignore"):
        own = _normals(points, fans)
        normals = np.stack([np.bincount(polygon_of, part, len(lengths)) for part in own.T], axis=1)
        whole = normals.take(polygon_of, axis=0)
        is_folded = np.einsum("ij,ij->i", own + 1e-6 * whole, whole) < 0
        if not is_folded.any():
            return fans
        concave = np.unique(polygon_of[is_folded])
        ears = [_ears(points, corners[starts[p] :][: lengths[p]], normals[p]) for p in concave]
    is_kept = ~np.isin(polygon_of, concave)
    order = np.concatenate([polygon_of[is_kept], np.repeat(concave, list(map(len, ears)))])
    return np.concatenate([fans[is_kept], *ears])[order.argsort(kind="stable")]


def no_such_vertex(index: int, vertices: int) -> ValueError:
    return ValueError(f"a face refers to vertex {index}, but there are {vertices}")


def _normals(points: NDArray[Any], triangles: NDArray[np.int32]) -> NDArray[np.float64]:
    p, q, r = (points.take(rows, axis=0).astype(np.float64) for rows in triangles.T)
    return np.cross(q - p, r - p)


def _ears(points: NDArray[Any], ring: NDArray[np.int32], normal: NDArray[Any]) -> NDArray[np.int32]:
    import mapbox_earcut

    down = int(abs(normal).argmax())
    outline = np.array(points[ring][:, [down - 2, down - 1]], np.float64, order="C")
    found = mapbox_earcut.triangulate_float64(outline, np.array([len(ring)], np.uint32))
    # Its triangles run anticlockwise, whichever way the outline does.
    ears: NDArray[np.int32] = ring[found.reshape(-1, 3)[:, :: 1 if normal[down] > 0 else -1]]
    # An outline that crosses or doubles back on itself keeps its fan, and so all its corners.
    if abs(_normals(points, ears).sum(axis=0) - normal).max() < 1e-3 * abs(normal[down]):
        return ears
    return np.stack([np.full_like(ring[2:], ring[0]), ring[1:-1], ring[2:]], axis=1)
