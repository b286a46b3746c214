"""What the octree models share: their settings, and the way from an item to a varied tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.datasets.dataset import Item
from octvox.models.model import Mirror, NeuralModel
from octvox.models.placing import as_shape

_RESOLUTIONS = 8, 16, 32, 64, 128, 256
_MOST_SHIFT = 1 / 16  # Of the cube's side.


class Surface(NamedTuple):
    """Points in a cube that is centred on their bounding box, in units of cells.

    Attributes:
        points: (3, P) from the centre of the first cell, so that cells' centres fit in bytes.
        reach: (3, 1) how far they go from the middle of the cube.
        normals: (3, P), or None.
    """

    points: NDArray[Any]
    reach: NDArray[Any]
    normals: NDArray[Any] | None = None


@dataclass(frozen=True, kw_only=True)
class OctreeModel(NeuralModel):
    """A network on octrees, whose items training varies before the trees are built.

    Attributes:
        resolution: Cells along the cube's side.
        stretch: Training shrinks each axis by up to this share, and shifts the result a little.
        mirror: The axes that are reversed, each half of the time.
        room: The rows set aside for each tree (see `shallow_octrees`). It affects only speed.
    """

    resolution: int = 64
    stretch: float = 0.2
    mirror: Mirror = "x"
    room: float = 3.25

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.resolution not in _RESOLUTIONS:
            raise ValueError(f"resolution must be one of {_RESOLUTIONS}, not {self.resolution}")
        if not 0 <= self.stretch < 1:
            raise ValueError(f"stretch must be from 0 to under 1, not {self.stretch}")
        if not 0 <= self.room <= self.resolution:
            raise ValueError(f"room must be from 0 to the resolution, not {self.room}")

    def room_for(self, rng: np.random.Generator | None) -> float:
        """Outside training, items come class by class, so a whole batch may be large ones."""
        return self.room * (2 if rng is None else 1)

    def cells_of(self, item: Item, with_normals: bool) -> Surface:
        """The centres of the cells that its triangles touch, or that its points are in."""
        cloud = as_shape(item)
        if cloud.faces is not None:
            grid = octvox.voxelize_mesh(
                cloud.points, cloud.faces, self.resolution, normals=with_normals
            )
        else:
            normals = cloud.normals if with_normals else None
            if with_normals and normals is None:
                normals = octvox.estimate_normals(cloud.points)
            grid = octvox.voxelize(cloud.points, self.resolution, normals=normals)
        return self.surface(grid.coords.astype(np.uint8), grid.normals)

    def surface(self, points: NDArray[Any], normals: NDArray[Any] | None = None) -> Surface:
        offsets = np.abs(points - np.float32(self.resolution - 1) / 2)
        reach = np.nanmax(offsets, axis=0, initial=0)[:, None]
        normals = None if normals is None else np.ascontiguousarray(normals.T, np.float16)
        return Surface(np.ascontiguousarray(points.T), reach, normals)

    def trees(
        self, items: Sequence[Surface], rng: np.random.Generator | None, view: int, **options: Any
    ) -> octvox.OctreeBatch:
        """Full trees in a cube centred on zero. `options` are for `build_octree_batch`."""
        half, clouds, normals = self.resolution / 2, [], []
        for item in items:
            scale, shift = self._variation(item, rng, view)
            points = item.points * scale + (shift - np.float32(half - 0.5) * scale)
            clouds.append(points.clip(-half, half, out=points).T)
            if item.normals is not None:
                normals.append((item.normals / scale).T)
        depth = self.resolution.bit_length() - 1
        return octvox.build_octree_batch(
            clouds, depth, bounds=(-half, half), normals=normals or None, **options
        )

    def _variation(
        self, item: Surface, rng: np.random.Generator | None, view: int
    ) -> NDArray[np.float32]:
        """(2, 3, 1) scales and shifts. The first views only mirror, and later ones are seeded."""
        axes = [axis for axis in range(3) if "xyz"[axis] in self.mirror]
        number, flips = divmod(view, 2 ** len(axes))
        if rng is not None:
            flips = int(rng.integers(2 ** len(axes)))
        elif number:
            rng = np.random.default_rng(number)
        scale, shift = np.ones((3, 1)), np.zeros((3, 1))
        if rng is not None and self.stretch:
            # A third are left at full length, as they all are in view 0.
            scale = np.minimum(1 + self.stretch * rng.uniform(-1, 0.5, (3, 1)), 1)
            slack = np.maximum(self.resolution / 2 - 0.5 - item.reach * scale, 0)
            shift = rng.uniform(-1, 1, (3, 1)) * np.minimum(slack, self.resolution * _MOST_SHIFT)
        scale[[axis for bit, axis in enumerate(axes) if flips >> bit & 1]] *= -1
        return np.array([scale, shift], np.float32)
