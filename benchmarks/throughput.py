"""The closing tables of the benchmarks beside the CPU peers: throughput and ratios."""

import statistics

from benchmarks import OURS
from benchmarks.layout import aligned

# Written for this benchmark, and no package that anyone could install. It has its own ratio.
YARDSTICK = "Numba loop"


def _figure(value):
    return f"{value:,.1f}" if value >= 1 else f"{value:#.2g}"


def table(job, cases):
    """`cases` maps (input, its points) to the seconds of each contender's rounds."""
    contenders = list(dict.fromkeys(name for rounds in cases.values() for name in rounds))
    rivals = {"best peer": [name for name in contenders if name not in [*OURS, YARDSTICK]]}
    rivals |= {"loop": [YARDSTICK]} if YARDSTICK in contenders else {}
    ratios = [("native", rival) for rival in rivals] + [(name, "best peer") for name in OURS[2:]]
    ratios = [(name, rival) for name, rival in ratios if name in contenders and rivals[rival]]

    rows = [[job, *contenders, *(f"{name} / {rival}" for name, rival in ratios)]]
    for (case, points), rounds in cases.items():
        medians = {name: statistics.median(times) for name, times in rounds.items()}
        row = [_figure(points / medians[c] / 1e6) if c in medians else "-" for c in contenders]
        for name, rival in ratios:
            times = [medians[peer] for peer in rivals[rival] if peer in medians]
            row.append(f"{min(times) / medians[name]:.1f}x" if times and name in medians else "-")
        rows.append([case, *row])
    return aligned(rows)
