"""How many cells hold each number of points."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import NDArray

from octvox.viz.figures.sheet import INK, Sheet
from octvox.viz.words import counted

_MOST_BARS = 64


def histogram_figure(counts: NDArray[Any], held: str, cell: str, title: str | None) -> Figure:
    counts, summary = counts[counts > 0], "Nothing is occupied."
    if len(counts):
        summary = (
            f"{counted(int(counts.sum()), held)} in {counted(len(counts), cell)}: mean "
            f"{counts.mean():,.1f}, median {np.median(counts):,.10g}, most {counts.max():,}."
        )
    sheet = Sheet(760, 440, title, [summary])
    axes = sheet.axes(90, 10, 640, 370)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if len(counts):
        edges, is_log = _edges(counts)
        walls = edges if is_log else edges - 0.5
        heights = np.bincount(np.searchsorted(edges, counts, "right") - 1, minlength=len(edges) - 1)
        axes.bar(walls[:-1], heights, np.diff(walls), align="edge", color="#3d7dd8", ec="white")
        if is_log:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_minor_locator(NullLocator())
    for ruler in (axes.xaxis, axes.yaxis):
        ruler.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(f"{held}s per {cell}", color=INK)
    axes.set_ylabel("leaves" if cell == "leaf" else "voxels", color=INK)
    axes.grid(axis="y", color="#e6e9ee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return sheet.figure


def _edges(counts: NDArray[Any]) -> tuple[NDArray[Any], bool]:
    """Whole numbers, so that no bar covers more values than its like. A long tail doubles them."""
    least, most = int(counts.min()), int(counts.max())
    width = (most - least) // _MOST_BARS + 1
    if width > 1 and most > 20 * np.median(counts):
        return 2.0 ** np.arange(least.bit_length() - 1, most.bit_length() + 1), True
    return np.arange(least, most + width + 1, width), False
