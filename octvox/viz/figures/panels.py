"""Points, voxels, normals and cells in 3D, side by side."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from octvox.viz.figures.sheet import FAINT, Sheet, key_height
from octvox.viz.scene import Scene

_CAPTION = 30
_GAP = 24
_COMPASS = 70


def panels_figure(scene: Scene, title: str | None) -> Figure:
    count = len(scene.layers)
    images, scales = scene.images({1: 800, 2: 640}.get(count, 500))
    height, width, _ = images[0].shape
    step, bottom = width + _GAP, _CAPTION + height
    keys = max(_COMPASS, *(key_height(scale, width - 2 * _COMPASS) for scale in scales))
    sheet = Sheet(count * step + _GAP, bottom + keys, title, scene.notes)
    for place, (layer, image) in enumerate(zip(scene.layers, images, strict=True)):
        axes = sheet.axes(_GAP + place * step, _CAPTION, width, height)
        axes.imshow(image, origin="upper", aspect="equal", interpolation="none")
        axes.set_axis_off()
        sheet.text(_GAP + place * step + width / 2, _CAPTION / 2, layer.caption, size=12)

    # Neighbours with one scale share a key.
    for scale, group in itertools.groupby(range(count), scales.__getitem__):
        middle = _GAP + float(np.mean(list(group))) * step + width / 2
        sheet.key(scale, middle, bottom, width - 2 * _COMPASS)
    _compass(sheet.axes(8, bottom, _COMPASS, _COMPASS), scene.camera.rotation)
    return sheet.figure


def _compass(axes: Axes, rotation: NDArray[np.float64]) -> None:
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))
    axes.set_axis_off()
    for name, (x, y, _) in zip("xyz", rotation.T, strict=True):
        if np.hypot(x, y) > 0.1:
            axes.plot([0, x], [0, y], color=FAINT, linewidth=1)
            tip = np.array([x, y]) * (1 + 0.35 / np.hypot(x, y))
            axes.text(tip[0], tip[1], name, color=FAINT, size=9, ha="center", va="center")
