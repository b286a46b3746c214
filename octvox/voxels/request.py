"""A cloud and the values to reduce over it, checked and ready for a grid's or a tree's kernel."""

from collections.abc import Mapping
from typing import Any

from octvox.backends.kernels import Array, Backend, Wanted
from octvox.batches import for_each_cloud, per_cloud
from octvox.checks import as_vectors, check_rows
from octvox.voxels.features import Feature, Reduce, check_features
from octvox.voxels.placement import Lattice, Placement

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

    def wanted(self, lattice: Lattice, centroids: bool, oriented: bool | None) -> Wanted:
        if centroids:
            check_summable(lattice)
        return Wanted(bool(centroids), self._normals, least_coherence(oriented), self._reductions)

    def features(self, answers: list[Array], counts: Array) -> dict[str, Array]:
        return {feature.name: feature.result(answers, counts) for feature in self._features}


def least_coherence(oriented: bool | None) -> float:
    if oriented not in (None, True, False):
        raise ValueError(f"oriented must be True, False or None, not {oriented!r}")
    return _LEAST_COHERENCE[oriented]


def batch_requests(
    clouds: Any, normals: Any, features: Any, reduce: Reduce, backend: Backend, single: str
) -> list[Request]:
    """One for each cloud. `single` names the function that takes one cloud."""
    clouds = per_cloud(clouds, "clouds")
    if not isinstance(clouds, list | tuple) and (clouds.ndim != 3 or clouds.shape[2] != 3):
        mend = f"use {single} for one cloud" if clouds.ndim < 3 else "try clouds[..., :3]"
        raise ValueError(f"clouds must be a list or (B, N, 3), not {clouds.shape}; {mend}")
    count = len(clouds)
    normals = [None] * count if normals is None else per_cloud(normals, "normals", count)
    named: list[Any] = [features] * count
    if isinstance(features, Mapping):
        split = {name: per_cloud(f, f"feature {name!r}", count) for name, f in features.items()}
        named = [{name: values[i] for name, values in split.items()} for i in range(count)]
    return for_each_cloud(
        count, lambda i: Request(clouds[i], normals[i], named[i], reduce, backend)
    )


def place(requests: list[Request], placement: Placement, backend: Backend) -> list[Lattice]:
    if placement.fixed is not None:
        return [placement.fixed] * len(requests)
    return list(map(placement.around, backend.bounding_boxes([r.points for r in requests])))


def check_summable(lattice: Lattice) -> None:
    for axis in lattice.axes:
        if abs(axis.corner) + axis.cells * axis.size > _LARGEST_SUMMED:
            raise ValueError(f"centroids of coordinates beyond {_LARGEST_SUMMED} may overflow")
