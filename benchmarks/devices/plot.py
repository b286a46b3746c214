"""The figures as one picture, with a log-log panel for each job."""

import math

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image

from benchmarks.devices.curves import BEST_PEER, curve
from benchmarks.devices.tables import hardware

_COLUMNS = 3
# Markers and dashes tell the lines apart where colours do not.
_STYLES = {
    "numba": {"color": "#999999", "marker": "v"},
    "native": {"color": "#0072b2", "marker": "s"},
    "cuda": {"color": "#009e73", "marker": "o", "linewidth": 2.2, "zorder": 3},
    "cuda + copies": {"color": "#009e73", "marker": "o", "linestyle": "--", "fillstyle": "none"},
    BEST_PEER: {"color": "#d55e00", "marker": "^", "linestyle": ":"},
}


def plot(figures, path):
    jobs = figures["jobs"]
    rows = math.ceil(len(jobs) / _COLUMNS)
    figure = Figure((9, 0.7 + 2.3 * rows), dpi=110, layout="constrained")
    lines = {}
    for place, (title, job) in enumerate(jobs.items()):
        panel = figure.add_subplot(rows, _COLUMNS, place + 1)
        lines |= _draw(panel, title, job)
        if place % _COLUMNS == 0:
            panel.set_ylabel("milliseconds")
    names = [name for name in _STYLES if name in lines]
    handles = [lines[name] for name in names]
    figure.legend(handles, names, loc="outside upper center", ncols=len(_STYLES), frameon=False)
    figure.supxlabel(hardware(figures), fontsize=9)

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    # A palette keeps the file small.
    picture.convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def _draw(panel, title, job):
    panel.set(xscale="log", yscale="log", xlabel=job["unit"])
    panel.set_title(title, fontsize=10)
    lines, sizes = {}, set()
    for name, style in _STYLES.items():
        if times := curve(job, name):
            milliseconds = [time * 1e3 for time in times.values()]
            (lines[name],) = panel.plot(list(times), milliseconds, markersize=4, **style)
            sizes |= times.keys()
    if job["unit"] == "clouds":
        panel.set_xticks(sorted(sizes))
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter(FuncFormatter(_short))
        axis.set_minor_formatter(NullFormatter())
    panel.tick_params(labelsize=9)
    panel.tick_params(which="minor", length=0)
    panel.grid(color="#e6e6e6")
    return lines


def _short(value, _):
    for scale, suffix in ((10**6, "M"), (10**3, "k")):
        if value >= scale and value % scale == 0:
            return f"{value / scale:g}{suffix}"
    return f"{value:g}"
