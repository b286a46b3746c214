"""The size at which the GPU overtakes, and how the benchmark reports it."""

import math

import pytest

from benchmarks.devices.curves import crossover
from benchmarks.devices.tables import tables

CPU = {10: 1.0, 1_000: 100.0, 100_000: 10_000.0}


@pytest.mark.parametrize(
    ("gpu", "expected"),
    [
        pytest.param({10: 5.0, 1_000: 5.0, 100_000: 5.0}, 50, id="on log axes"),
        pytest.param({10: 0.5, 1_000: 200.0, 100_000: 5_000.0}, 10_000, id="a lead that is lost"),
        pytest.param({10: 2.0, 1_000: 100.0, 100_000: 1.0}, 1_000, id="a tie"),
        pytest.param({10: 0.5, 1_000: 0.5, 100_000: 0.5}, 0, id="always ahead"),
        pytest.param({10: 0.5, 1_000: 0.5, 100_000: 20_000.0}, math.inf, id="behind at the end"),
        pytest.param({10: 5.0, 100_000: 5.0, 10**6: 1e9}, 50, id="sizes that only one has"),
        pytest.param({}, None, id="no GPU"),
    ],
)
def test_crossover(gpu, expected):
    assert crossover(CPU, gpu) == pytest.approx(expected)


def test_tables():
    small = {"native": 0.001, "cuda": 0.005, "cuda + copies": 0.2, "a": 0.02, "b": 0.01}
    large = {"native": 0.1, "cuda": 0.005, "cuda + copies": 2.0, "a": 0.5, "b": None}
    cases = {
        "scan": {"size": None, "seconds": {"native": 0.001, "cuda": 0.002}},
        "1,000": {"size": 1_000, "seconds": large},
        "10": {"size": 10, "seconds": small},
    }
    figures = {"cpu": "CPU", "gpu": "GPU", "jobs": {"job": {"unit": "points", "cases": cases}}}
    assert tables(figures, as_markdown=True).splitlines()[-5:] == [
        "| 10 | 1.00 | 5.00 | 200 | 20.0 | 10.0 | 0.20x | 2.0x |",
        "| 1,000 | 100 | 5.00 | 2,000 | 500 | failed | 20x | 100x |",
        "| scan | 1.00 | 2.00 | - | - | - | 0.50x | - |",
        "",
        "The GPU overtakes native: with the data on the GPU, from about 50 points; "
        "with transfers, never in this range.",
    ]
