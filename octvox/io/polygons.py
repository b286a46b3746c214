"""Turning a mesh's polygons into triangles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def fan_triangles(
    lengths: NDArray[np.int64], corners: NDArray[Any], vertices: int
) -> NDArray[np.int32] | None:
    """Each polygon as a fan around its first corner. Corners lie end to end, and count from 0."""
    if len(lengths) == 0:
        return None
    valid = (corners >= 0) & (corners < vertices)
    if not valid.all():
        raise no_such_vertex(corners[~valid][0], vertices)
    corners = corners.astype(np.int32)
    if (lengths == 3).all():
        return corners.reshape(-1, 3)
    fan_sizes = np.maximum(lengths - 2, 0)
    first = np.repeat(np.cumsum(lengths) - lengths, fan_sizes)
    step = np.arange(len(first)) - np.repeat(np.cumsum(fan_sizes) - fan_sizes, fan_sizes)
    return np.stack([corners[first], corners[first + step + 1], corners[first + step + 2]], axis=1)


def no_such_vertex(index: int, vertices: int) -> ValueError:
    return ValueError(f"a face refers to vertex {index}, but there are {vertices}")
