"""octvox's back ends beside the peers. Every contender's answer is checked after it is timed."""

import numpy as np
import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.peers import voxels as peers
from benchmarks.peers.checks import assert_same_centroids, assert_same_counts
from benchmarks.timing import in_turns, ours

COUNTERS = {
    "np.bincount": peers.bincount,
    "fast-histogram": peers.fast_histogram,
    "Numba loop": peers.numba_loop,
}
NORMAL_AVERAGERS = {"np.unique": peers.unique, "Open3D": peers.open3d}
AVERAGERS = NORMAL_AVERAGERS | {"small_gicp": peers.small_gicp}
SIZED_CLOUDS = [(name, size) for name, sizes in clouds.VOXEL_SIZES.items() for size in sizes]


@pytest.mark.parametrize("contender", [*OURS, *COUNTERS])
@in_turns
@pytest.mark.parametrize("name", clouds.VOXEL_SIZES)
def test_small_grid(measure, turn, name, contender):
    points = clouds.load(name).points
    case = "voxelize(points, 16)", name, len(points), contender
    expected = octvox.voxelize(points, 16).dense("counts").ravel()
    if contender in OURS:
        grid = measure(*case, ours(contender, octvox.voxelize, points, resolution=16))
        assert grid.dense("counts").ravel().tolist() == expected.tolist()
    else:
        assert_same_counts(measure(*case, lambda: COUNTERS[contender](points, 16))[0], expected)


def time_means(measure, job, name, voxel_size, contender, with_normals):
    points, normals = clouds.load(name)
    extras = {"normals": normals} if with_normals else {}
    case = job, f"{name} at {voxel_size}", len(points), contender
    expected = octvox.voxelize(points, voxel_size=voxel_size, centroids=True)
    if contender in OURS:
        call = ours(
            contender, octvox.voxelize, points, voxel_size=voxel_size, centroids=True, **extras
        )
        assert len(measure(*case, call)) == len(expected)
    else:
        centroids, *_ = measure(*case, lambda: AVERAGERS[contender](points, voxel_size, **extras))
        assert_same_centroids(centroids[:, :3], expected.centroids, voxel_size)


@pytest.mark.parametrize("contender", [*OURS, *NORMAL_AVERAGERS])
@in_turns
@pytest.mark.parametrize(("name", "voxel_size"), SIZED_CLOUDS)
def test_centroids_and_normals(measure, turn, name, voxel_size, contender):
    time_means(measure, "centroids and mean normals", name, voxel_size, contender, True)


@pytest.mark.parametrize("contender", [*OURS, *AVERAGERS])
@in_turns
@pytest.mark.parametrize(("name", "voxel_size"), SIZED_CLOUDS)
def test_centroids(measure, turn, name, voxel_size, contender):
    time_means(measure, "centroids", name, voxel_size, contender, False)


@pytest.mark.parametrize("contender", [*OURS, "np.bincount", "fast-histogram"])
@in_turns
@pytest.mark.parametrize(("count", "rows"), [(256, 1024), (32, 25_000)])
def test_batch(measure, turn, count, rows, contender):
    batch = clouds.load("knot 1M").points[: count * rows].reshape(count, rows, 3)
    case = (
        "voxelize_batch(clouds, 32).dense()",
        f"{count} knots of {rows:,}",
        count * rows,
        contender,
    )
    expected = octvox.voxelize_batch(batch, 32).dense().reshape(count, -1).astype(int)
    if contender in OURS:
        call = ours(contender, lambda b, **o: octvox.voxelize_batch(b, 32, **o).dense(), batch)
        assert int(measure(*case, call).sum()) == expected.sum()
    else:
        counter = COUNTERS[contender]
        occupied = measure(*case, lambda: np.stack([counter(p, 32)[0] > 0 for p in batch]))
        assert_same_counts(occupied, expected)
