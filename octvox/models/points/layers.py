"""Layers that treat every point alike."""

import itertools
from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu

from octvox.models.layers import BatchNorm, Dense, Mode, dropout, random_weights
from octvox.models.points.products import max_of_product, product


class Layer(eqx.Module):
    """A matrix, batch norm and ReLU, on the last axis."""

    weight: Array
    norm: BatchNorm

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator):
        self.weight = random_weights(rng, inputs, outputs)
        self.norm = BatchNorm(outputs)

    def __call__(self, x: Array, mode: Mode) -> Array:
        return self.finish(product(x, self.weight), mode)

    def finish(self, x: Array, mode: Mode) -> Array:
        """All but the matrix."""
        return relu(self.norm(x, mode))

    def pooled(self, x: Array, mode: Mode) -> Array:
        """(..., N, inputs) to (..., outputs). The maximum comes before the norm, and is cheaper."""
        return self.finish(max_of_product(x, self.weight), mode)

    def joined(self, x: Array, shared: Array, mode: Mode) -> Array:
        """On (B, N, C) with (B, D) joined to every row, which is multiplied only once."""
        own, common = jnp.split(self.weight, [x.shape[-1]])
        return self.finish(product(x, own) + (shared @ common)[:, None], mode)


def layers(widths: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    return [Layer(*pair, rng) for pair in itertools.pairwise(widths)]


def through(stack: Sequence[Layer], x: Array, mode: Mode) -> Array:
    for layer in stack:
        x = layer(x, mode)
    return x


class Head(eqx.Module):
    """Hidden layers, each followed by dropout, and then the logits."""

    hidden: list[Layer]
    logits: Dense
    share: float = eqx.field(static=True)

    def __init__(self, widths: Sequence[int], classes: int, share: float, rng: np.random.Generator):
        self.hidden = layers(widths, rng)
        self.logits = Dense(widths[-1], classes, rng, gain=0.1)
        self.share = share

    def __call__(self, x: Array, mode: Mode) -> Array:
        for layer in self.hidden:
            x = dropout(layer(x, mode), self.share, mode)
        return self.logits(x)
