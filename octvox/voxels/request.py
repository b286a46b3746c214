"""One cloud's way to the kernel and back: checked arguments, a job, and then a grid."""

from typing import Any

from octvox.backends.arrays import Home
from octvox.backends.kernels import Array, Backend, VoxelJob, Voxels
from octvox.checks import as_vectors, check_rows
from octvox.voxels.features import Feature, Reduce, check_features
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Lattice

# The coherence under which a voxel's normals give their axis instead of their mean.
_LEAST_COHERENCE = {None: 0.5, True: 0.0, False: 2.0}

# The sum of 2^31 coordinates up to this size is finite.
_LARGEST_SUMMED = 1e298


class Request:
    def __init__(
        self, points: Any, normals: Any, features: Any, reduce: Reduce, backend: Backend
    ) -> None:
        self.points = backend.adopt(as_vectors(points, "points"))
        self._normals = None
        if normals is not None:
            self._normals = backend.adopt(as_vectors(normals, "normals"))
            check_rows(self._normals, len(self.points), "normals")
        self._features: list[Feature] = []
        self._reductions: list[tuple[Array, int]] = []
        if features is not None or reduce is not None:
            self._features = check_features(features, reduce, len(self.points))
            self._reductions = [r for feature in self._features for r in feature.requests(backend)]

    def job(
        self, lattice: Lattice, centroids: bool, inverse: bool, oriented: bool | None
    ) -> VoxelJob:
        if oriented not in (None, True, False):
            raise ValueError(f"oriented must be True, False or None, not {oriented!r}")
        if centroids:
            _check_summable(lattice)
        return VoxelJob(
            self.points,
            lattice.axes,
            bool(centroids),
            bool(inverse),
            self._normals,
            _LEAST_COHERENCE[oriented],
            self._reductions,
        )

    def grid(self, voxels: Voxels, lattice: Lattice, home: Home) -> VoxelGrid:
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
            {feature.name: give(feature.result(answers, counts)) for feature in self._features},
            lattice,
            self.points.dtype,
        )


def _check_summable(lattice: Lattice) -> None:
    for start, size, offset, _, _, cells in lattice.axes:
        if abs(start + offset * size) + cells * size > _LARGEST_SUMMED:
            raise ValueError(f"centroids of coordinates beyond {_LARGEST_SUMMED} may overflow")
