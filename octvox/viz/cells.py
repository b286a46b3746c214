"""A grid's cells as NumPy arrays, which can be merged for display."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from octvox.backends.arrays import on_host, unwrap
from octvox.lidar import TracedGrid
from octvox.voxels import VoxelGrid, voxelize
from octvox.voxels.attributes import fitting_reduction

# The last puts any grid in one cell.
_FACTORS = sorted({round(1.2**power) for power in range(120)})


def drawable(features: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """The features that have one number for each row, and "rgb"."""
    kept = {}
    for name, given in features.items():
        values = unwrap(on_host(given))
        if values.dtype.kind not in "biuf":
            continue
        if values.shape[1:] in ((), (1,)):
            kept[str(name)] = values.reshape(len(values))
        elif name == "rgb" and values.shape[1:] in ((3,), (4,)):
            kept[name] = values[:, :3]
    return kept


def reductions(features: Mapping[str, NDArray[Any]]) -> dict[str, str]:
    return {name: fitting_reduction(name, values.dtype) for name, values in features.items()}


@dataclass(frozen=True)
class Cells:
    coords: NDArray[Any]
    counts: NDArray[Any]
    normals: NDArray[Any] | None
    features: dict[str, NDArray[Any]]
    is_traced: bool

    @classmethod
    def of(cls, grid: VoxelGrid, *, with_free: bool = False) -> Cells:
        """The occupied cells, and if asked those that rays only passed."""
        counts, normals = on_host(grid.counts), on_host(grid.normals)
        rows = slice(None) if with_free or counts.all() else counts > 0
        return cls(
            on_host(grid.coords)[rows],
            counts[rows],
            None if normals is None else normals[rows],
            {name: values[rows] for name, values in drawable(grid.features).items()},
            isinstance(grid, TracedGrid),
        )

    def merged(self, factors: ArrayLike, first: ArrayLike = 0) -> Cells:
        """Blocks of cells as one each, numbered from the block that starts at cell `first`."""
        coords = self.coords - np.asarray(first)
        if not len(coords) or (np.asarray(factors) == 1).all():
            return replace(self, coords=coords)
        # No drawable feature has a name that is not text.
        features: dict[Any, Any] = {None: self.counts, **self.features}
        sums: list[Any] = [None, "hits", "passes"] if self.is_traced else [None]
        reduce = reductions(self.features) | dict.fromkeys(sums, "sum")
        blocks: Any = voxelize(
            coords // factors, voxel_size=1, normals=self.normals, features=features, reduce=reduce
        )
        counts, coords = blocks.features.pop(None), blocks.coords + blocks.offset
        return Cells(coords, counts, blocks.normals, blocks.features, self.is_traced)

    def factor_for(self, most: int) -> int:
        """A small side of block that leaves no more than so many."""
        if len(self.coords) <= most:
            return 1
        places = self.coords.astype(np.float64)

        def fits(factor: int) -> bool:
            return len(voxelize(places, voxel_size=factor)) <= most

        return int(_FACTORS[bisect.bisect_left(_FACTORS, True, key=fits)])
