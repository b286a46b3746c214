"""Exact, fast voxel grids, octrees, samples and neighbours, with one answer on every back end."""

from octvox.backends import available_backends
from octvox.backends.threads import get_num_threads, set_num_threads
from octvox.io import PointCloud, cube_mesh, load, read, read_chunks, save, to_cloud, write
from octvox.lidar import HardVoxels, TracedGrid, hard_voxelize, hard_voxelize_batch, trace_rays
from octvox.meshes import sample_mesh, sample_mesh_with_faces, voxelize_mesh
from octvox.neighbours import SearchTree, ball_query, ball_query_all, estimate_normals, knn
from octvox.octrees import Level, Nodes, Octree, OctreeBatch, build_octree, build_octree_batch
from octvox.sampling import farthest_point_sample, farthest_point_sample_with_distances
from octvox.streaming import GridBuilder, voxelize_chunks, voxelize_files, voxelize_files_in_parts
from octvox.version import __version__
from octvox.voxels import VoxelBatch, VoxelGrid, voxelize, voxelize_batch

__all__ = [
    "GridBuilder",
    "HardVoxels",
    "Level",
    "Nodes",
    "Octree",
    "OctreeBatch",
    "PointCloud",
    "SearchTree",
    "TracedGrid",
    "VoxelBatch",
    "VoxelGrid",
    "__version__",
    "available_backends",
    "ball_query",
    "ball_query_all",
    "build_octree",
    "build_octree_batch",
    "cube_mesh",
    "estimate_normals",
    "farthest_point_sample",
    "farthest_point_sample_with_distances",
    "get_num_threads",
    "hard_voxelize",
    "hard_voxelize_batch",
    "knn",
    "load",
    "read",
    "read_chunks",
    "sample_mesh",
    "sample_mesh_with_faces",
    "save",
    "set_num_threads",
    "to_cloud",
    "trace_rays",
    "voxelize",
    "voxelize_batch",
    "voxelize_chunks",
    "voxelize_files",
    "voxelize_files_in_parts",
    "voxelize_mesh",
    "write",
]
