"""Other ways in which the same thing might have been drawn."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.sketches.drawing import EXTENT, Drawing

# The turn in radians, and -1 to mirror.
_VIEWS = list(itertools.product([0, 0.12, -0.12], [1, -1]))
# Standard deviations: of a turn in radians, a stretch's logarithm, and the rest in drawing sides.
_TURN, _STRETCH, _SHEAR, _BEND, _SLIP = 0.15, 0.15, 0.1, 0.04, 0.012
_LOST_STROKES = 0.1


def in_view(drawing: Drawing, view: int, mirror: bool) -> NDArray[Any]:
    """(P, 2). View 0 is the drawing as it is, and the others are mirrored or a little turned."""
    views = _VIEWS if mirror else _VIEWS[::2]
    turn, hand = views[view % len(views)]
    return np.asarray(drawing.points @ _turning(turn) * [hand, 1])


def distorted(
    drawing: Drawing, rng: np.random.Generator, jitter: float, mirror: bool
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Points and strokes' starts: bent, stretched and turned, with some strokes moved or lost."""
    points, stroke_of = drawing.points / EXTENT, np.cumsum(drawing.rows[:, 2], dtype=int) - 1
    strokes = stroke_of[-1] + 1

    waves = np.sin(points @ rng.normal(0, 3, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    points += waves @ rng.normal(0, jitter * _BEND, (3, 2))
    points += rng.normal(0, jitter * _SLIP, (strokes, 2))[stroke_of]
    turn, stretch, shear = rng.normal(0, jitter, 3) * [_TURN, _STRETCH, _SHEAR]
    hand = -1 if mirror and rng.random() < 0.5 else 1
    points = points @ [[hand * np.exp(stretch), 0], [shear, 1]] @ _turning(turn)

    kept = rng.random(strokes) >= jitter * _LOST_STROKES
    kept[np.bincount(stroke_of).argmax()] = True  # The longest is most often the outline.
    return points[kept[stroke_of]], np.flatnonzero(drawing.rows[kept[stroke_of], 2])


def _turning(angle: float) -> NDArray[np.float64]:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin], [-sin, cos]])
