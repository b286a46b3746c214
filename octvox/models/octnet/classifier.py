"""OctNet's classifier."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import numpy as np
from jax import Array

from octvox.datasets.dataset import Item
from octvox.models.layers import Mode
from octvox.models.model import Batch
from octvox.models.octnet.base import OctreeModel, Surface
from octvox.models.octnet.grid import Tier, row_count, shallow_octrees
from octvox.models.octnet.layers import Head, Stage
from octvox.models.octnet.leaves import Leaves
from octvox.models.octnet.pooling import pool
from octvox.models.recipe import Recipe


class Classifier(eqx.Module):
    stages: list[Stage]
    head: Head

    def __call__(self, inputs: tuple[Sequence[Tier], Array], mode: Mode) -> Array:
        tiers, occupied = inputs
        x, leaves = occupied[:, None].astype(np.float32), Leaves.of(tiers)
        for stage in self.stages:
            x, leaves = pool(stage.on_leaves(x, leaves, mode), leaves), leaves.pooled()
        return self.head(x.reshape(leaves.shape[0], -1), mode)  # By now a small dense grid.


@dataclass(frozen=True, kw_only=True)
class OctNet(OctreeModel):
    """Occupancy on shallow octrees. It pools sooner than the paper's, so a CPU can train it.

    Attributes:
        widths: The channels that each convolution gives.
        stages: How many convolutions come before each pooling.
        hidden: The width of the dense layer.
    """

    widths: tuple[int, ...] = (8, 16, 32, 48, 64)
    stages: tuple[int, ...] = (1, 1, 2, 1)
    hidden: int = 256
    room: float = 3.0
    views: int = 4

    recipe: ClassVar[Recipe] = Recipe(epochs=12, rate=2e-3, decay=0.05, smoothing=0.1, balance=1.0)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "resolution": 16,
        "widths": (8, 16, 32),
        "stages": (1, 1, 1),
        "hidden": 64,
        "views": 1,
        "epochs": 6,
        "rate": 5e-3,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("widths", "stages", "hidden")
        if len(self.stages) < 3 or 2 ** len(self.stages) > self.resolution:
            most = self.resolution.bit_length() - 1
            raise ValueError(f"stages must be 3 to {most} values, not {len(self.stages)}")
        if sum(self.stages) != len(self.widths):
            raise ValueError(
                f"stages has {sum(self.stages)} convolutions, but widths has {len(self.widths)}"
            )

    def prepare(self, item: Item) -> Surface:
        return self.cells_of(item, with_normals=False)

    def encode(self, items: Sequence[Surface], rng: np.random.Generator | None, view: int) -> Batch:
        trees = self.trees(items, rng, view, centroids=False)
        tiers, rows = shallow_octrees(trees, self.room_for(rng))
        occupied = np.zeros(row_count(tiers), bool)
        occupied[rows] = True
        return Batch((tiers, occupied))

    def network(self, classes: int, rng: np.random.Generator) -> Classifier:
        widths, ends = (1, *self.widths), itertools.accumulate(self.stages, initial=0)
        stages = [Stage(widths[first : last + 1], rng) for first, last in itertools.pairwise(ends)]
        cells = (self.resolution >> len(stages)) ** 3
        return Classifier(stages, Head(cells * widths[-1], self.hidden, classes, rng))
