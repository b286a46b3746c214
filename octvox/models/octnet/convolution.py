"""Convolution on leaves of mixed sizes, equal to: expand to dense, convolve, average each leaf.

Units go a block at a time, which gathers 8 rows for each and not 27. A larger leaf needs only its
own value and the means of its neighbours' rims (see `stencils`), whatever its size. A leaf's
rims all equal its value, and a split cell's come from its children's.
"""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_derivatives import custom_vjp_primal_tree_values

from octvox.models import convolution as dense
from octvox.models.gathered import gathered_product, gathered_products, mirrored, take
from octvox.models.octnet import stencils
from octvox.models.octnet.leaves import Leaves

# (64 * 8, 27) whether a halo cell lies in that direction from that octant.
_IN_HALO = np.eye(64, dtype=np.float32)[:, stencils.AROUND_OCTANT].reshape(-1, 27)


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


def _forward(*arguments: Any) -> tuple[Array, Any]:
    x, kernel, leaves = custom_vjp_primal_tree_values(arguments)  # type: ignore[no-untyped-call]
    is_input = not arguments[0].perturbed
    return _convolve(x, kernel, leaves), ((x, None) if is_input else (None, x), kernel, leaves)


def _backward(kept: Any, slope: Array) -> tuple[Array | None, Array, None]:
    """With leaves weighted by volume, the transpose is the convolution by the mirrored kernel."""
    (given, x), kernel, leaves = kept
    if x is None:  # A network's input needs no gradient, and has fewer channels to gather.
        return None, _with_gradient(given, kernel, leaves, slope)[1], None
    volumes = leaves.volumes()[:, None].astype(x.dtype)
    means = slope / jnp.maximum(volumes, 1)
    of_x, of_mirrored = _with_gradient(means, mirrored(kernel), leaves, x * volumes)
    return of_x * volumes, mirrored(of_mirrored), None


_convolve.defvjp(_forward, _backward, symbolic_zeros=True)


def _with_gradient(x: Array, kernel: Array, leaves: Leaves, other: Array) -> tuple[Array, Array]:
    """The convolution, and the gradient in the kernel of its dot product with `other`."""
    matrices, to_kernel = jax.vjp(lambda k: _matrices(k, leaves.sides), kernel)
    others = jnp.split(other, leaves.ends)[::-1]
    results = [
        gathered_products(source, table, matrix, part)
        for (source, table), matrix, part in zip(_sources(x, leaves), matrices, others, strict=True)
    ]
    parts = [part.reshape(-1, kernel.shape[-1]) for part, _ in results]
    (of_kernel,) = to_kernel([of_matrix for _, of_matrix in results])
    return jnp.concatenate(parts[::-1]), of_kernel


def _sources(x: Array, leaves: Leaves) -> Iterator[tuple[Array, Array]]:
    """What the units read and their table, then the same for each tier from the bottom up.

    The last tier's cells need only corners, which are units, so it too reads the features. Each
    other reads those of its own and all larger leaves, and then 27 rims of each of its blocks.
    """
    yield x, leaves.halos[-1]
    source = x
    for tier in reversed(range(len(leaves.tiers))):
        side, end = leaves.sides[tier], leaves.ends[tier]
        if side > 2:
            terms = stencils.rim_means(side)
            children = end + leaves.tiers[tier + 1].places.reshape(-1, 8)[:, terms.cells]
            parts = take(source, _rows(leaves, tier + 1, children, terms.rims).T)  # (64, S, C)
            rims = jnp.matmul(terms.weights.T, parts.reshape(len(parts), -1))
            source = jnp.concatenate([x[:end], rims.reshape(-1, x.shape[1])])
        terms = stencils.shifted_means(side)
        yield source, _rows(leaves, tier, leaves.around[tier][:, terms.cells], terms.rims)


def _rows(leaves: Leaves, tier: int, references: Array, rims: Any) -> Array:
    """Where a tier's source has those rims of those cells."""
    end = leaves.ends[tier]
    if leaves.sides[tier] == 2:
        of_split = end + 8 * (references - end) + stencils.CORNER_OCTANTS[rims]
    else:
        of_split = references + len(leaves.tiers[tier].split) * rims
    return jnp.where(references < end, references, of_split)


def _matrices(kernel: Array, sides: list[int]) -> list[Array]:
    """In the order of `_sources`: (64 * inputs, 8 * outputs), then each (T * inputs, outputs)."""
    *_, inputs, outputs = kernel.shape
    weights = [_IN_HALO, *(stencils.shifted_means(side).weights for side in sides[::-1])]
    mixed = jnp.tensordot(
        np.vstack(weights), kernel.reshape(27, inputs, -1), 1, precision="highest"
    )
    block, *larger = jnp.split(mixed, np.cumsum([len(each) for each in weights[:-1]]))
    block = block.reshape(64, 8, inputs, outputs).swapaxes(1, 2).reshape(64 * inputs, -1)
    return [block, *(matrix.reshape(-1, outputs) for matrix in larger)]
