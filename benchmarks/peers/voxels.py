"""Voxelizers.

Peers may round differently, and need not handle NaN. Each function returns the counts or the
centroids of its voxels first, so that the benchmark can check that it did the job.
"""

import functools

import numpy as np

import octvox
from benchmarks.peers import columns_and_box, cube, library, open3d_cloud


def bincount(points, resolution):
    columns, origin, side = cube(points)
    keys = 0
    for column, start in zip(columns, origin, strict=True):
        cells = ((column - start) * (resolution / side)).astype(np.int32)
        keys = keys * resolution + np.minimum(cells, resolution - 1)
    return (np.bincount(keys, minlength=resolution**3),)


def fast_histogram(points, resolution):
    columns, origin, side = cube(points)
    ranges = [(start, start + side * (1 + 1e-9)) for start in origin]
    return (library("fast_histogram").histogramdd(columns, resolution, ranges).ravel(),)


def numba_loop(points, resolution):
    return (_compiled_loop()(points, resolution).ravel(),)


@functools.cache
def _compiled_loop():
    @library("numba").njit
    def loop(points, resolution):
        x0 = y0 = z0 = np.inf
        x1 = y1 = z1 = -np.inf
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            x0, y0, z0 = min(x0, x), min(y0, y), min(z0, z)
            x1, y1, z1 = max(x1, x), max(y1, y), max(z1, z)
        side = max(x1 - x0, y1 - y0, z1 - z0)
        x0, y0, z0 = (x0 + x1 - side) / 2, (y0 + y1 - side) / 2, (z0 + z1 - side) / 2
        size, last = side / resolution, resolution - 1
        counts = np.zeros((resolution, resolution, resolution), np.int64)
        for i in range(len(points)):
            x = min(int((points[i, 0] - x0) / size), last)
            y = min(int((points[i, 1] - y0) / size), last)
            z = min(int((points[i, 2] - z0) / size), last)
            counts[x, y, z] += 1
        return counts

    return loop


def unique(points, voxel_size, normals=None):
    """np.unique on one integer key, then np.bincount for each column."""
    columns, lows, highs = columns_and_box(points)
    keys = 0
    for column, low, high in zip(columns, lows, highs, strict=True):
        first, last = int(low // voxel_size) - 1, int(high // voxel_size) + 1
        cells = np.floor(column / voxel_size).astype(np.int64) - first
        keys = keys * (last - first + 1) + cells
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    centroids = np.array([np.bincount(inverse, column) for column in columns]) / counts
    if normals is None:
        return (centroids.T,)
    sums = np.array([np.bincount(inverse, normals[:, axis]) for axis in range(3)])
    return centroids.T, (sums / np.sqrt(np.einsum("ij,ij->j", sums, sums))).T


def open3d(points, voxel_size, normals=None):
    cloud = open3d_cloud(points)
    if normals is not None:
        vectors = library("open3d").utility.Vector3dVector
        cloud.normals = vectors(np.ascontiguousarray(normals, np.float64))
    thinned = cloud.voxel_down_sample(voxel_size)
    return np.asarray(thinned.points), np.asarray(thinned.normals)


def small_gicp(points, voxel_size):
    sample = library("small_gicp").voxelgrid_sampling
    threads = octvox.get_num_threads()
    # Its keys have 21 bits an axis, so survey coordinates must be moved to the origin and back.
    if abs(points[0]).max() / voxel_size < 2**19:
        return (sample(points, voxel_size, num_threads=threads).points(),)
    origin = points[0] // voxel_size * voxel_size
    return (sample(points - origin, voxel_size, num_threads=threads).points()[:, :3] + origin,)
