"""Exact, fast voxel grids, octrees, samples and neighbours, with one answer on every back end."""

import importlib
from typing import TYPE_CHECKING

from octvox.backends import available_backends
from octvox.backends.threads import get_num_threads, set_num_threads
from octvox.lidar import HardVoxels, TracedGrid, hard_voxelize, hard_voxelize_batch, trace_rays
from octvox.meshes import sample_mesh, sample_mesh_with_faces, voxelize_mesh
from octvox.neighbours import SearchTree, ball_query, ball_query_all, estimate_normals, knn
from octvox.octrees import Level, Nodes, Octree, OctreeBatch, build_octree, build_octree_batch
from octvox.sampling import farthest_point_sample, farthest_point_sample_with_distances
from octvox.version import __version__
from octvox.voxels import VoxelBatch, VoxelGrid, voxelize, voxelize_batch

if TYPE_CHECKING:
    from octvox import viz
    from octvox.io import PointCloud, cube_mesh, load, read, read_chunks, save, to_cloud, write
    from octvox.streaming import (
        GridBuilder,
        voxelize_chunks,
        voxelize_files,
        voxelize_files_in_parts,
    )
    from octvox.viz import view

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
    "view",
    "viz",
    "voxelize",
    "voxelize_batch",
    "voxelize_chunks",
    "voxelize_files",
    "voxelize_files_in_parts",
    "voxelize_mesh",
    "write",
]

# Imported when first used, so that a program that needs no files or pictures starts sooner.
_LATE = {
    "io": "PointCloud cube_mesh load read read_chunks save to_cloud write",
    "streaming": "GridBuilder voxelize_chunks voxelize_files voxelize_files_in_parts",
    "viz": "view",
}

if not TYPE_CHECKING:  # A type checker would take any name for one of these.

    def __getattr__(name: str) -> object:
        for package, names in _LATE.items():
            if name == package or name in names.split():
                module = importlib.import_module(f"octvox.{package}")
                globals()[name] = module if name == package else getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module 'octvox' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
