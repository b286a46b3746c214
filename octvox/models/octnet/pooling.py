"""Pooling and unpooling by two. Larger leaves keep their values, so only the units move."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from octvox.models.gathered import take
from octvox.models.octnet.leaves import Leaves


def pool(x: Array, leaves: Leaves, reduce: Callable[..., Array] = jnp.max) -> Array:
    """Features of `leaves` to those of `leaves.pooled()`, by `jnp.max` or `jnp.mean`."""
    if not leaves.tiers:
        batch, half = leaves.pooled().shape[:2]
        blocks = x.reshape(batch, half, 2, half, 2, half, 2, -1)
        return reduce(blocks, axis=(2, 4, 6)).reshape(-1, x.shape[1])
    tier, end = leaves.tiers[-1], leaves.ends[-1]
    start = end - len(tier.whole)
    cells = jnp.concatenate([x[start:end], reduce(x[end:].reshape(-1, 8, x.shape[1]), axis=1)])
    units = reorder(cells, tier.places, jnp.concatenate([tier.whole, tier.split]))
    return jnp.concatenate([x[:start], units])


def unpool(x: Array, leaves: Leaves) -> Array:
    """Features of `leaves.pooled()` to those of `leaves`, each taking the value that covers it."""
    if not leaves.tiers:
        batch, half = leaves.pooled().shape[:2]
        blocks = x.reshape(batch, half, 1, half, 1, half, 1, -1)
        return jnp.tile(blocks, (1, 1, 2, 1, 2, 1, 2, 1)).reshape(-1, x.shape[1])
    tier = leaves.tiers[-1]
    start = leaves.ends[-1] - len(tier.whole)
    cells = reorder(x[start:], jnp.concatenate([tier.whole, tier.split]), tier.places)
    whole, split = jnp.split(cells, [len(tier.whole)])
    return jnp.concatenate([x[:start], whole, jnp.repeat(split, 8, axis=0)])


@jax.custom_vjp
def reorder(x: Array, rows: Array, inverse: Array) -> Array:
    """`take(x, rows)`, where no row is taken twice, so that its gradient is a gather too."""
    return take(x, rows)


def _forward(x: Array, rows: Array, inverse: Array) -> tuple[Array, Array]:
    return take(x, rows), inverse


def _backward(inverse: Array, slope: Array) -> tuple[Array, Any, Any]:
    return take(slope, inverse), None, None


reorder.defvjp(_forward, _backward)
