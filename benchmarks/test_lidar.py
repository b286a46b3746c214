"""Rays and a detector's voxels beside the peers."""

import functools

import numpy as np
import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.peers import lidar as peers
from benchmarks.timing import in_turns, ours
from octvox.backends.arrays import to_host
from tests.support import data_file

SWEEPS = {"KITTI sweep": "scans/kitti_000001.bin", "nuScenes sweep": "scans/nuscenes_sweep.pcd.bin"}


@functools.lru_cache(maxsize=1)
def rows_of(name):
    """With every column of the file. Knots are the size of a street, and have a fourth."""
    if name in SWEEPS:
        cloud = octvox.read(data_file(SWEEPS[name]))
        return np.column_stack([cloud.points, *cloud.features.values()]).astype(np.float32)
    points = clouds.load(name).points
    return np.column_stack([points * np.float32([10, 10, 1]), points[:, 0]])


@pytest.mark.parametrize("contender", [*OURS, "OctoMap"])
@in_turns
@pytest.mark.parametrize(
    ("name", "voxel_size", "max_range"),
    [
        *(("knot 2k", 0.1, None), ("knot 120k", 0.2, None), ("nuScenes sweep", 0.1, None)),
        *(("KITTI sweep", 0.1, None), ("KITTI sweep", 0.1, 30), ("KITTI sweep", 0.5, None)),
    ],
)
def test_rays(measure, turn, name, voxel_size, max_range, contender):
    points = rows_of(name)[:, :3]
    label = f"{name} at {voxel_size}" + (f", to {max_range}" if max_range else "")
    case = "trace_rays", label, len(points), contender
    options = {"sensor": (0, 0, 0), "voxel_size": voxel_size, "max_range": max_range}
    expected = len(octvox.trace_rays(points, **options))
    if contender in OURS:
        assert (
            len(measure(*case, ours(contender, octvox.trace_rays, points, **options))) == expected
        )
    else:
        tree = measure(*case, lambda: peers.octomap(points, **options))
        assert tree.getNumLeafNodes() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("contender", [*OURS, "spconv"])
@in_turns
@pytest.mark.parametrize("detector", peers.DETECTORS)
@pytest.mark.parametrize("name", ["knot 2k", "knot 120k", "knot 1M", *SWEEPS])
def test_hard_voxelize(measure, turn, name, detector, contender):
    scan, settings = rows_of(name), peers.DETECTORS[detector]
    case = "hard_voxelize", f"{name}, {detector}", len(scan), contender
    if contender in OURS:
        options = dict(
            zip(["voxel_size", "bounds", "max_points", "max_voxels"], settings, strict=True)
        )
        voxels = measure(*case, ours(contender, octvox.hard_voxelize, scan, **options)).voxels
    else:
        voxelizer = peers.spconv(scan.shape[1], *settings)
        voxels, _, _ = measure(*case, lambda: voxelizer(scan))
    assert np.array_equal(to_host(voxels), octvox.hard_voxelize(scan, *settings).voxels)
