"""Points to voxel grids."""

from collections.abc import Mapping, Sequence
from typing import Any

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of
from octvox.backends.kernels import Array, VoxelJob, Voxels
from octvox.batches import home_of_batch
from octvox.voxels.batch import VoxelBatch
from octvox.voxels.features import Reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice, Placement
from octvox.voxels.request import Request, batch_requests, place


def voxelize(
    points: Any,
    resolution: int | Sequence[int] | Array | None = None,
    *,
    voxel_size: float | Sequence[float] | Array | None = None,
    bounds: Any = None,
    centroids: bool = False,
    inverse: bool = False,
    normals: Any = None,
    oriented: bool | None = None,
    features: Mapping[str, Any] | None = None,
    reduce: Reduce = None,
    backend: str | None = None,
) -> VoxelGrid:
    """Group points into the cells of a regular grid.

    Args:
        points: (N, 3) coordinates. Rows with NaN or infinity are dropped.
        resolution: Cells along each axis of a cube centred on the points, or of `bounds`.
        voxel_size: Instead of `resolution`, the side of a cell on the world lattice, or of
            cells counted from the low corner of `bounds`.
        bounds: `(lo, hi)`, a closed box outside which points are dropped.
        centroids: Also find each voxel's mean position.
        inverse: Also find each row's voxel.
        normals: (N, 3) normals to average in each voxel.
        oriented: True always takes their mean and False their dominant axis. By default a voxel
            gets the axis only where the signs disagree.
        features: Arrays with a row for each point, by name.
        reduce: "mean", "sum", "min", "max", "first" or "mode", for all features or by name.
            Floats and "rgb" default to "mean"; other integers have no default.
        backend: "native", "numba" or "cuda". By default it follows the input.

    Returns:
        The occupied cells, as arrays in the library and on the device of `points`.
    """
    placement = Placement(resolution, voxel_size, bounds)
    home = home_of(points)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        cloud = Request(points, normals, features, reduce, kernels)
        lattice = placement.fixed or placement.around(kernels.bounding_boxes([cloud.points])[0])
        [voxels] = kernels.voxelize([_job(cloud, lattice, centroids, inverse, oriented)])
        return _grid(cloud, lattice, voxels, home)


def voxelize_batch(
    clouds: Any,
    resolution: int | Sequence[int] | Array | None = None,
    *,
    voxel_size: float | Sequence[float] | Array | None = None,
    bounds: Any = None,
    centroids: bool = False,
    inverse: bool = False,
    normals: Any = None,
    oriented: bool | None = None,
    features: Mapping[str, Any] | None = None,
    reduce: Reduce = None,
    backend: str | None = None,
) -> VoxelBatch:
    """Voxelize many clouds at once, each exactly as `voxelize` would.

    `clouds` is a (B, N, 3) array, or a list of (N, 3) arrays of any sizes. `normals` and each
    feature hold one entry for each cloud, in either form.
    """
    placement = Placement(resolution, voxel_size, bounds)
    home = home_of_batch(clouds)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        requests = batch_requests(clouds, normals, features, reduce, kernels, "voxelize")
        placed = list(zip(requests, place(requests, placement, kernels), strict=True))
        jobs = [_job(*cloud, centroids, inverse, oriented) for cloud in placed]
        results = zip(placed, kernels.voxelize(jobs), strict=True)
        grids = [_grid(*cloud, voxels, home) for cloud, voxels in results]
    return VoxelBatch(grids, placement.around().shape)


def _job(
    cloud: Request, lattice: Lattice, centroids: bool, inverse: bool, oriented: bool | None
) -> VoxelJob:
    wanted = cloud.wanted(lattice, centroids, oriented)
    return VoxelJob(cloud.points, lattice.axes, bool(inverse), wanted)


def _grid(cloud: Request, lattice: Lattice, voxels: Voxels, home: Home) -> VoxelGrid:
    coords, counts, dropped, inverse, (centroids, normals, coherence, answers) = voxels
    features, real = cloud.features(answers, counts), cloud.points.dtype
    grid = VoxelGrid(
        coords, counts, dropped, centroids, inverse, normals, coherence, features, lattice, real
    )
    return grid._given_to(home)
