"""Exact, fast voxel grids from point clouds, with one answer on every back end."""

from octvox.backends import available_backends
from octvox.backends.threads import get_num_threads, set_num_threads
from octvox.io import PointCloud, read
from octvox.version import __version__
from octvox.voxels import VoxelBatch, VoxelGrid, voxelize, voxelize_batch

__all__ = [
    "PointCloud",
    "VoxelBatch",
    "VoxelGrid",
    "__version__",
    "available_backends",
    "get_num_threads",
    "read",
    "set_num_threads",
    "voxelize",
    "voxelize_batch",
]
