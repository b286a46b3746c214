"""Dense convolution, by the way that is quickest on each platform.

On a GPU that is XLA's own. On a CPU, XLA's is quick only in 2D and with padding: elsewhere the
other two ways take a third to a tenth of its time.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.lib.stride_tricks import sliding_window_view


def convolve(x: Array, weight: Array, stride: int, margin: int) -> Array:
    """(B, *space, I) with (*kernel, I, O), after adding `margin` zeros on every side."""
    if jax.default_backend() != "cpu" or x.ndim != 5:
        return by_xla(x, weight, stride, margin)
    return (by_planes if margin else by_patches)(x, weight, stride, margin)


def by_xla(x: Array, weight: Array, stride: int, margin: int) -> Array:
    space = "XYZ"[: x.ndim - 2]
    layout = f"N{space}C", f"{space}IO", f"N{space}C"
    strides, margins = [stride] * len(space), [(margin, margin)] * len(space)
    return jax.lax.conv_general_dilated(x, weight, strides, margins, dimension_numbers=layout)


def by_planes(x: Array, weight: Array, stride: int, margin: int) -> Array:
    """3D as 2D: each plane of the result is an image, whose channels are the planes it reads."""
    x = jnp.pad(x, [(0, 0), (margin, margin), (0, 0), (0, 0), (0, 0)])
    span = x.shape[1] - len(weight) + 1
    stacked = jnp.concatenate([x[:, o : o + span : stride] for o in range(len(weight))], -1)
    images = stacked.reshape(-1, *stacked.shape[2:])  # (B * X, Y, Z, k * I)
    y = by_xla(images, jnp.concatenate(list(weight), -2), stride, margin)
    return y.reshape(len(x), -1, *y.shape[1:])


def by_patches(x: Array, weight: Array, stride: int, margin: int) -> Array:
    """A gather and a matmul for each sample, whose patches stay in the cache."""
    x = jnp.pad(x, [(0, 0), *[(margin, margin)] * 3, (0, 0)])
    cells = np.arange(math.prod(x.shape[1:4]), dtype=np.int32).reshape(x.shape[1:4])
    windows = sliding_window_view(cells, weight.shape[:3])[::stride, ::stride, ::stride]

    def one(sample: Array) -> Array:
        patches = sample.reshape(cells.size, -1).at[windows.ravel()].get(mode="promise_in_bounds")
        return patches.reshape(*windows.shape[:3], -1) @ weight.reshape(-1, weight.shape[-1])

    # Gathering again for the gradient is quicker than keeping every sample's patches.
    return jnp.asarray(jax.lax.map(jax.checkpoint(one), x))
