"""Layers that take whole batches, channels last.

Weights are drawn by NumPy, so making a network compiles nothing.
"""

import math
from typing import Any, Literal

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models.convolution import convolve


class Mode:
    """One pass through a network: a training pass if it has a key.

    Layers change it as they go, so it must not be used inside `vmap`, `scan` or `jax.checkpoint`.
    """

    def __init__(self, key: Array | None = None) -> None:
        self.training = key is not None
        self.statistics: dict[int, Array] = {}  # New running statistics, by the id of the old.
        self._key = key

    def key(self) -> Array:
        """A fresh random key, for dropout or for augmenting on the device."""
        assert self._key is not None, "only training is random"
        keys = jax.random.split(self._key)
        self._key = keys[0]
        return keys[1]


def random_weights(rng: np.random.Generator, *shape: int, gain: float = 1.0) -> Any:
    """He's normal weights. The last axis is the outputs."""
    deviation = gain * math.sqrt(2 / math.prod(shape[:-1]))
    return rng.standard_normal(shape, np.float32) * np.float32(deviation)


class Dense(eqx.Module):
    """(..., inputs) to (..., outputs). A small `gain` suits the layer that gives logits."""

    weight: Array
    bias: Any

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, gain: float = 1.0):
        self.weight = random_weights(rng, inputs, outputs, gain=gain)
        self.bias = np.zeros(outputs, np.float32)

    def __call__(self, x: Array) -> Array:
        return jnp.add(x @ self.weight, self.bias)


class Conv(eqx.Module):
    """(B, *space, inputs) to (B, *space, outputs). `kernel` is (3, 3) for 2D, (3, 3, 3) for 3D."""

    weight: Array
    bias: Any
    stride: int = eqx.field(static=True)
    margin: int = eqx.field(static=True)

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, ...],
        rng: np.random.Generator,
        *,
        stride: int = 1,
        padding: Literal["same", "valid"] = "same",
        bias: bool = True,
    ):
        self.weight = random_weights(rng, *kernel, inputs, outputs)
        self.bias = np.zeros(outputs, np.float32) if bias else None
        self.stride = stride
        self.margin = (kernel[0] - 1) // 2 if padding == "same" else 0

    def __call__(self, x: Array) -> Array:
        y = convolve(x, self.weight, self.stride, self.margin)
        return y if self.bias is None else jnp.add(y, self.bias)


class BatchNorm(eqx.Module):
    """Normalises each channel over all the other axes."""

    scale: Any
    shift: Any
    running: Any  # (2, C) mean and variance. They get no gradient: the loop copies them from Mode.

    def __init__(self, channels: int, scale: float = 1.0):
        self.scale = np.full(channels, scale, np.float32)
        self.shift = np.zeros(channels, np.float32)
        self.running = np.stack([np.zeros(channels), np.ones(channels)], dtype=np.float32)

    def __call__(self, x: Array, mode: Mode, mask: Array | None = None) -> Array:
        """`mask`, of shape `x.shape[:-1]`, is false for padding, which is ignored and zeroed."""
        real = None if mask is None else mask[..., None]
        if mode.training:
            axes = tuple(range(x.ndim - 1))
            mean = jnp.mean(x, axes, where=real)
            variance = jnp.mean(jnp.square(x - mean), axes, where=real)
            mode.statistics[id(self.running)] = jnp.stack([mean, variance])
        else:
            mean, variance = self.running
        y = jnp.add((x - mean) * (self.scale * jax.lax.rsqrt(variance + 1e-5)), self.shift)
        return y if real is None else jnp.where(real, y, 0)


def dropout(x: Array, share: float, mode: Mode) -> Array:
    if not mode.training or not share:
        return x
    return jnp.where(jax.random.bernoulli(mode.key(), share, x.shape), 0, x / (1 - share))


def max_pool(x: Array, size: int = 2) -> Array:
    """(B, *space, C) with each axis of space divided by `size`. Cells left over are dropped."""
    blocks = _blocks(x, size)
    return blocks.max(tuple(range(2, blocks.ndim - 1, 2)))


def mean_pool(x: Array, size: int = 2) -> Array:
    blocks = _blocks(x, size)
    return blocks.mean(tuple(range(2, blocks.ndim - 1, 2)))


def _blocks(x: Array, size: int) -> Array:
    """(B, nx, size, ny, size, ..., C)."""
    counts = [side // size for side in x.shape[1:-1]]
    whole = x[(slice(None), *(slice(count * size) for count in counts))]
    return whole.reshape(len(x), *(n for count in counts for n in (count, size)), x.shape[-1])
