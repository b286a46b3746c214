"""Points to octrees."""

import math
import sys
from collections.abc import Mapping
from typing import Any

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of
from octvox.backends.kernels import Backend, OctreeJob, Shape, SplitRule
from octvox.batches import home_of_batch
from octvox.checks import as_count, as_length
from octvox.octrees.batch import OctreeBatch
from octvox.octrees.forest import Forest
from octvox.octrees.tree import Octree
from octvox.voxels.features import Reduce
from octvox.voxels.placement import Lattice, Placement
from octvox.voxels.request import Request, batch_requests, place

# Three bits a level fill a 63-bit Morton key.
_DEEPEST = 21


def build_octree(
    points: Any,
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
) -> Octree:
    """Split a cube around the points into eight, and each occupied part again.

    Args:
        points: (N, 3) coordinates. Rows with NaN or infinity are dropped.
        depth: The deepest level, up to 21, which is the default if there is a rule for stopping.
        leaf_size: Stop at a cell that holds no more points than this.
        max_plane_distance: Stop at a cell whose points all lie this near their best plane.
        max_normal_degrees: Stop at a cell whose normals all lie this near their dominant axis,
            whatever their signs. If both this and the distance are given, a cell must pass both.
        min_depth: Split down to this level whatever the rules say.
        bounds: `(lo, hi)`, the root's closed box, outside which points are dropped.
        centroids: Find each node's mean position.
        normals, oriented, features, reduce, backend: As in `voxelize`, for every node.
    """
    rule = _split_rule(depth, leaf_size, max_plane_distance, max_normal_degrees, min_depth, normals)
    home = home_of(points)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = [Request(points, normals, features, reduce, kernels)]
        return _build(requests, rule, bounds, centroids, oriented, kernels, home)[0]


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
    feature hold one entry for each cloud, in either form.
    """
    rule = _split_rule(depth, leaf_size, max_plane_distance, max_normal_degrees, min_depth, normals)
    home = home_of_batch(clouds)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = batch_requests(clouds, normals, features, reduce, kernels, "build_octree")
        trees = _build(requests, rule, bounds, centroids, oriented, kernels, home)
    return OctreeBatch(trees, rule.depth)


def _build(
    requests: list[Request],
    rule: SplitRule,
    bounds: Any,
    centroids: bool,
    oriented: bool | None,
    kernels: Backend,
    home: Home,
) -> list[Octree]:
    lattices = place(requests, Placement(1 << rule.depth, None, bounds), kernels)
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
    depth: Any, leaf_size: Any, distance: Any, degrees: Any, min_depth: Any, normals: Any
) -> SplitRule:
    is_full = leaf_size is None and distance is None and degrees is None
    if is_full and depth is None:
        raise ValueError("give depth, or a rule for stopping such as leaf_size")
    depth = _DEEPEST if depth is None else as_count(depth, "depth", 0, _DEEPEST)
    min_depth = as_count(min_depth, "min_depth", 0, depth)
    leaf_size = 1 if leaf_size is None else as_count(leaf_size, "leaf_size", 1)
    # At zero, rounding alone would decide.
    if distance is not None and (distance := as_length(distance, "max_plane_distance")) == 0:
        raise ValueError("max_plane_distance must be above zero")
    sine = None
    if degrees is not None:
        if not 0 < as_length(degrees, "max_normal_degrees") < 90:
            raise ValueError(f"max_normal_degrees must lie between 0 and 90, not {degrees!r}")
        if normals is None:
            raise ValueError("max_normal_degrees needs normals; try normals=estimate_normals(...)")
        sine = math.sin(math.radians(degrees))
    return SplitRule(depth, depth if is_full else min_depth, leaf_size, distance, sine)


def _check_halving(lattice: Lattice) -> Lattice:
    """Cells must be exactly half their parents, which the smallest floats cannot be."""
    if (size := min(axis.size for axis in lattice.axes)) < sys.float_info.min:
        raise ValueError(f"cells of size {size} are too small for float64; give a lower depth")
    return lattice
