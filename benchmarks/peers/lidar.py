"""Rays, and a detector's padded voxels."""

import numpy as np

from benchmarks.peers import library

# A detector's voxel_size, bounds, max_points and max_voxels on KITTI.
DETECTORS = {
    "SECOND": ([0.05, 0.05, 0.1], [0, -40, -3, 70.4, 40, 1], 5, 40_000),
    "PointPillars": ([0.16, 0.16, 4], [0, -39.68, -3, 69.12, 39.68, 1], 32, 40_000),
}


def octomap(points, sensor, voxel_size, max_range=None):
    """Its tree, with the inner nodes left out of date, which is quicker."""
    tree = library("pyoctomap").OcTree(voxel_size)
    points, sensor = np.ascontiguousarray(points, np.float64), np.array(sensor, np.float64)
    tree.insertPointCloud(points, sensor, max_range or -1.0, lazy_eval=True)
    return tree


def spconv(columns, voxel_size, bounds, max_points, max_voxels):
    """A function of a scan. Its results are views of buffers that the next call overwrites."""
    make, tensors = library("spconv.utils").Point2VoxelCPU3d, library("cumm.tensorview")
    voxelizer = make(voxel_size, bounds, columns, max_voxels, max_points)
    return lambda scan: [
        each.numpy_view() for each in voxelizer.point_to_voxel(tensors.from_numpy(scan))
    ]
