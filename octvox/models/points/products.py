"""Products of very many rows with a small matrix, whose gradients are cheaper than autodiff's."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

_CHUNK_ROWS = 256


def product(x: Array, weight: Array) -> Array:
    """`x @ weight`."""
    rows = x.size // x.shape[-1]
    if jax.default_backend() != "cpu" or rows % _CHUNK_ROWS or rows < 8 * _CHUNK_ROWS:
        return x @ weight
    return _chunked(x, weight)


@jax.custom_vjp
def _chunked(x: Array, weight: Array) -> Array:
    return x @ weight


def _forward(x: Array, weight: Array) -> tuple[Array, tuple[Array, Array]]:
    return x @ weight, (x, weight)


def _backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """The weight's gradient needs a transpose, which a CPU does quickly only within its cache."""
    x, weight = saved

    def add(total: Array, pair: list[Array]) -> tuple[Array, None]:
        return total + pair[0].T @ pair[1], None

    chunks = [each.reshape(-1, _CHUNK_ROWS, each.shape[-1]) for each in (x, gradient)]
    return gradient @ weight.T, jax.lax.scan(add, jnp.zeros_like(weight), chunks)[0]


_chunked.defvjp(_forward, _backward)


def max_of_product(x: Array, weight: Array) -> Array:
    """`(x @ weight).max(-2)`.

    Only each column's winner has a gradient. Among a whole cloud's rows the winners are therefore
    found first, and only their products are differentiated.
    """
    if x.ndim > 3 or x.shape[1] <= x.shape[2]:
        return product(x, weight).max(-2)

    def winners(rows: Array) -> Array:
        products = rows @ jax.lax.stop_gradient(weight)
        return jnp.where(products == products.max(0), jnp.arange(len(rows))[:, None], 0).max(0)

    found = jax.lax.map(winners, jax.lax.stop_gradient(x))
    return (rows_of(x, found) * weight.T).sum(-1)


def rows_of(x: Array, rows: Array | NDArray[np.int32]) -> Array:
    """(B, N, C) and (B, ...) give (B, ..., C)."""
    starts = jnp.arange(len(x)).reshape(-1, *[1] * (rows.ndim - 1)) * x.shape[1]
    return x.reshape(-1, x.shape[-1]).at[rows + starts].get(mode="promise_in_bounds")
