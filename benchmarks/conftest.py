"""Times each contender, and closes the run with a table of throughput and ratios."""

import platform
import re
import statistics
from collections import defaultdict
from pathlib import Path

import pytest

import octvox
from benchmarks.timing import OURS, seconds

SECONDS_A_TURN = 0.2

# Written for this benchmark, and no package that anyone could install. It has its own ratio.
YARDSTICK = "Numba loop"

# job -> (input, its points) -> contender -> the seconds of each round
_rounds = defaultdict(lambda: defaultdict(dict))


@pytest.fixture
def measure(benchmark):
    def measure(job, name, points, contender, call):
        earlier = _rounds[job][name, points].get(contender, [])
        # A first call may import, compile or skip. A second shows how long a round takes.
        rounds = max(1, round(SECONDS_A_TURN / min(earlier or [seconds(call), seconds(call)])))
        benchmark.group = f"{job}: {name}"
        result = benchmark.pedantic(call, rounds=rounds, warmup_rounds=min(2, rounds - 1))
        if benchmark.stats is not None:
            _rounds[job][name, points][contender] = earlier + benchmark.stats.stats.data
        return result

    return measure


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    result = yield
    if _rounds:
        terminalreporter.section("million points a second")
        terminalreporter.line(_machine())
        for job, cases in _rounds.items():
            terminalreporter.line("\n" + "\n".join(_table(job, cases)))
    return result


def _machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    parts = [model[1] if model else platform.machine(), f"{octvox.get_num_threads()} threads"]
    if "native" in octvox.available_backends():
        from octvox.backends.native import simd_level

        parts.append(simd_level())
    return ", ".join(parts)


def _figure(value):
    return f"{value:,.1f}" if value >= 1 else f"{value:.2f}"


def _table(job, cases):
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
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
