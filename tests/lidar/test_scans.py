"""Real sweeps, against the libraries whose answers these are meant to be."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from benchmarks.peers import lidar as peers
from tests.support import data_file
from tests.voxels.reference import assert_same_grid

SWEEPS = ["scans/kitti_000000.bin", "scans/kitti_000001.bin"]


def read(name):
    return np.fromfile(data_file(name), np.float32).reshape(-1, 4)


@pytest.mark.parametrize("max_voxels", [16_000, 40_000])
@pytest.mark.parametrize("detector", peers.DETECTORS)
@pytest.mark.parametrize("name", SWEEPS)
def test_hard_voxels_are_spconvs(backend, name, detector, max_voxels):
    scan, settings = read(name), (*peers.DETECTORS[detector][:3], max_voxels)
    voxelizer, found = peers.spconv(4, *settings), octvox.hard_voxelize(scan, *settings)
    for ours, theirs in zip(
        (found.voxels, found.coords, found.counts), voxelizer(scan), strict=True
    ):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("sensor", [(0, 0, 0), (0.015625, 0.03125, 0.046875)], ids=str)
@pytest.mark.parametrize("name", SWEEPS)
def test_rays_reach_octomaps_cells(name, sensor):
    points = read(name)[:, :3]
    tree, grid = (
        peers.octomap(points, sensor, 0.1),
        octvox.trace_rays(points, sensor, voxel_size=0.1),
    )
    centres = (grid.coords + grid.offset + 0.5) * 0.1
    labels = tree.getLabels(centres)
    assert_array_equal(labels == 1, grid.counts > 0)
    assert max(len(grid), tree.getNumLeafNodes()) - (labels >= 0).sum() <= 1e-6 * len(grid)

    # A cell that OctoMap lacks holds so little of a ray that float32 could miss it.
    directions = points.astype(float) - sensor
    for centre in centres[labels < 0]:
        with np.errstate(divide="ignore"):
            low, high = np.sort(
                [(centre + side - sensor) / directions for side in (-0.05, 0.05)], 0
            )
        shares = np.minimum(high.min(axis=1), 1) - np.maximum(low.max(axis=1), 0)
        assert 0 < shares.max() < 2**-22


def test_every_back_end_traces_a_sweep_alike(backend):
    points, options = read(SWEEPS[0])[::40, :3], {"voxel_size": 0.2, "max_range": 40}
    expected = octvox.trace_rays(points, 0, backend="numba", **options)
    assert_same_grid(octvox.trace_rays(points, 0, **options), expected)
    assert expected.features["passes"].max() > 2000
