"""What a traced grid gives: VoxNet's grids, and sums."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import octvox
from tests.voxels.reference import assert_same_grid


def test_voxnet_grids_tell_free_from_unknown(backend):
    points = [[x, 0.5, 0.5] for x in (1.5, 3.5, 3.5, 3.5)]
    grid = octvox.trace_rays(points, 0.5, voxel_size=1, bounds=(0, (5, 1, 1)))
    for channel, expected in {
        "voxnet_hit": [0, 1, 0, 1, 0],
        "voxnet_binary": [-4, -2.76, -4, 4, 0],
        "voxnet_density": [1 / 6, 2 / 6, 1 / 5, 4 / 5, 1 / 2],
    }.items():
        assert grid.dense(channel).dtype == np.float32
        assert_allclose(grid.dense(channel).ravel(), expected, rtol=1e-6)
    assert grid.dense("voxnet_density", fill=0)[4] == 0
    assert grid.dense("passes", fill=-1).ravel().tolist() == [4, 3, 3, 0, -1]
    assert grid.dense().ravel().tolist() == [False, True, False, True, False]


def test_rays_that_hit_nothing_have_no_density():
    grid = octvox.trace_rays([[9, 0, 0]], 0, voxel_size=1, max_range=2)
    assert grid.dense("density").ravel().tolist() == [0, 0, 0]


@pytest.mark.parametrize("placement", [{"voxel_size": 0.7}, {"resolution": 9, "bounds": (-4, 6)}])
def test_scans_add_up_to_the_grid_of_all_their_rays(backend, rng, placement):
    sensors = rng.normal(size=(3, 1, 3)) * 5
    scans = sensors + rng.normal(size=(3, 50, 3)) * 4
    options = {"max_range": 8, **placement}
    grids = [octvox.trace_rays(*pair, **options) for pair in zip(scans, sensors, strict=True)]
    grids.insert(0, octvox.trace_rays([], 0, **options))
    whole = octvox.trace_rays(scans.reshape(-1, 3), sensors.repeat(50, 1).reshape(-1, 3), **options)
    for total in (sum(grids), octvox.TracedGrid.sum(grids), pickle.loads(pickle.dumps(sum(grids)))):
        assert isinstance(total, octvox.TracedGrid)
        assert_same_grid(total, whole)
    assert len(grids[0] + grids[0]) == 0


@pytest.mark.parametrize(
    "other", [{"voxel_size": 0.5}, {"resolution": 4}, {"voxel_size": 1, "bounds": (0.5, 9)}]
)
def test_grids_that_do_not_line_up_are_not_added(other):
    with pytest.raises(ValueError, match="do not line up"):
        octvox.trace_rays([[3, 3, 3]], 0, voxel_size=1) + octvox.trace_rays([[3, 3, 3]], 0, **other)


def test_only_traced_grids_add_up():
    traced, plain = octvox.trace_rays([[3, 3, 3]], 0, 4), octvox.voxelize([[3, 3, 3]], 4)
    with pytest.raises(TypeError):
        traced + plain
    for grids in ([], [traced, plain]):
        with pytest.raises(ValueError, match="trace_rays"):
            octvox.TracedGrid.sum(grids)


@pytest.mark.parametrize(
    ("points", "sensor", "options", "message"),
    [
        (np.ones((5, 4)), 0, {}, r"points\[:, :3\]"),
        (np.ones((5, 3)), np.ones((4, 3)), {}, "a row for each of the 5 points"),
        (np.ones((5, 3)), np.eye(4), {}, r"not a pose; try sensor\[:3, 3\]"),
        (np.ones((5, 3)), [0, np.nan, 0], {}, "sensor must be finite"),
        (np.ones((5, 3)), None, {}, "sensor must be an array"),
        (np.ones((5, 3)), 0, {"max_range": -1}, "max_range must be zero or more"),
        ([[1e15, 0, 0]], 0, {"bounds": (0, 1)}, "over the limit of 1.76e.13 cells"),
    ],
)
def test_bad_arguments(points, sensor, options, message):
    with pytest.raises(ValueError, match=message):
        octvox.trace_rays(points, sensor, voxel_size=1, **options)


@pytest.mark.parametrize("points", [[[2e9, 2e9, 2e9]], [[2e9, 0, 0], [-1e8, 0, 0]]])
def test_rays_too_long_for_memory_are_refused(backend, monkeypatch, points):
    monkeypatch.setattr("octvox.checks.memory_beside", lambda _: 1 << 34)
    with pytest.raises(MemoryError, match="max_range"):
        octvox.trace_rays(points, 0, voxel_size=1)


def test_rays_too_many_for_memory_are_refused(backend, monkeypatch, rng):
    monkeypatch.setattr("octvox.checks.memory_beside", lambda _: 1 << 20)
    with pytest.raises(MemoryError, match="over 16,384 cells"):
        octvox.trace_rays(rng.normal(size=(2000, 3)) * 30, 0, voxel_size=1)
