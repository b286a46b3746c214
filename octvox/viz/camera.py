"""Where the layers lie, and the direction that they are seen from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.viz.layers import Layer

AZIMUTH, ELEVATION = -60.0, 30.0


def axis_number(axis: Any, name: str = "axis") -> int:
    if axis not in ("x", "y", "z", 0, 1, 2):
        raise ValueError(f"{name} must be 'x', 'y' or 'z', not {axis!r}")
    return "xyz".index(axis) if isinstance(axis, str) else int(axis)


@dataclass(frozen=True)
class Camera:
    """A parallel projection, so that lengths compare anywhere in the picture.

    Attributes:
        rotation: Rows for the screen's right, its top, and the way to the viewer.
        center: That of the first layer, so that a tree's large leaves do not pull a cloud aside.
        radius: How far anything reaches from there along an axis.
    """

    rotation: NDArray[np.float64]
    center: NDArray[np.float64]
    radius: float

    @classmethod
    def facing(
        cls,
        layers: Sequence[Layer],
        up: int = 2,
        azimuth: float = AZIMUTH,
        elevation: float = ELEVATION,
    ) -> Camera:
        if not (math.isfinite(azimuth) and math.isfinite(elevation)):
            raise ValueError(f"azimuth and elevation must be finite, not {azimuth} and {elevation}")
        turn, tilt = math.radians(azimuth), math.radians(elevation)
        right = [-math.sin(turn), math.cos(turn), 0]
        toward = [math.cos(turn) * math.cos(tilt), math.sin(turn) * math.cos(tilt), math.sin(tilt)]
        rotation = np.roll([right, np.cross(toward, right), toward], up - 2, axis=1)

        filled = [layer.finest() for layer in layers if len(layer.centers)]
        if not filled:
            return cls(rotation, np.zeros(3), 1.0)
        first = filled[0]
        low, high = (first.centers - first.halves).min(0), (first.centers + first.halves).max(0)
        center = low / 2 + high / 2
        radius = max((np.abs(each.centers - center) + each.halves).max() for each in filled)
        return cls(rotation, center, float(radius) or 1.0)

    def near_zero(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """From -1 to 1, where float32 holds even survey coordinates."""
        return (places - self.center) / self.radius
