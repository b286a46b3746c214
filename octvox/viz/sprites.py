"""The pixels of one ball or box. In a parallel projection, all of a size look the same."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# In the screen's frame: from above, a little to the left, and in front.
LIGHT = np.array([-0.35, 0.65, 0.675])
_OVERLAP = 0.6  # Pixels, so that no crack opens between boxes whose places were rounded.


class Sprite(NamedTuple):
    """For each pixel: its offset from the middle, how much nearer it is, and its brightness."""

    right: NDArray[Any]
    up: NDArray[Any]
    nearness: NDArray[Any]
    brightness: NDArray[Any]


def lit(facing: NDArray[Any]) -> NDArray[Any]:
    """The brightness of a surface, from the cosine of its angle to the light."""
    return np.asarray(0.6 + 0.5 * facing.clip(0, 0.8))


def ball(radius: float) -> Sprite:
    right, up = _offsets(radius, radius)
    squared = radius**2 - right**2 - up**2
    inside = squared >= 0
    nearness = np.sqrt(squared[inside])
    brightness = 0.7 + 0.3 * nearness / radius if radius > 4 else np.ones(len(nearness))
    return Sprite(right[inside], up[inside], nearness, brightness)


def box(half: NDArray[np.float64], rotation: NDArray[np.float64]) -> Sprite:
    """Casts a ray through each pixel. `half` is half the sides, in pixels."""
    half = np.maximum(half, 1.0) + _OVERLAP
    right, up = _offsets(*np.abs(rotation[:2]) @ half)
    # From here a row is an axis, and a column a ray.
    toward = np.where(np.abs(rotation[2]) < 1e-9, 1e-9, rotation[2])[:, None]
    middles = -(rotation[:2].T / toward) @ [right, up]
    reach = half[:, None] / np.abs(toward)
    fronts = middles + reach
    nearness = fronts.min(axis=0)
    inside = nearness >= (middles - reach).max(axis=0)

    # A hit is no way from its own face, so the next nearest wall tells how far off an edge is.
    x, y, z = half[:, None] - np.abs((nearness - middles) * toward)
    to_edge = np.maximum(np.minimum(x, y), np.minimum(np.maximum(x, y), z))
    ink = (2.2 - to_edge).clip(0, 1) * np.clip((half.max() - 2.5) / 20, 0, 0.3)
    shades = lit(np.sign(toward[:, 0]) * (LIGHT @ rotation))
    brightness = np.select(list(fronts == nearness), list(shades)) * (1 - ink)
    return Sprite(right[inside], up[inside], nearness[inside], brightness[inside])


def outline(half: NDArray[np.float64], rotation: NDArray[np.float64]) -> Sprite:
    """The twelve edges of a box."""
    along = np.linspace(-1, 1, int(3 * half.max()) + 2)
    edges = np.stack(np.meshgrid(along, [-1, 1], [-1, 1]), axis=-1).reshape(-1, 3)
    spots = np.concatenate([np.roll(edges, axis, axis=1) for axis in range(3)]) * half
    right, up, nearness = np.tile(spots @ rotation.T, (2, 1)).T
    thickness = np.repeat([0, 1], len(spots))
    right, up = (np.floor(each).astype(int) + thickness for each in (right, up))
    return Sprite(right, up, nearness, np.full(len(nearness), 0.8))


def _offsets(across: float, high: float) -> tuple[NDArray[Any], NDArray[Any]]:
    right, up = np.mgrid[-int(across) : int(across) + 1, -int(high) : int(high) + 1]
    return right.ravel(), up.ravel()
