"""The learning curves."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from octvox.viz.figures.sheet import FAINT, INK, png_of

BLUE, ORANGE = "#3d7dd8", "#f28a30"
_SPLITS = {"training": ("", BLUE), "validation": ("validation_", ORANGE)}


def curves_png(history: Sequence[Mapping[str, Any]], best_epoch: int) -> bytes:
    figure = Figure((10, 3), 150, facecolor="white", layout="constrained")
    epochs = [epoch["epoch"] for epoch in history]
    marker = "." if len(epochs) <= 40 else None
    loss, accuracy, rate = panels = figure.subplots(1, 3, width_ratios=[3, 3, 2])
    for axes, name in (loss, "loss"), (accuracy, "accuracy"):
        for split, (prefix, color) in _SPLITS.items():
            values = [epoch[prefix + name] for epoch in history]
            if any(value is not None for value in values):
                axes.plot(epochs, values, color=color, marker=marker, label=split)
        axes.axvline(best_epoch, color=FAINT, linestyle=":", linewidth=1, label="kept")
    rate.plot(epochs, [epoch["rate"] for epoch in history], color=FAINT, marker=marker)

    for axes, title in zip(panels, ["Loss", "Accuracy", "Learning rate"], strict=True):
        dress(axes, title, "epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    loss.legend(frameon=False, fontsize=9, labelcolor=INK)
    return png_of(figure)


def dress(axes: Axes, title: str, across: str) -> None:
    """The look of every plot in a report."""
    axes.set_title(title, size=11, color=INK)
    axes.set_xlabel(across, size=9, color=FAINT)
    axes.tick_params(colors=FAINT, labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#c9ced6")
