"""Points, meshes and grids to octrees."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of
from octvox.backends.kernels import Backend, OctreeJob, Shape, SplitRule
from octvox.batches import home_of_batch
from octvox.checks import as_count, as_length
from octvox.meshes import voxelize_mesh
from octvox.octrees import of_grids
from octvox.octrees.batch import OctreeBatch
from octvox.octrees.forest import DEEPEST, Forest
from octvox.octrees.tree import Octree
from octvox.voxels.features import Reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice, Placement
from octvox.voxels.request import Request, batch_requests, place


def build_octree(
    points: Any,
    depth: int | None = None,
    *,
    faces: Any = None,
    leaf_size: int | None = None,
    max_plane_distance: float | None = None,
    max_normal_degrees: float | None = None,
    min_depth: int = 0,
    bounds: Any = None,
    centroids: bool = True,
    normals: Any = None,
    oriented: bool | None = None,
    features: Mapping[str, Any] | None = None,
    reduce: Reduce = None,
    backend: str | None = None,
) -> Octree:
    """Split a cube around the points into eight, and each occupied part again.

    Args:
        points: (N, 3) coordinates. Rows with NaN or infinity are dropped. Or a `VoxelGrid`, whose
            occupied voxels count as points at their centres, with its normals and features.
        depth: The deepest level, up to 21, which is the default if there is a rule for stopping.
            For a grid, the default is the level of its voxels.
        faces: Makes `points` the vertices of a mesh, and the tree that of its `voxelize_mesh` grid
            at a resolution of `2**depth`. Features then have a row for each face.
        leaf_size: Stop at a cell that holds no more points than this.
        max_plane_distance: Stop at a cell whose points all lie this near their best plane.
        max_normal_degrees: Stop at a cell whose normals all lie this near their dominant axis,
            whatever their signs. If both this and the distance are given, a cell must pass both.
        min_depth: Split down to this level whatever the rules say.
        bounds: `(lo, hi)`, the root's closed box, outside which points are dropped.
        centroids: Find each node's mean position.
        normals, oriented, features, reduce, backend: As in `voxelize`, for every node.
    """
    rules = leaf_size, max_plane_distance, max_normal_degrees, min_depth
    if faces is not None:
        if depth is None or normals is not None:
            raise ValueError("a mesh's tree needs a depth, and takes its normals from the faces")
        options: dict[str, Any] = {"bounds": bounds, "oriented": oriented, "backend": backend}
        cells = 1 << as_count(depth, "depth", 0, DEEPEST)
        points = voxelize_mesh(points, faces, cells, features=features, reduce=reduce, **options)
        bounds = features = None
    if isinstance(points, VoxelGrid):
        of_grids.refuse_others(bounds=bounds, normals=normals, features=features)
        return _build_of_grids([points], depth, rules, centroids, oriented, reduce, backend)[0]
    rule = _split_rule(depth, *rules, normals is not None)
    home = home_of(points)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = [Request(points, normals, features, reduce, kernels)]
        lattices = place(requests, Placement(1 << rule.depth, None, bounds), kernels)
        return _build(requests, lattices, rule, centroids, oriented, kernels, home)[0]


def build_octree_batch(
    clouds: Any,
    depth: int | None = None,
    *,
    leaf_size: int | None = None,
    max_plane_distance: float | None = None,
    max_normal_degrees: float | None = None,
    min_depth: int = 0,
    bounds: Any = None,
    centroids: bool = True,
    normals: Any = None,
    oriented: bool | None = None,
    features: Mapping[str, Any] | None = None,
    reduce: Reduce = None,
    backend: str | None = None,
) -> OctreeBatch:
    """Build the trees of many clouds at once, each exactly as `build_octree` would.

    `clouds` is a (B, N, 3) array, or a list of (N, 3) arrays of any sizes. `normals` and each
    feature hold one entry for each cloud, in either form. It may also be a sequence of grids, whose
    trees all get as many levels as the largest needs.
    """
    rules = leaf_size, max_plane_distance, max_normal_degrees, min_depth
    if isinstance(clouds, Sequence) and any(isinstance(cloud, VoxelGrid) for cloud in clouds):
        of_grids.refuse_others(bounds=bounds, normals=normals, features=features)
        of_grids.check_alike(clouds)
        trees = _build_of_grids(clouds, depth, rules, centroids, oriented, reduce, backend)
        return OctreeBatch(trees, trees[0].depth)
    rule = _split_rule(depth, *rules, normals is not None)
    home = home_of_batch(clouds)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = batch_requests(clouds, normals, features, reduce, kernels, "build_octree")
        lattices = place(requests, Placement(1 << rule.depth, None, bounds), kernels)
        trees = _build(requests, lattices, rule, centroids, oriented, kernels, home)
    return OctreeBatch(trees, rule.depth)


def _build_of_grids(
    grids: Sequence[VoxelGrid],
    depth: int | None,
    rules: tuple[Any, Any, Any, Any],
    centroids: bool,
    oriented: bool | None,
    reduce: Reduce,
    backend: str | None,
) -> list[Octree]:
    levels = of_grids.levels_to_hold(grids)
    if depth is None and levels > DEEPEST:
        raise ValueError(f"the voxels lie {levels} levels down; give a depth of up to {DEEPEST}")
    depth = levels if depth is None else as_count(depth, "this grid's depth", 0, levels)
    rule = _split_rule(depth, *rules, grids[0].normals is not None)
    home = home_of(grids[0].coords)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = [of_grids.request_of(grid, reduce, kernels) for grid in grids]
        lattices = [of_grids.lattice_of(grid, levels - depth) for grid in grids]
        return _build(requests, lattices, rule, centroids, oriented, kernels, home)


def _build(
    requests: list[Request],
    lattices: list[Lattice],
    rule: SplitRule,
    centroids: bool,
    oriented: bool | None,
    kernels: Backend,
    home: Home,
) -> list[Octree]:
    placed = list(zip(requests, map(_check_halving, lattices), strict=True))
    jobs = [
        OctreeJob(cloud.points, lattice.axes, rule, cloud.wanted(lattice, centroids, oriented))
        for cloud, lattice in placed
    ]
    trees, token = [], home.token()
    for (cloud, lattice), (fields, values) in zip(placed, kernels.build_octrees(jobs), strict=True):
        shape, (*means, answers) = Shape(*fields), values
        features = cloud.features(answers, shape.ends - shape.starts) if answers else {}
        forest = Forest.of_tree(shape, means, features, lattice, cloud.points.dtype, home, token)
        trees.append(Octree(forest, len(cloud.points)))
    return trees


def _split_rule(
    depth: Any, leaf_size: Any, distance: Any, degrees: Any, min_depth: Any, has_normals: bool
) -> SplitRule:
    is_full = leaf_size is None and distance is None and degrees is None
    if is_full and depth is None:
        raise ValueError("give depth, or a rule for stopping such as leaf_size")
    depth = DEEPEST if depth is None else as_count(depth, "depth", 0, DEEPEST)
    min_depth = as_count(min_depth, "min_depth", 0, depth)
    leaf_size = 1 if leaf_size is None else as_count(leaf_size, "leaf_size", 1)
    # At zero, rounding alone would decide.
    if distance is not None and (distance := as_length(distance, "max_plane_distance")) == 0:
        raise ValueError("max_plane_distance must be above zero")
    sine = None
    if degrees is not None:
        if not 0 < as_length(degrees, "max_normal_degrees") < 90:
            raise ValueError(f"max_normal_degrees must lie between 0 and 90, not {degrees!r}")
        if not has_normals:
            raise ValueError("max_normal_degrees needs normals; try normals=estimate_normals(...)")
        sine = math.sin(math.radians(degrees))
    return SplitRule(depth, depth if is_full else min_depth, leaf_size, distance, sine)


def _check_halving(lattice: Lattice) -> Lattice:
    """Cells must be exactly half their parents, which the smallest floats cannot be."""
    if (size := min(axis.size for axis in lattice.axes)) < sys.float_info.min:
        raise ValueError(f"cells of size {size} are too small for float64; give a lower depth")
    return lattice
