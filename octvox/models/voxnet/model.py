"""VoxNet's settings, and its turned grids."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from octvox.checks import as_count
from octvox.datasets.dataset import Item
from octvox.io.cloud import PointCloud
from octvox.models.layers import Dense
from octvox.models.model import Batch, Network
from octvox.models.placing import as_shape, box_of, cube_around
from octvox.models.recipe import Recipe
from octvox.models.voxnet.grids import SIDE, UNKNOWN, Kind, chances, turned
from octvox.models.voxnet.network import FusedTowers, Tower, pooled_side
from octvox.models.warps import WarpedModel


@dataclass(frozen=True, kw_only=True)
class VoxNet(WarpedModel):
    """
    Attributes:
        grid: What a cell holds. "solid" is "hit" with the inside of a mesh filled.
        voxel_sizes: In the data's units, each with a tower of its own. With none, each shape is
            scaled to fit.
        sensor: Where the rays start, in the data's coordinates. By default they come straight down.
        turns: Even steps about z. The first views are these.
        filters, kernels, hidden: The convolutions' widths and sides, and the dense layer's width.
    """

    grid: Kind = "hit"
    voxel_sizes: tuple[float, ...] = ()
    sensor: tuple[float, float, float] | None = None
    turns: int = 12
    views: int = 12
    filters: tuple[int, ...] = (32, 32)
    kernels: tuple[int, ...] = (5, 3)
    hidden: int = 128

    recipe: ClassVar[Recipe] = Recipe(epochs=24, decay=0.05, smoothing=0.1, balance=0.5)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "filters": (16, 16),
        "epochs": 4,
        "batch": 16,
        "views": 4,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.turns, "turns", least=1, most=360)
        self.check_counts("filters", "kernels", "hidden")
        if not all(size > 0 for size in self.voxel_sizes):
            raise ValueError(f"voxel_sizes must be above 0, not {self.voxel_sizes}")
        if len(self.filters) != len(self.kernels):
            raise ValueError("filters and kernels must each have a value for every convolution")
        if pooled_side(self.kernels) < 1:
            raise ValueError(f"kernels of {self.kernels} leave nothing of a {SIDE}-cube")

    @property
    def window(self) -> float | None:
        return SIDE * max(self.voxel_sizes) if self.voxel_sizes else None

    def network(self, classes: int, rng: np.random.Generator) -> Network:
        towers = [Tower(self.filters, self.kernels, self.hidden, rng) for _ in self._sizes]
        logits = Dense(len(towers) * self.hidden, classes, rng, gain=0.1)
        return FusedTowers(towers, logits, UNKNOWN[self.grid])

    def prepare(self, item: Item) -> NDArray[np.uint8]:
        """(T, 32, 32, 32, towers), for the turns that are no quarter turn of an earlier one."""
        shape, count = as_shape(item), self.turns // math.gcd(self.turns, 4)
        return np.stack([self._grids(shape, math.tau * turn / self.turns) for turn in range(count)])

    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        turns = (
            [view % self.turns] * len(items)
            if rng is None
            else rng.integers(self.turns, size=len(items))
        )
        grids = np.empty((len(items), *items[0].shape[1:]), np.uint8)
        for grid, held, turn in zip(grids, items, turns, strict=True):
            first = turn % len(held)
            grid[...] = np.rot90(held[first], (turn - first) * 4 // self.turns)
        return Batch((grids, self.warps(len(items), rng, view if view >= self.turns else 0)))

    @property
    def _sizes(self) -> Sequence[float | None]:
        return self.voxel_sizes or [None]

    def _grids(self, shape: PointCloud, angle: float) -> NDArray[np.uint8]:
        shape = PointCloud(turned(shape.points, angle), faces=shape.faces)
        sensor = None if self.sensor is None else turned(np.array(self.sensor), angle)
        box = box_of(shape.points)
        cubes = [cube_around(box, SIDE, self.shift, size) for size in self._sizes]
        return np.stack([chances(shape, self.grid, cube, sensor) for cube in cubes], -1)
