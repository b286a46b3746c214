"""The cells that rays reach."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.lidar.reference import assert_right_counts


def positions(kind, rng, count):
    anywhere, steps = rng.uniform(-20, 20, (count, 3)), rng.integers(-8, 9, (count, 3)) * 2.5
    return {
        "anywhere": anywhere,
        "float32": anywhere.astype(np.float32),
        "on corners": steps,
        "a hair off corners": steps * (1 + rng.integers(-2, 3, steps.shape) * 2.0**-52),
        "in a wall": anywhere * (1, 1, 0),
    }[kind]


def listed(grid):
    cells = map(tuple, (grid.coords + grid.offset).tolist())
    counts = zip(grid.features["hits"].tolist(), grid.features["passes"].tolist(), strict=True)
    return dict(zip(cells, counts, strict=True))


@pytest.mark.parametrize(
    "placement",
    [
        {"voxel_size": 1},
        {"voxel_size": (0.7, 1.25, 3)},
        {"resolution": 16},
        {"resolution": (20, 4, 8), "bounds": (-10, 10)},
        {"voxel_size": 1, "bounds": ((-15, 0, -5), (7.5, 12.5, 0))},
    ],
    ids=str,
)
@pytest.mark.parametrize("sensors", [1, 80])
@pytest.mark.parametrize(
    "kind", ["anywhere", "float32", "on corners", "a hair off corners", "in a wall"]
)
def test_counts_are_those_of_brute_force(backend, rng, kind, sensors, placement):
    ends, starts = positions(kind, rng, 80), positions(kind, rng, sensors) * (sensors > 1 or 0.125)
    grid = octvox.trace_rays(ends, starts, **placement)
    assert_right_counts(grid, starts, ends)
    assert (grid.coords.dtype, grid.features["passes"].dtype) == (np.int32, np.int64)


def test_rays_along_an_axis(backend):
    grid = octvox.trace_rays([[3.5, 0.5, 0.5], [1.5, 0.5, 0.5], [0.7, 0.5, 0.5]], 0.5, voxel_size=1)
    assert listed(grid) == {
        (0, 0, 0): (1, 2),
        (1, 0, 0): (1, 1),
        (2, 0, 0): (0, 1),
        (3, 0, 0): (1, 0),
    }
    assert grid.dense()[:, 0, 0].tolist() == [True, True, False, True]


def test_a_ray_through_corners_skips_the_cells_that_it_only_grazes(backend):
    grid = octvox.trace_rays([[2.5, -1.5, 0.5]], 0.5, voxel_size=1)
    assert listed(grid) == {(0, 0, 0): (0, 1), (1, -1, 0): (0, 1), (2, -2, 0): (1, 0)}


def test_a_sensor_on_a_corner_is_in_the_cell_above_it(backend):
    grid = octvox.trace_rays([[-0.5, -0.25, -0.75]], [0, 0, 0], voxel_size=1)
    assert listed(grid) == {(-1, -1, -1): (1, 0), (0, 0, 0): (0, 1)}


def test_hits_are_the_voxels_of_the_points(backend, rng):
    points = rng.integers(-30, 30, (500, 3)) * 0.1
    traced = octvox.trace_rays(points, 0, voxel_size=0.1)
    grid = octvox.voxelize(points, voxel_size=0.1)
    assert_array_equal(traced.dense("counts"), grid.dense("counts"))
    assert_array_equal(np.asarray(traced), np.asarray(grid))


@pytest.mark.parametrize("sensors", [1, 60])
def test_longer_rays_stop_at_the_range_and_hit_nothing(backend, rng, sensors):
    points, starts = rng.normal(size=(60, 3)) * 6, rng.normal(size=(sensors, 3))
    points[0] = 1e30, 0, 1e29
    lengths = np.linalg.norm(points - starts, axis=1, keepdims=True)
    ends = np.where(lengths > 9, starts + (points - starts) * (9 / lengths), points)
    grid = octvox.trace_rays(points, starts, voxel_size=1, max_range=9)
    assert_right_counts(grid, starts, ends, np.where(lengths > 9, np.nan, points))
    assert 0 < grid.dropped == (lengths > 9).sum() < 60


def test_a_point_at_the_very_range_is_a_hit(backend):
    points = [[3.5, 0.5, 0.5], [0.5, 9, 0.5]]
    cells = listed(octvox.trace_rays(points, 0.5, voxel_size=1, max_range=3))
    assert (cells[3, 0, 0], cells[0, 3, 0], len(cells)) == ((1, 0), (0, 1), 7)


@pytest.mark.parametrize("max_range", [None, 50])
def test_rows_that_are_not_finite_cast_no_ray(backend, rng, max_range):
    points, starts = rng.normal(size=(2, 9, 3)) * 3
    points[:3], starts[:4] = [[np.nan, 0, 0], [0, np.inf, 0], [-np.inf] * 3], 500
    points[3], starts[3, 1] = -500, np.nan
    options = {"voxel_size": 1, "max_range": max_range}
    grid = octvox.trace_rays(points, starts, **options)
    expected = octvox.trace_rays(points[4:], starts[4:], **options)
    assert (listed(grid), grid.shape, grid.dropped) == (listed(expected), expected.shape, 4)


def test_rays_from_far_outside_the_bounds_cost_only_their_part_inside(backend, rng):
    starts = rng.normal(size=(30, 3)) * 1e11
    ends = rng.uniform(0, 16, (30, 3)) - starts * rng.integers(0, 2, (30, 1))
    grid = octvox.trace_rays(ends, starts, 8, bounds=(0, 8))
    assert len(grid) > 10
    assert_right_counts(grid, starts, ends)


@pytest.mark.parametrize("apart", [(3e7, 0, 0), (0, 3e7, 5e3), (2e9, 2e9, 2e9)], ids=str)
def test_memory_does_not_follow_the_volume(backend, rng, apart):
    starts = rng.normal(size=(40, 3)) + np.arange(40)[:, None] % 2 * np.array(apart) - 1e9
    ends = starts + rng.normal(size=(40, 3)) * 5
    assert_right_counts(octvox.trace_rays(ends, starts, voxel_size=1), starts, ends)


def test_more_rays_than_are_sorted_at_once(backend, rng):
    """One ray far off makes every back end sort, and the others then take several batches."""
    copies = 80 if backend == "cuda" else 1200
    ends = rng.normal(size=(100, 3)) * 30
    once = octvox.trace_rays(ends, 0.3, voxel_size=1)
    starts, ends = np.full((100 * copies + 1, 3), 0.3), np.tile(ends, (copies + 1, 1))[:-99]
    starts[-1] = ends[-1] = 1e5
    grid = octvox.trace_rays(ends, starts, voxel_size=1)
    assert_array_equal(grid.coords[:-1], once.coords)
    for name in ("hits", "passes"):
        assert_array_equal(grid.features[name][:-1], copies * once.features[name])


@pytest.mark.parametrize("placement", [{"voxel_size": 1}, {"resolution": 4, "bounds": (5, 6)}])
def test_no_rays(backend, placement):
    for points in ([], np.full((3, 3), np.nan)):
        grid = octvox.trace_rays(points, 0, **placement)
        assert (grid.coords.shape, grid.counts.shape, grid.dropped) == ((0, 3), (0,), len(points))
