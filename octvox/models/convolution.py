"""Dense convolution, by the way that is quickest on each platform."""

import itertools

import jax
import jax.numpy as jnp
from jax import Array


def convolve(x: Array, weight: Array, stride: int, margin: int) -> Array:
    """(B, *space, I) with (*kernel, I, O), after adding `margin` zeros on every side."""
    way = by_patches if jax.default_backend() == "cpu" else by_xla
    return way(x, weight, stride, margin)


def by_xla(x: Array, weight: Array, stride: int, margin: int) -> Array:
    space = "XYZ"[: x.ndim - 2]
    layout = f"N{space}C", f"{space}IO", f"N{space}C"
    strides, margins = [stride] * len(space), [(margin, margin)] * len(space)
    return jax.lax.conv_general_dilated(x, weight, strides, margins, dimension_numbers=layout)


def by_patches(x: Array, weight: Array, stride: int, margin: int) -> Array:
    kernel = weight.shape[:-2]

    def one(sample: Array) -> Array:
        sample = jnp.pad(sample, [(margin, margin)] * len(kernel) + [(0, 0)])
        spans = [side - k + 1 for side, k in zip(sample.shape, kernel, strict=False)]
        shifted = [
            sample[tuple(slice(o, o + span, stride) for o, span in zip(offset, spans, strict=True))]
            for offset in itertools.product(*map(range, kernel))
        ]
        return jnp.concatenate(shifted, -1) @ weight.reshape(-1, weight.shape[-1])

    return jnp.asarray(jax.lax.map(one, x))
