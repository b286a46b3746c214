"""Convolution on leaves of mixed sizes, equal to: expand to dense, convolve, average each leaf.

Units go a block at a time, which gathers 8 rows for each and not 27. A larger leaf needs only its
own value and the means of its neighbours' rims (see `stencils.shell`), whatever its size. A leaf's
rims all equal its value, and a split cell's come from its children's.
"""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models import convolution as dense
from octvox.models.gathered import gathered_product, gathered_products, mirrored
from octvox.models.octnet import stencils
from octvox.models.octnet.leaves import Leaves

# (64, 8, 27) whether a halo cell lies in that direction from that octant.
_IN_HALO = (np.arange(64)[:, None, None] == stencils.AROUND_OCTANT).astype(np.float32)


def convolve(x: Array, kernel: Array, leaves: Leaves) -> Array:
    """(N, inputs) to (N, outputs), by a (3, 3, 3, inputs, outputs) kernel. Outside is zero."""
    if not leaves.tiers:
        return dense.convolve(x.reshape(*leaves.shape, -1), kernel, 1, 1).reshape(len(x), -1)
    y: Array = _convolve(x, kernel, leaves)
    return y


@jax.custom_vjp
def _convolve(x: Array, kernel: Array, leaves: Leaves) -> Array:
    parts = [
        gathered_product(source, table, matrix).reshape(-1, kernel.shape[-1])
        for (source, table), matrix in zip(
            _sources(x, leaves), _matrices(kernel, leaves.sides), strict=True
        )
    ]
    return jnp.concatenate(parts[::-1])


def _forward(x: Array, kernel: Array, leaves: Leaves) -> tuple[Array, Any]:
    return _convolve(x, kernel, leaves), (x, kernel, leaves)


def _backward(kept: Any, slope: Array) -> tuple[Array, Array, None]:
    """With leaves weighted by volume, the transpose is the convolution by the mirrored kernel."""
    x, kernel, leaves = kept
    volumes = leaves.volumes()[:, None].astype(x.dtype)
    matrices, to_kernel = jax.vjp(lambda k: _matrices(mirrored(k), leaves.sides), kernel)
    weighted = jnp.split(x * volumes, leaves.ends)[::-1]
    results = [
        gathered_products(source, table, matrix, other)
        for (source, table), matrix, other in zip(
            _sources(slope / jnp.maximum(volumes, 1), leaves), matrices, weighted, strict=True
        )
    ]
    parts = [part.reshape(-1, x.shape[1]) for part, _ in results]
    (of_kernel,) = to_kernel([of_matrix for _, of_matrix in results])
    return jnp.concatenate(parts[::-1]) * volumes, of_kernel, None


_convolve.defvjp(_forward, _backward)


def _sources(x: Array, leaves: Leaves) -> Iterator[tuple[Array, Array]]:
    """What the units read and their table, then the same for each tier from the bottom up.

    A tier reads the features of its own and all larger leaves, then 27 rims for each of its blocks.
    """
    yield x, leaves.halos[-1]
    source, ends = x, leaves.ends
    for tier, end in reversed(list(enumerate(ends))):
        if tier == len(ends) - 1:
            blocks = x[end:].reshape(-1, 8, x.shape[1])
            along = [blocks[:, octants] for octants in stencils.RIM_OCTANTS]
        else:
            children = end + leaves.tiers[tier + 1].places.reshape(-1, 8)
            along = [
                source[_rows(children[:, octants], ends[tier + 1], np.arange(27))]
                for octants in stencils.RIM_OCTANTS
            ]
        rims = (along[0] + along[1] + along[2] + along[3]) / 4  # (S, 27, C)
        source = jnp.concatenate([x[:end], rims.reshape(-1, x.shape[1])])
        shell = stencils.shell(leaves.sides[tier])
        yield source, _rows(leaves.around[tier][:, shell.directions], end, shell.rims)


def _rows(references: Array, end: int, rims: Any) -> Array:
    """Where a tier's source has those rims of those cells."""
    return jnp.where(references < end, references, end + 27 * (references - end) + rims)


def _matrices(kernel: Array, sides: list[int]) -> list[Array]:
    """In the order of `_sources`: (64 * inputs, 8 * outputs), then each (T * inputs, outputs)."""
    taps = kernel.reshape(27, *kernel.shape[3:])
    weights = [_IN_HALO, *(stencils.shell(side).weights[:, None] for side in sides[::-1])]
    parts = [jnp.einsum("tcd,dio->tico", each, taps, precision="highest") for each in weights]
    return [part.reshape(len(part) * part.shape[1], -1) for part in parts]
