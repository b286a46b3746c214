"""The panels of a picture in 3D, however it is then drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from octvox.viz.camera import AZIMUTH, ELEVATION, Camera
from octvox.viz.colors import Scale, painted
from octvox.viz.layers import Layer
from octvox.viz.raster import render

_UNDER_NORMALS = np.array([232, 234, 238], np.uint8)


@dataclass(frozen=True)
class Scene:
    layers: Sequence[Layer]
    color: str | None = None
    up: int = 2
    azimuth: float = AZIMUTH
    elevation: float = ELEVATION

    @cached_property
    def camera(self) -> Camera:
        return Camera.facing(self.layers, self.up, self.azimuth, self.elevation)

    @property
    def notes(self) -> list[str]:
        notes = [layer.note for layer in self.layers]
        notes += [layer.normals_note for layer in self.layers if layer.shows_normals]
        return list(dict.fromkeys(filter(None, notes)))

    def images(self, side: int) -> tuple[list[NDArray[np.uint8]], list[Scale | None]]:
        """Each panel's pixels and scale. Normals stand out best on a plain surface."""
        layers = [layer.finest() for layer in self.layers]
        colors, scales = [], list[Scale | None]()
        for layer, (scale, values) in zip(
            layers, painted(layers, self.color, self.up), strict=True
        ):
            is_plain = not len(values) or (layer.shows_normals and self.color is None)
            plain = np.broadcast_to(_UNDER_NORMALS, layer.centers.shape)
            colors.append(plain if is_plain else scale.colors(values))
            scales.append(None if is_plain else scale)
        return render(layers, colors, self.camera, side), scales
