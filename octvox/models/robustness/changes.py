"""One item, thinned, turned or made noisy."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.datasets.dataset import Item
from octvox.datasets.sketches.drawing import Drawing
from octvox.io.cloud import PointCloud
from octvox.models.mnist.cubes import as_cube
from octvox.models.placing import as_shape
from octvox.models.robustness.levels import Axis, Level

# The size of the cloud that stands in for a mesh or a cube, as in the PointNet study.
SAMPLED_POINTS = 10_000
# Each use of chance has its own stream, so that no level depends on which others there are.
_THINNING, _SAMPLING, _NOISE = range(3)


@dataclass(frozen=True, eq=False)
class Original:
    """An item, and its changed forms. Each is None where it would be the item itself.

    Attributes:
        source: A cloud, a mesh or a cube of densities.
        seed, row: All that chance depends on.
    """

    source: PointCloud | NDArray[Any]
    seed: int
    row: int

    @staticmethod
    def of(item: Item, seed: int, row: int) -> Original:
        if isinstance(item, Drawing):
            raise ValueError("it is a drawing, and has no points in 3D")
        is_shape = isinstance(item, PointCloud) or np.shape(item)[1:] == (3,)
        return Original(as_shape(item) if is_shape else as_cube(item), seed, row)

    def at(self, level: Level, axis: Axis) -> PointCloud | None:
        match level.sweep:
            case "points":
                return self.thinned(int(level.value))
            case "angles":
                return self.turned(level.value, axis)
            case "noise":
                return self.noisy(level.value)

    def thinned(self, count: int) -> PointCloud | None:
        """The points of a smaller count are among those of a larger one."""
        if self._cloud is not self.source:
            return self._sampled(count)
        cloud, finite = self._cloud, np.flatnonzero(self._is_finite)
        if len(finite) <= count:
            return None
        return cloud.take(np.sort(self._rng(_THINNING).permutation(finite)[:count]))

    def turned(self, degrees: float, axis: Axis) -> PointCloud | None:
        """Anticlockwise, seen from the axis's positive end. Only a cube has to become points."""
        shape = self.source if isinstance(self.source, PointCloud) else self._cloud
        if not degrees:
            return None if shape is self.source else shape
        turn = _turn(degrees, axis)
        with np.errstate(invalid="ignore"):  # A row that is no point stays so.
            points = (shape.points - self._centroid) @ turn + self._centroid
            normals = None if shape.normals is None else shape.normals @ turn
        return replace(shape, points=points, normals=normals)

    def noisy(self, share: float) -> PointCloud | None:
        """With no normals, since those of the clean surface would give its shape away."""
        cloud = self._cloud
        if not share and cloud is self.source and cloud.normals is None:
            return None
        radius = np.linalg.norm(cloud.points[self._is_finite] - self._centroid, axis=1).max()
        offsets = self._rng(_NOISE).normal(0, share * radius, cloud.points.shape)
        return PointCloud(cloud.points + offsets, features=cloud.features)

    @functools.cached_property
    def _cloud(self) -> PointCloud:
        if isinstance(self.source, PointCloud) and self.source.faces is None:
            return self.source
        return self._sampled(SAMPLED_POINTS)

    @functools.cached_property
    def _is_finite(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self._cloud.points).all(axis=1))

    @functools.cached_property
    def _centroid(self) -> NDArray[np.float64]:
        return np.asarray(self._cloud.points[self._is_finite].mean(axis=0, dtype=np.float64))

    def _sampled(self, count: int) -> PointCloud:
        rng, source = self._rng(_SAMPLING), self.source
        if not isinstance(source, PointCloud):
            return PointCloud(_points_in_cells(source, count, rng))
        seed = int(rng.integers(2**63))
        return PointCloud(*octvox.sample_mesh(source.points, source.faces, count, seed=seed))

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.row, stream])


def _turn(degrees: float, axis: Axis) -> NDArray[np.float64]:
    """For row vectors. Rounded, so that a quarter turn is exact."""
    angle = np.radians(degrees)
    cos, sin = np.round([np.cos(angle), np.sin(angle)], 15)
    about_x = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    return np.roll(about_x, "xyz".index(axis), axis=(0, 1))


def _points_in_cells(cube: NDArray[Any], count: int, rng: np.random.Generator) -> NDArray[Any]:
    """Each picks a cell by its density, and lies anywhere in it."""
    draws, running = rng.random((count, 4)), cube.cumsum(dtype=np.float64)
    cells = running.searchsorted(draws[:, 0] * running[-1], "right")
    return np.asarray(np.column_stack(np.unravel_index(cells, cube.shape)) + draws[:, 1:])
