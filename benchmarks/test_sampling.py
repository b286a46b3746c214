"""Farthest-point sampling beside the peers, each at the tree height that suits the input best."""

import functools

import numpy as np
import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.peers import sampling as peers
from benchmarks.peers.checks import assert_as_well_spread
from benchmarks.timing import fastest, in_turns, ours

SAMPLERS = {"fpsample": peers.fpsample, "torch-quickfps": peers.quickfps}
BATCH_SAMPLERS = {"fpsample": peers.fpsample_batch, "torch-quickfps": peers.quickfps}
SAMPLES = {
    "knot 2k": 256,
    "knot 120k": 4096,
    "knot 1M": 16384,
    "KITTI sweep": 4096,
    "aerial tile": 16384,
    "bunny scan": 1024,
}
_best_heights = {}


def at_best_height(sampler, points, k, heights):
    key = sampler, points.shape, k
    if key not in _best_heights:
        _best_heights[key] = fastest(heights, functools.partial(sampler, points, k))
    return functools.partial(sampler, points, k, _best_heights[key])


@pytest.mark.parametrize("contender", [*OURS, *SAMPLERS, "Open3D"])
@in_turns
@pytest.mark.parametrize("name", SAMPLES)
def test_sampling(measure, turn, name, contender):
    points, k = clouds.load(name).points, SAMPLES[name]
    case = "farthest-point sampling", f"{k:,} of {name}", len(points), contender
    expected = octvox.farthest_point_sample(points, k)
    if contender in OURS:
        call = ours(contender, octvox.farthest_point_sample, points, k=k)
        assert measure(*case, call).tolist() == expected.tolist()
    elif contender == "Open3D":
        if k * len(points) > 10**9:
            pytest.skip("Open3D visits every point for every sample, which takes too long")
        assert_as_well_spread(measure(*case, lambda: peers.open3d(points, k)), points[expected])
    else:
        heights = range(max(1, len(points).bit_length() - 12), len(points).bit_length() - 6)
        rows = measure(*case, at_best_height(SAMPLERS[contender], points, k, heights))
        assert_as_well_spread(points[rows], points[expected])


@pytest.mark.parametrize("contender", [*OURS, *BATCH_SAMPLERS])
@in_turns
@pytest.mark.parametrize(("count", "rows", "k"), [(32, 1024, 512), (16, 8192, 1024)])
def test_batch_sampling(measure, turn, count, rows, k, contender):
    batch = clouds.load("knot 1M").points[: count * rows].reshape(count, rows, 3)
    case = "sampling a batch", f"{k:,} of {rows:,}, {count} times", count * rows, contender
    expected = octvox.farthest_point_sample(batch, k)
    if contender in OURS:
        call = ours(contender, octvox.farthest_point_sample, batch, k=k)
        assert measure(*case, call).tolist() == expected.tolist()
    else:
        heights = range(contender != "fpsample", 8)
        found = measure(*case, at_best_height(BATCH_SAMPLERS[contender], batch, k, heights))
        assert np.shape(found) == expected.shape
        assert_as_well_spread(batch[-1, found[-1]], batch[-1, expected[-1]])
