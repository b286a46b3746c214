"""The levels of the three sweeps."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from octvox.checks import as_count, as_length, as_numbers

type Axis = Literal["x", "y", "z"]
type Sweep = Literal["points", "angles", "noise"]

POINTS = 10_000, 1_000, 100, 10, 1
ANGLES = 30, 60, 90, 180
NOISE = 0.01, 0.05, 0.1, 0.5

_MOST_POINTS = 10_000_000  # A mesh is sampled to any count that is asked for.
_MOST_NOISE = 100


class Level(NamedTuple):
    sweep: Sweep
    value: float


def checked_levels(
    points: Iterable[int] = POINTS, angles: Iterable[float] = ANGLES, noise: Iterable[float] = NOISE
) -> list[Level]:
    """Each once, with counts falling and the others rising. Angles and noise gain a control, 0."""
    counts = {as_count(n, "each of points", 1, _MOST_POINTS) for n in _listed(points, "points")}
    degrees = set(map(_as_angle, _listed(angles, "angles")))
    shares = set(map(_as_share, _listed(noise, "noise")))
    if not (counts or degrees or shares):
        raise ValueError("there is nothing to measure: points, angles and noise are all empty")
    return [
        *(Level("points", count) for count in sorted(counts, reverse=True)),
        *(Level("angles", angle) for angle in _with_control(degrees)),
        *(Level("noise", share) for share in _with_control(shares)),
    ]


def _with_control(values: set[float]) -> list[float]:
    return sorted({0.0} | values) if values else []


def _listed(values: Any, name: str) -> list[Any]:
    if not isinstance(values, str | bytes) and np.iterable(values):
        return list(values)
    raise ValueError(f"{name} must be a list of numbers, not {values!r}")


def _as_angle(value: Any) -> float:
    angle = as_numbers(value, "each of angles")
    if angle.ndim or angle.dtype.kind == "b" or not -360 <= angle <= 360:
        raise ValueError(f"each of angles must be from -360 to 360 degrees, not {value!r}")
    return float(angle)


def _as_share(value: Any) -> float:
    if (share := as_length(value, "each of noise")) > _MOST_NOISE:
        raise ValueError(f"each of noise is a share of a radius, to {_MOST_NOISE}, not {value!r}")
    return share
