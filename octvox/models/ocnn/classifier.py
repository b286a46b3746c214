"""O-CNN's classifier."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.datasets.dataset import Item
from octvox.models.layers import Mode
from octvox.models.model import Batch
from octvox.models.ocnn import cells
from octvox.models.octnet.base import OctreeModel, Surface
from octvox.models.octnet.grid import padded
from octvox.models.octnet.layers import Head, Stage
from octvox.models.recipe import Recipe

_FIRSTS, _SECONDS = np.triu_indices(3)


class Classifier(eqx.Module):
    stages: list[Stage]
    head: Head
    oriented: bool = eqx.field(static=True)

    def __call__(self, inputs: tuple[Sequence[cells.Cells], Array], mode: Mode) -> Array:
        levels, normals = inputs
        x = normals.astype(np.float32)
        if not self.oriented:  # Products of two components are the same for either sign.
            x = x[:, _FIRSTS] * x[:, _SECONDS]
        x = jnp.pad(x, ((0, 0), (1, 0)), constant_values=1)  # A cell with no normal still shows.
        tables = cells.neighbour_tables(levels)
        for stage, level, table in zip(self.stages, levels[::-1], tables[::-1], strict=True):
            convolution = functools.partial(cells.convolve, neighbours=table)
            x = cells.pool(stage(x, convolution, level.slots >= 0, mode), level)
        return self.head(x.reshape(-1, cells.TOP_SIDE**3 * x.shape[1]), mode)


@dataclass(frozen=True, kw_only=True)
class OCNN(OctreeModel):
    """Mean normals on occupied cells. A cloud with no normals has them estimated.

    Attributes:
        width: The channels at the finest level. They double at each level up to the 8-cube.
        convolutions: How many each level has.
        hidden: The width of the dense layer.
        oriented: Trust the normals' signs. By default only their axes count.
    """

    resolution: int = 32
    width: int = 16
    convolutions: int = 1
    hidden: int = 128
    oriented: bool = False
    views: int = 8

    recipe: ClassVar[Recipe] = Recipe(epochs=24, rate=2e-3, decay=0.05, smoothing=0.1, balance=1.0)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "resolution": 16,
        "width": 8,
        "hidden": 64,
        "views": 1,
        "epochs": 6,
        "rate": 5e-3,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("width", "convolutions", "hidden")

    def prepare(self, item: Item) -> Surface:
        return self.cells_of(item, with_normals=True)

    def encode(self, items: Sequence[Surface], rng: np.random.Generator | None, view: int) -> Batch:
        trees = self.trees(items, rng, view, centroids=False, oriented=self.oriented)
        levels = cells.occupied_cells(trees, self.room_for(rng))
        normals = np.asarray(trees.level(trees[0].depth).normals)
        return Batch((levels, padded(normals, len(levels[-1].slots), fill=0)))

    def network(self, classes: int, rng: np.random.Generator) -> Classifier:
        levels = self.resolution.bit_length() - 1 - cells.TOP_DEPTH
        widths = [4 if self.oriented else 7, *(self.width << level for level in range(levels))]
        stages = [
            Stage([fine, *self.convolutions * [coarse]], rng)
            for fine, coarse in itertools.pairwise(widths)
        ]
        head = Head(cells.TOP_SIDE**3 * widths[-1], self.hidden, classes, rng)
        return Classifier(stages, head, self.oriented)
