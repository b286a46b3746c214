"""A grid that grows a chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from octvox.backends.arrays import home_of
from octvox.backends.kernels import Array
from octvox.io.cloud import PointCloud
from octvox.streaming.finish import join
from octvox.streaming.recipe import Recipe
from octvox.streaming.store import Store
from octvox.streaming.tally import tally, tally_cloud
from octvox.voxels.features import Reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Placement
from octvox.voxels.request import least_coherence


class GridBuilder:
    """Takes points in any number of chunks, and gives the grid that `voxelize` would of them all.

    The arguments are those of `voxelize`, but a `resolution` needs `bounds`. What does not fit in
    a few hundred megabytes is set aside in a temporary file.
    """

    def __init__(
        self,
        resolution: int | Sequence[int] | Array | None = None,
        *,
        voxel_size: float | Sequence[float] | Array | None = None,
        bounds: Any = None,
        centroids: bool = False,
        oriented: bool | None = None,
        reduce: Reduce = None,
        backend: str | None = None,
    ) -> None:
        placement = Placement(resolution, voxel_size, bounds)
        if placement.needs_extent:
            raise ValueError(
                "a resolution depends on the extent of all the points, which no chunk knows: "
                "add bounds=, or use voxel_size="
            )
        recipe = Recipe(placement, bool(centroids), least_coherence(oriented), reduce, backend)
        self._store = Store(recipe)
        self._token: Array | None = None  # In the library of the first chunk.

    def add(
        self, points: Any, *, normals: Any = None, features: Mapping[str, Any] | None = None
    ) -> None:
        """Add (N, 3) points, or a `PointCloud`, whose attributes get the reductions that fit them.

        A chunk that lacks normals or a feature that others have counts as holding NaN there.
        If this raises, nothing was added.
        """
        if not isinstance(points, PointCloud):
            self._store.extend(tally(self._store.recipe, points, normals, features))
        elif normals is None and features is None:
            self._store.extend(tally_cloud(self._store.recipe, points))
            points = points.points
        else:
            raise ValueError("a PointCloud brings its own normals and features")
        if self._token is None:
            self._token = home_of(points).token()

    def merge(self, other: GridBuilder) -> None:
        """Add all that a builder with the same arguments has, as if its chunks came next."""
        centroids = self._store.recipe.centroids
        if not isinstance(other, GridBuilder) or other._store.recipe.centroids != centroids:
            raise ValueError("only a GridBuilder with the same arguments can be merged")
        self._store.extend([other._store.tally])
        self._token = other._token if self._token is None else self._token

    def grid(self) -> VoxelGrid:
        """The grid of all the points so far, in the library of the first chunk."""
        return self._given(join(self._store.parts()))

    def parts(self) -> Iterator[VoxelGrid]:
        """That grid as runs of its voxels, one at a time, for one that is too large to hold.

        Each has the shape and origin of the whole. The first has its `dropped`.
        """
        return map(self._given, self._store.parts())

    def __repr__(self) -> str:
        outline = self._store.outline
        return f"<GridBuilder of {outline.rows:,} rows in {outline.lattice.shape}>"

    def _given(self, grid: VoxelGrid) -> VoxelGrid:
        home = home_of(self._token)
        with home.device():
            return grid._given_to(home)


def voxelize_chunks(
    chunks: Iterable[Any],
    resolution: int | Sequence[int] | Array | None = None,
    **arguments: Any,
) -> VoxelGrid:
    """The grid of chunks, each (N, 3) points or a `PointCloud`. The rest is for `GridBuilder`."""
    builder = GridBuilder(resolution, **arguments)
    for chunk in chunks:
        builder.add(chunk)
    return builder.grid()
