"""A 2D network on slices across a cube's thinnest axis, so that a turned digit lies flat again."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu

from octvox.checks import as_count, as_length
from octvox.datasets.dataset import Item
from octvox.models.layers import BatchNorm, Conv, Dense, Mode, dropout, max_pool
from octvox.models.mnist.cubes import as_cube
from octvox.models.mnist.slicing import SLICES, Frame, frames_of, slices
from octvox.models.model import Batch, NeuralModel
from octvox.models.recipe import Recipe

# An axis of inertia has no sign, so each of eight views takes one choice of the three.
_FLIPS = np.array(list(itertools.product([1, -1], repeat=3)), np.float32)
# Turned digits are the harder kind, so this share of the upright ones is trained on as if turned.
_AS_IF_TURNED = 0.3


class SliceNetwork(eqx.Module):
    convs: list[Conv]
    norms: list[BatchNorm]
    hidden: Dense
    logits: Dense
    size: int = eqx.field(static=True)
    jitter: float = eqx.field(static=True)

    def __init__(
        self, width: int, size: int, jitter: float, classes: int, rng: np.random.Generator
    ):
        widths = [SLICES + 1, *(width * n for n in (1, 1, 2, 2, 4, 4))]
        self.convs = [Conv(*pair, (3, 3), rng, bias=False) for pair in itertools.pairwise(widths)]
        self.norms = [BatchNorm(channels) for channels in [*widths[1:], 256]]
        self.hidden = Dense((size // 4) ** 2 * widths[-1], 256, rng)
        self.logits = Dense(256, classes, rng, gain=0.1)
        self.size, self.jitter = size, jitter

    def __call__(self, inputs: tuple[Array, Frame, Array], mode: Mode) -> Array:
        cubes, frame, upright = inputs
        x = slices(cubes, frame, self.size, self.jitter, mode.key() if mode.training else None)
        x /= 2 * x.mean((1, 2, 3), keepdims=True) + 1e-3
        # One more channel says whether up is known, which is what tells a 6 from a 9.
        x = jnp.concatenate([x, jnp.ones_like(x[..., :1]) * upright[:, None, None, None]], -1)
        for number, conv in enumerate(self.convs):
            x = relu(self.norms[number](conv(max_pool(x) if number in (2, 4) else x), mode))
        x = relu(self.norms[-1](self.hidden(x.reshape(len(x), -1)), mode))
        return self.logits(dropout(x, 0.3, mode))


@dataclass(frozen=True, kw_only=True)
class SliceNet(NeuralModel):
    """An upright cube is sliced as it stands, and any other along its axes of inertia.

    Attributes:
        width: The channels of the first two convolutions. Each later pair has twice as many.
        size: The side of a slice, in samples.
        jitter: Scales the random distortion of the slices in training.
    """

    views: int = 8
    width: int = 24
    size: int = 16
    jitter: float = 1.0

    recipe: ClassVar[Recipe] = Recipe(epochs=25, batch=64, rate=4e-3, decay=0.05, smoothing=0.1)
    builtin_settings: ClassVar[Mapping[str, Any]] = {
        "width": 16,
        "size": 12,
        "epochs": 8,
        "batch": 32,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.width, "width", least=1)
        as_count(self.size, "size", least=4)
        as_length(self.jitter, "jitter")

    def prepare(self, item: Item) -> Any:
        cube = as_cube(item)
        return np.ascontiguousarray(cube, np.float16), *frames_of(cube)

    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        cubes, inertial, standing = zip(*items, strict=True)
        upright = np.array([frame is not None for frame in standing])
        if rng is None:
            flips = _FLIPS[np.full(len(items), view % 8)]
        else:
            flips = rng.choice(_FLIPS, len(items))
            upright &= rng.random(len(items)) >= _AS_IF_TURNED
        flips[upright, 1:] = 1  # Only the order of its slices is free.
        frames = [(standing if up else inertial)[row] for row, up in enumerate(upright)]
        centres, axes = map(np.array, zip(*frames, strict=True))
        return Batch((np.stack(cubes), Frame(centres, axes * flips[..., None]), upright))

    def network(self, classes: int, rng: np.random.Generator) -> SliceNetwork:
        return SliceNetwork(self.width, self.size, self.jitter, classes, rng)
