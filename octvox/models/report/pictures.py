"""Small pictures of items, as addresses for an <img>."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.image import imsave
from numpy.typing import NDArray

from octvox.datasets import Drawing, Item
from octvox.io import PointCloud
from octvox.viz.camera import Camera
from octvox.viz.colors import Scale, scale_for
from octvox.viz.layers import Layer
from octvox.viz.raster import render
from octvox.viz.scene import Scene
from octvox.viz.subject import Subject
from octvox.voxels import VoxelGrid

_SIDE, _PEN = 220, 2.5
_MOST_POINTS = 80_000
_SPARSE = 10_000
# Chairs and 3D MNIST's digits face +x.
_AZIMUTH, _ELEVATION = -35.0, 25.0


def as_address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def item_picture(item: Item) -> str:
    """A cloud, a mesh or a dense grid, coloured by height, or a drawing in black on white."""
    if isinstance(item, Drawing) or (isinstance(item, np.ndarray) and _is_image(item)):
        return _drawing_picture(item)
    if isinstance(item, PointCloud):
        layer = _points_layer(PointCloud(item.points, faces=item.faces))
    else:
        layer = Subject(VoxelGrid.from_dense(item)).layer("voxels")
    [image], _ = Scene([layer], "height", azimuth=_AZIMUTH, elevation=_ELEVATION).images(_SIDE)
    return _address_of(image)


def part_pictures(cloud: PointCloud, labellings: Sequence[NDArray[Any]], classes: int) -> list[str]:
    """The points under each labelling, in the colours of `part_colors`."""
    rows = np.arange(len(cloud))
    layer = _points_layer(PointCloud(cloud.points, features={"row": rows}))
    drawn = [np.where(labels < 0, np.nan, labels)[layer.channels["row"]] for labels in labellings]
    camera = Camera.facing([layer], azimuth=_AZIMUTH, elevation=_ELEVATION)
    colors = list(map(_scale(classes).colors, drawn))
    return list(map(_address_of, render([layer] * len(drawn), colors, camera, _SIDE)))


def part_colors(classes: int) -> list[str]:
    return [f"#{color.tobytes().hex()}" for color in _scale(classes).colors(np.arange(classes))]


def _is_image(array: NDArray[Any]) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4 < array.shape[0])


def _drawing_picture(item: Item) -> str:
    """An image is shown as it was traced, which is what the model saw."""
    from octvox.models.sketch import as_drawing
    from octvox.models.sketch.pen import drawn

    drawing = as_drawing(item)
    ink = drawn(drawing.points, drawing.starts, _SIDE, _PEN)
    return _address_of(np.dstack([255 - ink] * 3))


def _scale(classes: int) -> Scale:
    return scale_for("label", [np.arange(classes)])


def _points_layer(cloud: PointCloud) -> Layer:
    """A sparse cloud's points are drawn as small cubes, since dots would hardly show."""
    layer = Subject(cloud).layer("points", _MOST_POINTS)
    if not 0 < len(layer.centers) < _SPARSE:
        return layer
    extent = np.ptp(layer.centers, axis=0).max()
    return replace(layer, side=np.full(3, extent * min(0.6 / len(layer.centers) ** 0.5, 0.03)))


def _address_of(image: NDArray[np.uint8]) -> str:
    file = io.BytesIO()
    imsave(file, image, format="png")
    return as_address(file.getvalue())
