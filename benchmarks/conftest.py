"""Gives the benchmarks somewhere to put their times, and has them reported when the run ends."""

from collections import defaultdict
from pathlib import Path

import pytest

from benchmarks import machine, throughput
from benchmarks.devices.record import Record
from benchmarks.devices.report import report
from benchmarks.timing import seconds
from tests.support import ROOT

SECONDS_A_TURN = 0.2

# job -> (input, its points) -> contender -> the seconds of each round
_rounds = defaultdict(lambda: defaultdict(dict))
_RECORD = pytest.StashKey[Record]()


def pytest_addoption(parser):
    parser.addoption(
        "--figures",
        type=Path,
        default=ROOT / "build/benchmarks",
        metavar="FOLDER",
        help="where test_devices.py writes its JSON and its plot (default: build/benchmarks)",
    )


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


@pytest.fixture(scope="session")
def record(pytestconfig):
    pytestconfig.stash[_RECORD] = Record(pytestconfig.getoption("figures"))
    return pytestconfig.stash[_RECORD]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    result = yield
    if _rounds:
        terminalreporter.section("million points a second")
        terminalreporter.line(machine.cpu())
        for job, cases in _rounds.items():
            terminalreporter.line("\n" + throughput.table(job, cases))
    if (record := config.stash.get(_RECORD, None)) and record.figures["jobs"]:
        terminalreporter.section("CPU against GPU, in milliseconds")
        terminalreporter.line(report(record.path))
    return result
