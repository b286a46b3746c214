"""A figure laid out in pixels, with the title, notes and keys that every picture has."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from octvox.viz.colors import Scale
from octvox.viz.words import label, legible, number

INK, FAINT = "#23272f", "#6b7280"
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # So that `$` stays text.
_DPI = 100
_LINE = 20


class Picture(Figure):
    """Shows in Jupyter without pyplot."""

    def _repr_png_(self) -> bytes:
        return png_of(self)


def png_of(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi="figure")
    return file.getvalue()


class Sheet:
    """Places are in pixels from the top left of the body, which lies between title and notes."""

    def __init__(
        self, width: float, height: float, title: str | None, notes: Sequence[str]
    ) -> None:
        lines = [line for note in notes for line in textwrap.wrap(note, int(width / 7.5))]
        self._top = 46 if title else 10
        self._width, self._height = int(width), int(self._top + height + _LINE * len(lines) + 10)
        self.figure = Picture((self._width / _DPI, self._height / _DPI), _DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        self.canvas = FigureCanvasAgg(self.figure)
        if title:
            size = min(14, 80 * width / _DPI / len(legible(title)))
            self.text(width / 2, -20, legible(title), size=size, weight="bold")
        for row, line in enumerate(lines):
            self.text(width / 2, height + _LINE * (row + 0.5), line, size=9, color=FAINT)

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        x, y = self._fractions(left, top + height)
        axes = self.figure.add_axes((x, y, width / self._width, height / self._height))
        axes.tick_params(colors=FAINT, labelsize=9)
        for spine in axes.spines.values():
            spine.set_color("#c9ced6")
        return axes

    def text(self, x: float, y: float, words: str, **style: Any) -> Any:
        style = {"ha": "center", "va": "center", "color": INK, **PLAIN, **style}
        return self.figure.text(*self._fractions(x, y), words, **style)

    def key(self, scale: Scale | None, middle: float, top: float, room: float) -> None:
        """A legend or a colour bar. It takes up `key_height`."""
        if scale is None or not key_height(scale, room):
            return
        self.text(middle, top + 12, legible(scale.name), size=10)
        if scale.palette is None:
            names, colors = ["+x", "+y", "+z"], [(1, 0.5, 0.5), (0.5, 1, 0.5), (0.5, 0.5, 1)]
        elif scale.labels is not None:
            names, colors = [label(value) for value in scale.labels], list(scale.palette / 255)
        elif scale.low == scale.high:
            names, colors = [number(scale.low)], list(scale.colors(np.array([scale.low])) / 255)
        else:
            self._color_bar(scale, self.axes(middle - room * 0.3, top + 26, room * 0.6, 11))
            return
        self.figure.legend(
            [Patch(color=color) for color in colors],
            names,
            loc="upper center",
            bbox_to_anchor=self._fractions(middle, top + 16),
            ncols=_columns(names, room),
            frameon=False,
            fontsize=9,
            labelcolor=FAINT,
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1.2,
        )

    def _color_bar(self, scale: Scale, axes: Axes) -> None:
        assert scale.palette is not None
        norm = (LogNorm if scale.is_log else Normalize)(scale.low, scale.high)
        steps = 4 if max(-scale.low, scale.high) < 1e5 else 2  # Long numbers need room.
        bar = self.figure.colorbar(
            ScalarMappable(norm, ListedColormap(scale.palette / 255)),
            cax=axes,
            orientation="horizontal",
            extend="both" if scale.is_clipped else "neither",
            ticks=None if scale.is_log else MaxNLocator(steps, integer=True),
            format=FuncFormatter(lambda value, _: f"{value:,.12g}"),
        )
        axes.xaxis.set_minor_formatter(NullFormatter())
        bar.outline.set_visible(False)

    def _fractions(self, x: float, y: float) -> tuple[float, float]:
        return x / self._width, 1 - (self._top + y) / self._height


def key_height(scale: Scale | None, room: float) -> int:
    if scale is None or (scale.palette is None and scale.name != "normals"):
        return 0
    rows = 1 if scale.labels is None else -(-len(scale.labels) // _columns(scale.labels, room))
    return 44 + _LINE * rows


def _columns(labels: Iterable[Any], room: float) -> int:
    return max(int(room // (34 + 8 * max(len(label(each)) for each in labels))), 1)
