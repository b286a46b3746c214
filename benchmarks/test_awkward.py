"""Clouds that could make a spatial order slow, and larger ones, beside an ordinary cloud."""

import numpy as np
import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.timing import in_turns, ours

ROWS = 200_000
JOBS = {
    "adaptive octree": lambda p, **o: octvox.build_octree(p, leaf_size=32, **o).leaves.counts.sum(),
    "sampling 1 in 50": lambda p, **o: len(octvox.farthest_point_sample(p, len(p) // 50, **o)) * 50,
    "16 neighbours": lambda p, **o: len(octvox.knn(p, p, 16, **o)[1]),
    "ball query": lambda p, **o: len(octvox.ball_query(p, p, clouds.knot_radius(p), 32, **o)[1]),
    "normals": lambda p, **o: len(octvox.estimate_normals(p, **o)),
}


def awkward(name):
    if name in clouds.GENERATED:
        return clouds.load(name).points
    points = clouds.load("knot 1M").points[:ROWS].copy()
    if name == "one far stray":
        points[ROWS // 2] = 1e9
    elif name == "half are copies":
        points[::2] = points[0]
    elif name == "all are copies":
        points[:] = points[0]
    elif name == "one line":
        points = points[:, :1] * np.float32([1, 2, -1])
    return points


@pytest.mark.parametrize("contender", OURS[:3])
@in_turns
@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    "name",
    [
        *("knot 200k", "one far stray", "half are copies", "all are copies", "one line"),
        *("knot 1M", "knot 10M"),
    ],
)
def test_awkward(measure, turn, name, job, contender):
    if (name, contender) == ("knot 10M", "numba"):
        pytest.skip("this takes minutes on Numba")
    points = awkward(name)
    call = ours(contender, JOBS[job], points)
    assert measure(f"awkward: {job}", name, len(points), contender, call) == len(points)
