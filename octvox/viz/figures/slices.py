"""Slices on one sheet, or one after another in a GIF."""

import io
import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from PIL import Image

from octvox.viz.figures.sheet import FAINT, Sheet, key_height
from octvox.viz.slicing import Slices

_SHEET, _FRAME = 960, 400
_GAP, _LABEL, _ROOM_FOR_LABEL = 10, 22, 100
_MILLISECONDS_AN_AXIS = 4000


def slices_figure(slices: Slices, title: str | None) -> Figure:
    left, right, bottom, top = slices.extent
    tallness = slices.tallness
    columns = min(math.ceil(math.sqrt(len(slices) * tallness)), len(slices), 8)
    rows = -(-len(slices) // columns)
    width = min(_SHEET / columns, 360, 480 / tallness)
    across, down = max(width, _ROOM_FOR_LABEL) + _GAP, width * tallness + _LABEL + _GAP
    whole = max(columns * across + _GAP, 520)

    x, y = ("xyz"[axis] for axis in slices.across)
    ranges = f"{x} runs right from cell {left} to {right - 1}, {y} up from {bottom} to {top - 1}."
    sheet = Sheet(
        whole, rows * down + key_height(slices.scale, 500), title, [ranges, *slices.notes]
    )
    for index in range(len(slices)):
        row, column = divmod(index, columns)
        start = (whole - width) / 2 + (column - (columns - 1) / 2) * across
        axes = sheet.axes(start, row * down + _LABEL, width, width * tallness)
        _show(axes, slices, index)
        axes.set_axis_off()
        axes.set_title(slices.label(index), size=9, color=FAINT, y=1, pad=4)
    sheet.key(slices.scale, whole / 2, rows * down, 500)
    return sheet.figure


def slices_gif(sweeps: Sequence[Slices], title: str | None) -> bytes:
    # A GIF has one size, so every sweep gets the room that any needs.
    keys = max(key_height(slices.scale, _FRAME) for slices in sweeps)
    frames = [frame for slices in sweeps for frame in _frames(slices, title, keys)]
    times = [
        min(_MILLISECONDS_AN_AXIS // len(each), 400) for each in sweeps for _ in range(len(each))
    ]
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0, optimize=False
    )
    return file.getvalue()


def _frames(slices: Slices, title: str | None, keys: int) -> Iterator[Image.Image]:
    width, foot = _FRAME + 130, _FRAME + 84 + keys
    sheet = Sheet(width, foot + 36, title, [])
    sheet.text(width / 2, foot + 18, "\n".join(slices.notes), size=8, color=FAINT)
    axes = sheet.axes(80, 30, _FRAME, _FRAME)
    axes.set_frame_on(False)
    for ruler, axis in zip((axes.xaxis, axes.yaxis), slices.across, strict=True):
        ruler.set_label_text("xyz"[axis], color=FAINT)
        ruler.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    sheet.key(slices.scale, 80 + _FRAME / 2, _FRAME + 78, _FRAME)
    image, label = _show(axes, slices, 0), sheet.text(80 + _FRAME / 2, 14, "", size=12)

    # All that stays the same is drawn once.
    canvas = sheet.canvas
    canvas.draw()  # type: ignore[no-untyped-call]
    background = canvas.copy_from_bbox(sheet.figure.bbox)  # type: ignore[no-untyped-call]
    for index in range(len(slices)):
        canvas.restore_region(background)  # type: ignore[no-untyped-call]
        image.set_data(slices.image(index))
        label.set_text(slices.label(index))
        sheet.figure.draw_artist(image)
        sheet.figure.draw_artist(label)
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        yield Image.fromarray(pixels[..., :3]).quantize(method=Image.Quantize.MEDIANCUT)


def _show(axes: Axes, slices: Slices, index: int) -> AxesImage:
    left, right, bottom, top = (float(wall) - 0.5 for wall in slices.extent)
    pixels = slices.image(index)
    # Where there are more cells than pixels, the nearest alone would lose some.
    is_crowded = pixels.shape[1] > axes.bbox.width
    return axes.imshow(
        pixels,
        origin="lower",
        extent=(left, right, bottom, top),
        aspect=slices.tallness * (right - left) / (top - bottom),
        interpolation="hanning" if is_crowded else "nearest",
    )
