"""Grids made for LiDAR scans: free space from rays, and a detector's padded voxels."""

from octvox.lidar.hard import HardVoxels, hard_voxelize, hard_voxelize_batch
from octvox.lidar.rays import trace_rays
from octvox.lidar.traced import TracedGrid

__all__ = ["HardVoxels", "TracedGrid", "hard_voxelize", "hard_voxelize_batch", "trace_rays"]
