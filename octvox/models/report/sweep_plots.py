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
        levels = _by_value(record, sweep)
        values = list(levels)
        for order, (name, words) in enumerate(figures.items()):
            shares = np.array([level[name] for level in levels.values()], float)
            style = {"color": _COLORS[name], "zorder": 9 - order, "clip_on": False}
            # Lower dots are larger, so that equal figures all show.
            axes.plot(values, shares, "o-", markersize=3 + 2 * order, label=words, **style)
            axes.axhline(record["unchanged"][name], linestyle=":", linewidth=1, **style)
        _scale(axes, sweep, values)
        dress(axes, *titles[sweep])
    panels[0].set_ylim(0, 1)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    lines, names = panels[0].get_legend_handles_labels()
    look = {"frameon": False, "fontsize": 9, "labelcolor": INK}
    figure.legend(lines, names, loc="outside lower center", ncols=len(lines), **look)
    return png_of(figure)


def _by_value(record: Record, sweep: str) -> dict[float, Record]:
    """A sweep with no control at 0 has none because that would be the unchanged items."""
    levels = {level[SWEEPS[sweep]]: level for level in record[sweep]}
    if sweep != "points":
        levels.setdefault(0, record["unchanged"])
    return dict(sorted(levels.items()))


def _scale(axes: Axes, sweep: str, values: Sequence[float]) -> None:
    """Harder levels lie to the right. Noise is logarithmic too, but has room for its 0."""
    if sweep == "points":
        axes.set_xscale("log")
        axes.set_xlim(values[-1] * 1.5, values[0] / 1.5)
    elif sweep == "noise":
        least = min(filter(None, values), default=1)
        axes.set_xscale("symlog", linthresh=least, linscale=0.5)
        axes.set_xlim(-least / 5, max(values[-1], least) * 1.3)
    ticks = values[:: -(-len(values) // _MOST_TICKS)]
    axes.set_xticks(ticks, list(map(number, ticks)))
    axes.minorticks_off()
