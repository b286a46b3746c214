"""Points to voxel grids."""

from collections.abc import Mapping, Sequence
from typing import Any

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of
from octvox.backends.kernels import Array, Backend
from octvox.checks import as_numbers
from octvox.voxels.batch import VoxelBatch
from octvox.voxels.features import Reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Placement
from octvox.voxels.request import Request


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
        [voxels] = kernels.voxelize([cloud.job(lattice, centroids, inverse, oriented)])
        return cloud.grid(voxels, lattice, home)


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
    home = home_of(clouds[0] if isinstance(clouds, list | tuple) and clouds else clouds)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        checked = _check_clouds(clouds, normals, features, reduce, kernels)
        if placement.fixed is None:
            boxes = kernels.bounding_boxes([cloud.points for cloud in checked])
            lattices = [placement.around(box) for box in boxes]
        else:
            lattices = [placement.fixed] * len(checked)
        placed = list(zip(checked, lattices, strict=True))
        jobs = [cloud.job(lattice, centroids, inverse, oriented) for cloud, lattice in placed]
        results = zip(placed, kernels.voxelize(jobs), strict=True)
        grids = [cloud.grid(voxels, lattice, home) for (cloud, lattice), voxels in results]
    return VoxelBatch(grids, [axis.cells for axis in placement.around().axes])


def _check_clouds(
    clouds: Any, normals: Any, features: Any, reduce: Reduce, backend: Backend
) -> list[Request]:
    clouds = _per_cloud(clouds, "clouds")
    if not isinstance(clouds, list | tuple) and (clouds.ndim != 3 or clouds.shape[2] != 3):
        mend = "use voxelize for one cloud" if clouds.ndim < 3 else "try clouds[..., :3]"
        raise ValueError(f"clouds must be a list or (B, N, 3), not {clouds.shape}; {mend}")
    count = len(clouds)
    normals = [None] * count if normals is None else _per_cloud(normals, "normals", count)
    named: list[Any] = [features] * count
    if isinstance(features, Mapping):
        split = {name: _per_cloud(f, f"feature {name!r}", count) for name, f in features.items()}
        named = [{name: values[i] for name, values in split.items()} for i in range(count)]

    checked = []
    for i in range(count):
        try:
            checked.append(Request(clouds[i], normals[i], named[i], reduce, backend))
        except ValueError as error:
            raise ValueError(f"cloud {i}: {error}") from None
    return checked


def _per_cloud(values: Any, name: str, count: int | None = None) -> Any:
    if not isinstance(values, list | tuple):
        values = as_numbers(values, name)
    if count is not None and (getattr(values, "ndim", 1) == 0 or len(values) != count):
        raise ValueError(f"{name} must have an entry for each of the {count} clouds")
    return values
