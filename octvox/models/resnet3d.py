"""A small residual network on a shape's surface, its inside and its normals."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from octvox import estimate_normals, voxelize, voxelize_mesh
from octvox.checks import as_count
from octvox.datasets.dataset import Item
from octvox.models.layers import BatchNorm, Conv, Dense, Mode, dropout
from octvox.models.model import Batch, Network
from octvox.models.placing import as_shape, box_of, cube_around
from octvox.models.recipe import Recipe
from octvox.models.warps import WarpedModel, Warps, warp

# Surface, solid, and the size of the normal along each axis: its sign would hang on the winding.
_CHANNELS = 5


class Unit(eqx.Module):
    conv: Conv
    norm: BatchNorm

    def __init__(
        self,
        inputs: int,
        outputs: int,
        rng: np.random.Generator,
        stride: int = 1,
        scale: float = 1.0,
    ):
        self.conv = Conv(inputs, outputs, (3, 3, 3), rng, stride=stride, bias=False)
        self.norm = BatchNorm(outputs, scale)

    def __call__(self, x: Array, mode: Mode) -> Array:
        return self.norm(self.conv(x), mode)


class Stage(eqx.Module):
    """Halves the grid, then adds a residual that starts small."""

    down: Unit
    first: Unit
    second: Unit

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator):
        self.down = Unit(inputs, outputs, rng, stride=2)
        self.first = Unit(outputs, outputs, rng)
        self.second = Unit(outputs, outputs, rng, scale=0.2)

    def __call__(self, x: Array, mode: Mode) -> Array:
        x = jax.nn.relu(self.down(x, mode))
        return jax.nn.relu(x + self.second(jax.nn.relu(self.first(x, mode)), mode))


class Residual(eqx.Module):
    stem: Unit
    stages: list[Stage]
    logits: Dense

    def __call__(self, inputs: tuple[Array, Warps], mode: Mode) -> Array:
        grids, warps = inputs
        x = warp(grids / 255, warps)  # (B, n, n, n, 5)
        # Pooling forgets where things are, so each occupied cell is told its place.
        places = jnp.stack(jnp.meshgrid(*[jnp.linspace(-1, 1, x.shape[1])] * 3, indexing="ij"), -1)
        x = jax.nn.relu(self.stem(jnp.concatenate([x, x[..., 1:2] * places], -1), mode))
        for stage in self.stages:
            x = stage(x, mode)
        return self.logits(dropout(x.mean((1, 2, 3)), 0.2, mode))


@dataclass(frozen=True, kw_only=True)
class ResNet3D(WarpedModel):
    """For shapes that face one way: it is trained with no turns.

    Attributes:
        resolution: Cells along each axis, of which `shift` at each end are left empty.
        widths: The channels at full resolution, and after each halving.
    """

    resolution: int = 24
    widths: tuple[int, ...] = (12, 24, 48, 96)
    shift: int = 1
    stretch: float = 0.15
    views: int = 12

    recipe: ClassVar[Recipe] = Recipe(epochs=14, rate=3e-3, decay=0.05, smoothing=0.2, balance=1.0)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "resolution": 16,
        "widths": (8, 16, 32),
        "views": 2,
        "epochs": 4,
        "batch": 16,
        "rate": 5e-3,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.resolution, "resolution", least=2 * self.shift + 2, most=128)
        self.check_counts("widths")

    def network(self, classes: int, rng: np.random.Generator) -> Network:
        stem = Unit(_CHANNELS + 3, self.widths[0], rng)
        stages = [
            Stage(inputs, outputs, rng) for inputs, outputs in itertools.pairwise(self.widths)
        ]
        return Residual(stem, stages, Dense(self.widths[-1], classes, rng, gain=0.1))

    def prepare(self, item: Item) -> NDArray[np.uint8]:
        """(n, n, n, 5). A cloud has no inside, and gets estimated normals if it has none."""
        shape, side = as_shape(item), self.resolution
        bounds = cube_around(box_of(shape.points), side, self.shift)
        if shape.faces is None:
            normals = estimate_normals(shape.points) if shape.normals is None else shape.normals
            grid = voxelize(shape.points, side, bounds=bounds, normals=normals, oriented=False)
        else:
            grid = voxelize_mesh(shape.points, shape.faces, side, bounds=bounds, solid=True)
        assert grid.normals is not None
        surface = ~grid.features.get("inside", np.zeros(len(grid), bool))
        values = np.column_stack([surface, np.ones(len(grid)), np.abs(grid.normals)])
        dense = np.zeros((side, side, side, _CHANNELS), np.uint8)
        dense[tuple(grid.coords.T)] = np.rint(255 * values)
        return dense

    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        return Batch((np.stack(items), self.warps(len(items), rng, view)))
