"""PointNet++'s geometry, by octvox's sampling and searches. Nothing here has a gradient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.models.points.base import Points

_SOURCES = 3


class Level(NamedTuple):
    """Centres chosen from the finer level before, which for the first is the cloud.

    Attributes:
        centres: (B, M, 3).
        members: (B, M, K) the finer level's rows in each ball. Spare places repeat the first.
        sources, distances: A segmenter's (B, N, 3): the nearest centres to each finer point.
    """

    centres: Points
    members: NDArray[np.int32]
    sources: NDArray[np.int32] | None = None
    distances: NDArray[np.float32] | None = None


def group(
    points: Points,
    centres: Sequence[int],
    radii: Sequence[float],
    neighbours: Sequence[int],
    *,
    with_sources: bool,
) -> list[Level]:
    """The levels of (B, N, 3) points, finest first."""
    # The first few of a farthest-point sample are a sample of it, so one serves every level.
    rows = octvox.farthest_point_sample(points, centres[0])
    sample = points.reshape(-1, 3).take(rows + points.shape[1] * np.arange(len(points))[:, None], 0)
    levels, finer = [], points
    for count, radius, most in zip(centres, radii, neighbours, strict=True):
        chosen = np.ascontiguousarray(sample[:, :count])
        _, members = octvox.ball_query(finer, chosen, radius, most, order="index")
        level = Level(chosen, np.where(members < 0, members[..., :1], members))
        if with_sources:
            distances, sources = octvox.knn(chosen, finer, min(_SOURCES, count))
            level = level._replace(sources=sources, distances=distances)
        levels.append(level)
        finer = chosen
    return levels
