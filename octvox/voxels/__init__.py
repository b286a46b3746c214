"""Voxel grids."""

from octvox.voxels.batch import VoxelBatch
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.voxelize import voxelize, voxelize_batch

__all__ = ["VoxelBatch", "VoxelGrid", "voxelize", "voxelize_batch"]
