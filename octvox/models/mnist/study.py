"""The study's two convolutional networks, which differ only in how they read the depth axis."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import numpy as np
from jax import Array
from jax.nn import relu
from numpy.typing import NDArray

from octvox.datasets.dataset import Item
from octvox.models.layers import BatchNorm, Conv, Dense, Mode, dropout, max_pool
from octvox.models.mnist.cubes import as_cube
from octvox.models.model import Batch, NeuralModel
from octvox.models.recipe import Recipe


class StudyNetwork(eqx.Module):
    convs: list[Conv]
    norm: BatchNorm
    hidden: list[Dense]
    logits: Dense

    def __init__(self, axes: int, hidden: Sequence[int], classes: int, rng: np.random.Generator):
        channels = [16 if axes == 2 else 1, 8, 16, 32, 64]
        widths = [4**axes * 64, *hidden]
        self.convs = [Conv(*pair, (3,) * axes, rng) for pair in itertools.pairwise(channels)]
        self.norm = BatchNorm(64)
        self.hidden = [Dense(*pair, rng) for pair in itertools.pairwise(widths)]
        self.logits = Dense(widths[-1], classes, rng, gain=0.1)

    def __call__(self, x: Array, mode: Mode) -> Array:
        a, b, c, d = self.convs
        x = max_pool(relu(b(relu(a(x.astype(np.float32))))))
        x = max_pool(self.norm(relu(d(relu(c(x)))), mode))
        x = dropout(x, 0.25, mode).reshape(len(x), -1)
        for layer in self.hidden:
            x = dropout(relu(layer(x)), 0.5, mode)
        return self.logits(x)


@dataclass(frozen=True, kw_only=True)
class CNN3D(NeuralModel):
    """Four 3D convolutions, then dense layers of the widths `hidden`."""

    hidden: tuple[int, ...] = (4096, 1024)

    axes: ClassVar[int] = 3
    recipe: ClassVar[Recipe] = Recipe(epochs=30, batch=86, schedule="plateau")
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "hidden": (256, 128),
        "epochs": 3,
        "batch": 16,
        "schedule": "cosine",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("hidden")

    def prepare(self, item: Item) -> NDArray[np.float16]:
        return np.ascontiguousarray(as_cube(item).T, np.float16)  # By z, y and then x, the depth.

    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        cubes = np.stack(items)
        return Batch(cubes if self.axes == 2 else cubes[..., None])

    def network(self, classes: int, rng: np.random.Generator) -> StudyNetwork:
        return StudyNetwork(self.axes, self.hidden, classes, rng)


@dataclass(frozen=True, kw_only=True)
class CNN2D(CNN3D):
    """The same in 2D, with the depth axis as 16 channels."""

    axes: ClassVar[int] = 2
    builtin_settings: ClassVar[Mapping[str, Any]] = {**CNN3D.builtin_settings, "epochs": 12}
