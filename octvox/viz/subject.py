"""The thing to be pictured, and the grid or tree that is made of it when a picture needs one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from octvox.backends.arrays import on_host
from octvox.checks import as_vectors, check_rows
from octvox.io import PointCloud
from octvox.lidar import TracedGrid
from octvox.meshes import voxelize_mesh
from octvox.meshes.features import face_features
from octvox.neighbours import estimate_normals
from octvox.octrees import Octree, build_octree
from octvox.octrees.forest import DEEPEST
from octvox.octrees.of_grids import levels_to_hold
from octvox.viz.cells import drawable, reductions
from octvox.viz.layers import Layer, points_layer, tree_layer, voxels_layer
from octvox.viz.meshes import surface_layer
from octvox.voxels import VoxelGrid, voxelize

MOST_DRAWN = 250_000
_LEAF_SIZE = 32
_MESH_DEPTH = 6
_RESOLUTIONS = (256, 192, 128, 96, 64, 48, 32, 24, 16)
_MOST_DEFAULT_VOXELS = 20_000


class Subject:
    def __init__(
        self,
        data: Any,
        resolution: Any = None,
        voxel_size: Any = None,
        depth: int | None = None,
        leaf_size: int | None = None,
    ) -> None:
        self.data = data if isinstance(data, VoxelGrid | Octree) else _as_cloud(data)
        self._cells = _given(resolution=resolution, voxel_size=voxel_size)
        self._rules = _given(depth=depth, leaf_size=leaf_size)
        if self._cells and not isinstance(self.data, PointCloud):
            raise ValueError("a grid or tree has its own cells: give no resolution or voxel size")
        if self._rules and isinstance(self.data, Octree):
            raise ValueError("a tree has its own cells: give no depth or leaf size")

    @property
    def is_mesh(self) -> bool:
        return isinstance(self.data, PointCloud) and self.data.faces is not None

    def usual_views(self, is_alone: bool = True) -> list[str]:
        if isinstance(self.data, Octree):
            return ["cells"]
        cells = ["cells"] if self._rules else []
        if isinstance(self.data, VoxelGrid):
            return ["voxels", *cells]
        has_voxels = self._cells or (is_alone and not cells)
        return ["points", *(["voxels"] if has_voxels else []), *cells]

    @cached_property
    def grid(self) -> VoxelGrid:
        data = self.data
        if isinstance(data, VoxelGrid):
            return data
        if isinstance(data, Octree):
            # The finest level that still holds every point.
            depths = on_host(data.leaves.depth)
            return data.grid(int(depths.min(initial=data.depth)))
        cells = self._cells or {"resolution": self._fitting_resolution(data)}
        return (voxelize_mesh if self.is_mesh else voxelize)(data.points, **cells, **_values(data))

    @cached_property
    def tree(self) -> Octree:
        data = self.data
        if isinstance(data, Octree):
            return data
        if isinstance(data, VoxelGrid):
            features = drawable(data.features)
            reduce = None if isinstance(data, TracedGrid) else reductions(features)
            grid = replace(data, features={name: data.features[name] for name in features})
            rules = {"depth": min(levels_to_hold([grid]), DEEPEST), **self._rules}
            return build_octree(grid, reduce=reduce, **rules)
        if self.is_mesh:
            rules = {"depth": _MESH_DEPTH, **self._rules}
        else:
            rules = self._rules or {"leaf_size": _LEAF_SIZE}
        return build_octree(data.points, centroids=False, **rules, **_values(data))

    def made(self, name: str) -> Any:
        """The "grid" or the "tree", if a picture has needed it."""
        return vars(self).get(name)

    def layer(self, view: str, most: int = MOST_DRAWN) -> Layer:
        if view == "voxels":
            return voxels_layer(self.grid, most)
        if view == "cells":
            return tree_layer(self.tree, most)
        # Normals go on the last thing that would be shown, such as the voxels that were asked for.
        basis = self.usual_views(is_alone=False)[0 if view == "points" else -1]
        if basis == "points" and isinstance(self.data, PointCloud):
            layer = surface_layer(self.data, most) or points_layer(self.data, most)
        else:
            layer = self.layer(basis, most)
        if view == "points":
            return replace(layer.finest(), side=np.zeros(3), depth=None, is_leaf=None)
        if layer.normals is not None:
            return replace(layer, caption=f"{layer.caption}, with normals", shows_normals=True)
        normals, caption = estimate_normals(layer.centers), f"{layer.caption}, normals estimated"
        return replace(layer, normals=normals, caption=caption, shows_normals=True)

    def _fitting_resolution(self, cloud: PointCloud) -> int:
        """The finest at which cubes can be made out, and hold a few points each."""
        if self.is_mesh:
            return int(2**_MESH_DEPTH)
        most = min(len(cloud) // 4, _MOST_DEFAULT_VOXELS)
        return next((n for n in _RESOLUTIONS if len(voxelize(cloud.points, n)) <= most), 16)


def subjects_of(data: Any, *cells: Any) -> list[Subject]:
    """One for each of a list of things. A list of rows of numbers is one cloud."""
    first = data[0] if isinstance(data, Sequence) and data else None
    is_several = isinstance(first, PointCloud | VoxelGrid | Octree) or np.ndim(on_host(first)) == 2
    return [Subject(thing, *cells) for thing in (data if is_several else [data])]


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _as_cloud(data: Any) -> PointCloud:
    """Checked, on the host, and with only the features that can be drawn."""
    cloud = data if isinstance(data, PointCloud) else PointCloud(data)
    points, features = on_host(as_vectors(cloud.points, "points")), drawable(cloud.features)
    normals = None if cloud.normals is None else on_host(as_vectors(cloud.normals, "normals"))
    for name, values in [("normals", normals), *features.items()]:
        if values is not None:
            check_rows(values, len(points), repr(name))
    has_faces = cloud.faces is not None and len(cloud.faces) > 0
    return PointCloud(points, normals, features, on_host(cloud.faces) if has_faces else None)


def _values(cloud: PointCloud) -> dict[str, Any]:
    """The arguments that give each cell the cloud's values."""
    reduce = reductions(cloud.features)
    if cloud.faces is None:
        return {"normals": cloud.normals, "features": cloud.features, "reduce": reduce}
    features = face_features(cloud.features, reduce, cloud.faces)
    return {"faces": cloud.faces, "features": features, "reduce": reduce}
