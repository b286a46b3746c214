"""The layers of the octree networks. Features are (N, C), a row for each leaf or cell."""

import itertools
from collections.abc import Callable, Sequence

import equinox as eqx
import jax
import numpy as np
from jax import Array

from octvox.models.layers import BatchNorm, Dense, Mode, dropout, random_weights
from octvox.models.octnet.convolution import convolve
from octvox.models.octnet.leaves import Leaves

type Convolution = Callable[[Array, Array], Array]


class Stage(eqx.Module):
    """Convolutions at one resolution, from width to width, each with batch norm and ReLU."""

    kernels: list[Array]
    norms: list[BatchNorm]

    def __init__(self, widths: Sequence[int], rng: np.random.Generator):
        self.kernels = [random_weights(rng, 3, 3, 3, *pair) for pair in itertools.pairwise(widths)]
        self.norms = [BatchNorm(width) for width in widths[1:]]

    def __call__(self, x: Array, convolution: Convolution, real: Array | None, mode: Mode) -> Array:
        for kernel, norm in zip(self.kernels, self.norms, strict=True):
            x = jax.nn.relu(norm(convolution(x, kernel), mode, real))
        return x

    def on_leaves(self, x: Array, leaves: Leaves, mode: Mode) -> Array:
        """In the norms each leaf counts once, or empty space would drown the surface."""
        return self(x, lambda x, kernel: convolve(x, kernel, leaves), leaves.volumes() > 0, mode)


class Head(eqx.Module):
    """From the last grid, flattened to (B, inputs), to logits."""

    hidden: Dense
    norm: BatchNorm
    logits: Dense

    def __init__(self, inputs: int, hidden: int, classes: int, rng: np.random.Generator):
        self.hidden, self.norm = Dense(inputs, hidden, rng), BatchNorm(hidden)
        self.logits = Dense(hidden, classes, rng, gain=0.1)

    def __call__(self, x: Array, mode: Mode) -> Array:
        x = jax.nn.relu(self.norm(self.hidden(dropout(x, 0.5, mode)), mode))
        return self.logits(x)
