"""OctNet's U-net, which gives each point the class of its leaf."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

import octvox
from octvox.datasets.dataset import Item
from octvox.models.layers import Dense, Mode
from octvox.models.model import Batch, Mirror
from octvox.models.octnet.base import OctreeModel, Surface
from octvox.models.octnet.grid import Tier, row_count, shallow_octrees
from octvox.models.octnet.layers import Stage
from octvox.models.octnet.leaves import Leaves
from octvox.models.octnet.pooling import pool, unpool
from octvox.models.placing import as_shape
from octvox.models.recipe import Recipe

_INPUTS = 4  # Occupancy, and where the leaf's points are in the cube.


class UNet(eqx.Module):
    down: list[Stage]
    up: list[Stage]
    logits: Dense

    def __call__(self, inputs: tuple[Sequence[Tier], Array], mode: Mode) -> Array:
        tiers, x = inputs
        leaves, skips = Leaves.of(tiers), []
        for stage in self.down[:-1]:
            x = stage.on_leaves(x, leaves, mode)
            skips.append((x, leaves))
            x, leaves = pool(x, leaves), leaves.pooled()
        x = self.down[-1].on_leaves(x, leaves, mode)
        for stage, (skip, leaves) in zip(self.up[::-1], skips[::-1], strict=True):
            x = stage.on_leaves(jnp.concatenate([skip, unpool(x, leaves)], axis=1), leaves, mode)
        return self.logits(x)


@dataclass(frozen=True, kw_only=True)
class OctUNet(OctreeModel):
    """A part for each point of a cloud, or for each vertex of a mesh.

    Attributes:
        widths: The channels at each resolution, from the finest down.
        convolutions: How many each resolution has on the way down. On the way up it has one.
    """

    resolution: int = 32
    stretch: float = 0.3
    mirror: Mirror = "y"
    widths: tuple[int, ...] = (16, 32, 64, 128)
    convolutions: int = 2
    views: int = 8

    segments: ClassVar[bool] = True
    recipe: ClassVar[Recipe] = Recipe(epochs=14, batch=8, rate=4e-3, decay=0.05, smoothing=0.05)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "resolution": 16,
        "widths": (12, 16),
        "convolutions": 1,
        "views": 1,
        "epochs": 6,
        "rate": 2e-2,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("widths", "convolutions")
        if len(self.widths) > (most := self.resolution.bit_length()):
            raise ValueError(f"widths must be at most {most} values, not {len(self.widths)}")

    def prepare(self, item: Item) -> Surface:
        points = as_shape(item).points
        grid = octvox.voxelize(points, self.resolution)
        cells = (points - grid.origin) / grid.voxel_size - 0.5
        is_point = np.isfinite(points).all(axis=1, keepdims=True)
        return self.surface(np.where(is_point, cells, np.nan).astype(np.float32))

    def encode(self, items: Sequence[Surface], rng: np.random.Generator | None, view: int) -> Batch:
        trees = self.trees(items, rng, view)
        tiers, rows = shallow_octrees(trees, self.room_for(rng))
        features = np.zeros((row_count(tiers), _INPUTS), np.float32)
        features[rows, 0] = 1
        features[rows, 1:] = np.asarray(trees.leaves.centroids) * (4 / self.resolution)
        own_rows = np.split(rows, np.cumsum([len(tree) for tree in trees]))
        lookup = [np.append(own_rows[i], -1)[tree.inverse] for i, tree in enumerate(trees)]
        return Batch((tiers, features), lookup)

    def network(self, classes: int, rng: np.random.Generator) -> UNet:
        steps = list(itertools.pairwise((_INPUTS, *self.widths)))
        down = [Stage([fine, *self.convolutions * [coarse]], rng) for fine, coarse in steps]
        up = [Stage([fine + coarse, fine], rng) for fine, coarse in steps[1:]]
        return UNet(down, up, Dense(self.widths[0], classes, rng, gain=0.1))
