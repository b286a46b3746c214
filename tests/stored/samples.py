"""Every way to a grid or a tree."""

import numpy as np
from numpy.testing import assert_array_equal

import octvox
from tests import clouds
from tests.meshes.shapes import box
from tests.voxels.reference import assert_same_grid

_POINTS = clouds.make("gaps", 400, np.float32)
_VALUES = {
    "normals": clouds.make("blob", 400),
    "features": {"rgb": np.arange(1200).reshape(-1, 3).astype(np.uint8), "label": np.arange(400)},
    "reduce": {"label": "mode"},
}

grids = {
    "cube": lambda: octvox.voxelize(_POINTS, 6, centroids=True, inverse=True, **_VALUES),
    "world": lambda: octvox.voxelize(_POINTS, voxel_size=(0.3, 0.5, 1), **_VALUES),
    "bounds": lambda: octvox.voxelize(_POINTS, voxel_size=0.3, bounds=(-1, 1)),
    "far": lambda: octvox.voxelize([[2.0**62, -(2.0**63), 0]], voxel_size=1),
    "empty": lambda: octvox.voxelize([[np.nan] * 3], voxel_size=1, centroids=True, inverse=True),
    "no cells": lambda: octvox.VoxelGrid.from_dense(np.zeros((0, 2, 3))),
    "dense": lambda: octvox.VoxelGrid.from_dense(np.eye(3)[None], origin=-1, voxel_size=0.7),
    "traced": lambda: octvox.trace_rays(_POINTS, (0, 0, 0), voxel_size=0.5),
    "solid": lambda: octvox.voxelize_mesh(*box(0.25, 3.75), voxel_size=1, solid=True),
    "level": lambda: trees["of a grid"]().grid(2),
}

trees = {
    "full": lambda: octvox.build_octree(_POINTS, 3, **_VALUES),
    "adaptive": lambda: octvox.build_octree(_POINTS, leaf_size=5, centroids=False),
    "root alone": lambda: octvox.build_octree(_POINTS, 0, bounds=(-1, 1)),
    "unsplit": lambda: octvox.build_octree(_POINTS, 4, leaf_size=1000),
    "empty": lambda: octvox.build_octree([[np.nan] * 3], 2),
    "of a grid": lambda: octvox.build_octree(grids["world"](), reduce={"label": "max"}),
    "of an empty grid": lambda: octvox.build_octree(grids["empty"]()),
    "of a batch": lambda: octvox.build_octree_batch([_POINTS[:9], _POINTS], leaf_size=9)[1],
}


def assert_same_tree(a, b):
    for name in ["depth", "dropped", "origin", "size", "order", "inverse"]:
        assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name, strict=True)
    for name in ["depth", "coords", "counts", "starts", "parents", "centers", "centroids"]:
        assert_array_equal(getattr(a.leaves, name), getattr(b.leaves, name), name, strict=True)
    assert_array_equal(a.locate(_POINTS), b.locate(_POINTS))
    for depth in range(min(a.depth, 4) + 1):
        assert_same_grid(a.grid(depth), b.grid(depth))
        assert_array_equal(a.level(depth).neighbours(), b.level(depth).neighbours())
