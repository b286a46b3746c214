"""Accuracy against the number of points, the angle and the noise."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from octvox.models.report.curves import BLUE, ORANGE, dress
from octvox.models.report.sweeps import SWEEPS, Record, figures_of
from octvox.viz.figures.sheet import INK, png_of
from octvox.viz.words import number

_COLORS = {"accuracy": BLUE, "mean_class_accuracy": ORANGE, "mean_iou": "#3aa56f"}
_MOST_TICKS = 7


def sweeps_png(record: Record) -> bytes:
    titles = {
        "points": ("Thinning", "points, at most"),
        "angles": ("Rotation", f"degrees about {record['axis']}"),
        "noise": ("Gaussian noise", "deviation, as a share of the radius"),
    }
    shown, figures = [sweep for sweep in SWEEPS if record[sweep]], figures_of(record)
    figure = Figure((10, 3.3), 150, facecolor="white", layout="constrained")
    [panels] = figure.subplots(1, len(shown), sharey=True, squeeze=False)
    for axes, sweep in zip(panels, shown, strict=True):
        values = [level[SWEEPS[sweep]] for level in record[sweep]]
        for order, (name, words) in enumerate(figures.items()):
            shares = np.array([level[name] for level in record[sweep]], float)
            style = {"color": _COLORS[name], "zorder": 9 - order, "clip_on": False}
            axes.plot(values, shares, marker="o", markersize=4, label=words, **style)
            axes.axhline(record["unchanged"][name], linestyle=":", linewidth=1, **style)
        _scale(axes, sweep, values)
        dress(axes, *titles[sweep])
    panels[0].set_ylim(0, 1)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    lines, names = panels[0].get_legend_handles_labels()
    look = {"frameon": False, "fontsize": 9, "labelcolor": INK}
    figure.legend(lines, names, loc="outside lower center", ncols=len(lines), **look)
    return png_of(figure)


def _scale(axes: Axes, sweep: str, values: Sequence[float]) -> None:
    """Harder levels lie to the right. Noise is logarithmic too, but has room for its 0."""
    if sweep == "points":
        axes.set_xscale("log")
        axes.invert_xaxis()
    elif sweep == "noise":
        axes.set_xscale("symlog", linthresh=min(filter(None, values), default=1), linscale=0.5)
    ticks = values[:: -(-len(values) // _MOST_TICKS)]
    axes.set_xticks(ticks, list(map(number, ticks)))
    axes.minorticks_off()
