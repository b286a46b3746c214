"""The paper's network, with a tower for each resolution."""

from collections.abc import Sequence

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models.layers import Conv, Dense, Mode, dropout, max_pool
from octvox.models.voxnet.grids import CERTAIN, SIDE
from octvox.models.warps import Warps, warp

_LEAK = 0.1


def pooled_side(kernels: Sequence[int]) -> int:
    """Cells along each axis after the convolutions, the first of stride 2, and the pool."""
    return ((SIDE - kernels[0]) // 2 + 1 - sum(kernel - 1 for kernel in kernels[1:])) // 2


class Tower(eqx.Module):
    convs: list[Conv]
    dense: Dense

    def __init__(
        self, filters: Sequence[int], kernels: Sequence[int], hidden: int, rng: np.random.Generator
    ):
        self.convs = [
            Conv(inputs, outputs, (kernel,) * 3, rng, stride=1 if depth else 2, padding="valid")
            for depth, (inputs, outputs, kernel) in enumerate(
                zip((1, *filters), filters, kernels, strict=False)
            )
        ]
        # Most of the input is one value, which would start the units far from zero.
        self.dense = Dense(pooled_side(kernels) ** 3 * filters[-1], hidden, rng, gain=0.3)

    def __call__(self, x: Array, mode: Mode) -> Array:
        for conv in self.convs[:-1]:
            x = dropout(jax.nn.leaky_relu(conv(x), _LEAK), 0.2, mode)  # (B, 14, 14, 14, 32)
        x = jax.nn.leaky_relu(max_pool(self.convs[-1](x)), _LEAK)  # (B, 6, 6, 6, 32)
        x = dropout(x, 0.3, mode).reshape(len(x), -1)
        return dropout(jax.nn.relu(self.dense(x)), 0.4, mode)  # (B, 128)


class FusedTowers(eqx.Module):
    towers: list[Tower]
    logits: Dense
    unknown: float = eqx.field(static=True)

    def __call__(self, inputs: tuple[Array, Warps], mode: Mode) -> Array:
        grids, warps = inputs  # (B, 32, 32, 32, towers)
        # What a shift brings in is unknown.
        x = 2 * (warp(grids / CERTAIN - self.unknown, warps) + self.unknown) - 1
        hidden = [tower(x[..., i, None], mode) for i, tower in enumerate(self.towers)]
        return self.logits(jnp.concatenate(hidden, -1))
