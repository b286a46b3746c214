"""Points to voxel grids."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of
from octvox.backends.kernels import Array, Backend, VoxelJob, Voxels
from octvox.checks import as_numbers, as_vectors, check_rows
from octvox.voxels.batch import VoxelBatch
from octvox.voxels.features import Feature, Reduce, check_features
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice, Placement

# The coherence under which a voxel's normals give their axis instead of their mean.
_LEAST_COHERENCE = {None: 0.5, True: 0.0, False: 2.0}

# The sum of 2^31 coordinates up to this size is finite.
_LARGEST_SUMMED = 1e298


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
        cloud = _check_cloud(points, normals, features, reduce)
        return _make_grids([cloud], placement, centroids, inverse, oriented, kernels, home)[0]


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
        checked = _check_clouds(clouds, normals, features, reduce)
        grids = _make_grids(checked, placement, centroids, inverse, oriented, kernels, home)
    return VoxelBatch(grids, [axis.cells for axis in placement.around().axes])


class _Cloud(NamedTuple):
    points: Array
    normals: Array | None
    features: list[Feature]


def _check_cloud(points: Any, normals: Any, features: Any, reduce: Reduce) -> _Cloud:
    points = as_vectors(points, "points")
    if normals is not None:
        normals = as_vectors(normals, "normals")
        check_rows(normals, len(points), "normals")
    if features is None and reduce is None:
        return _Cloud(points, normals, [])
    return _Cloud(points, normals, check_features(features, reduce, len(points)))


def _check_clouds(clouds: Any, normals: Any, features: Any, reduce: Reduce) -> list[_Cloud]:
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
            checked.append(_check_cloud(clouds[i], normals[i], named[i], reduce))
        except ValueError as error:
            raise ValueError(f"cloud {i}: {error}") from None
    return checked


def _per_cloud(values: Any, name: str, count: int | None = None) -> Any:
    if not isinstance(values, list | tuple):
        values = as_numbers(values, name)
    if count is not None and (getattr(values, "ndim", 1) == 0 or len(values) != count):
        raise ValueError(f"{name} must have an entry for each of the {count} clouds")
    return values


def _make_grids(
    clouds: list[_Cloud],
    placement: Placement,
    centroids: bool,
    inverse: bool,
    oriented: bool | None,
    backend: Backend,
    home: Home,
) -> list[VoxelGrid]:
    if oriented not in (None, True, False):
        raise ValueError(f"oriented must be True, False or None, not {oriented!r}")
    points = [backend.adopt(cloud.points) for cloud in clouds]
    if placement.fixed is None:
        lattices = list(map(placement.around, backend.bounding_boxes(points)))
    else:
        lattices = [placement.fixed] * len(clouds)

    jobs = []
    least_coherence = _LEAST_COHERENCE[oriented]
    for (_, normals, features), rows, lattice in zip(clouds, points, lattices, strict=True):
        if centroids:
            _check_summable(lattice)
        normals = None if normals is None else backend.adopt(normals)
        requests = []
        for feature in features:
            requests += feature.requests(backend)
        jobs.append(
            VoxelJob(
                rows,
                lattice.axes,
                bool(centroids),
                bool(inverse),
                normals,
                least_coherence,
                requests,
            )
        )
    return list(map(_wrap, backend.voxelize(jobs), clouds, lattices, [home] * len(clouds)))


def _check_summable(lattice: Lattice) -> None:
    for start, size, offset, _, _, cells in lattice.axes:
        if abs(start + offset * size) + cells * size > _LARGEST_SUMMED:
            raise ValueError(f"centroids of coordinates beyond {_LARGEST_SUMMED} may overflow")


def _wrap(voxels: Voxels, cloud: _Cloud, lattice: Lattice, home: Home) -> VoxelGrid:
    coords, counts, dropped, centroids, inverse, normals, coherence, answers = voxels
    give = home.give
    return VoxelGrid(
        give(coords),
        give(counts),
        dropped,
        None if centroids is None else give(centroids),
        None if inverse is None else give(inverse),
        None if normals is None else give(normals),
        None if coherence is None else give(coherence),
        {feature.name: give(feature.result(answers, counts)) for feature in cloud.features},
        lattice,
        cloud.points.dtype,
    )
