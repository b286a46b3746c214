"""Matrix products of rows that a table gathers: the inner loop of a sparse convolution.

The gathered rows are many times the input, so they are made a chunk at a time and never kept.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

# A chunk stays in a CPU's cache. On a GPU it is large enough to fill the device.
_CHUNK_NUMBERS = {"cpu": 1 << 19, "other": 1 << 28}


def take(x: Array, rows: Array) -> Array:
    """`x[rows]`, with zeros where a row is -1."""
    return _gather(_with_zero_row(x), rows)


def gathered_product(x: Array, table: Array, matrix: Array) -> Array:
    """`take(x, table)` as (M, T * C), times a matrix. `x` is (N, C) and `table` is (M, T)."""
    source = _with_zero_row(_narrowed(x))

    def chunk(rows: Array) -> Array:
        return _times(_gather(source, rows).reshape(len(rows), -1), matrix, x.dtype)

    product: Array = jax.lax.map(chunk, _in_chunks(table, x.shape[1]))
    return product.reshape(len(table), -1)


def gathered_products(x: Array, table: Array, matrix: Array, other: Array) -> tuple[Array, Array]:
    """`gathered_product`, and the gradient in `matrix` of its dot product with `other`."""
    source, tables = _with_zero_row(_narrowed(x)), _in_chunks(table, x.shape[1])

    def chunk(total: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        rows, others = pair
        gathered = _gather(source, rows).reshape(len(rows), -1)
        moved = _times(others.astype(gathered.dtype), gathered, x.dtype)
        return total + moved, _times(gathered, matrix, x.dtype)

    # The small factor is the one transposed, since a CPU multiplies by a transpose slowly.
    pairs = tables, other.reshape(*tables.shape[:2], -1).swapaxes(1, 2)
    total, product = jax.lax.scan(chunk, jnp.zeros_like(matrix.T), pairs)
    return product.reshape(len(table), -1), total.T


def mirrored(kernel: Array) -> Array:
    """The (3, 3, 3, outputs, inputs) kernel of the transposed convolution. Its own inverse."""
    return kernel[::-1, ::-1, ::-1].swapaxes(3, 4)


def _with_zero_row(x: Array) -> Array:
    """Row -1 is then zeros, and a gather only copies."""
    return jnp.pad(x, ((0, 1), (0, 0)))


def _gather(x: Array, rows: Array) -> Array:
    return x.at[rows].get(mode="clip")


def _narrowed(x: Array) -> Array:
    """A GPU multiplies at low precision unless told otherwise, so it need not move float32."""
    precision = jax.config.jax_default_matmul_precision
    return x if precision or jax.default_backend() == "cpu" else x.astype(jnp.bfloat16)


def _times(left: Array, right: Array, dtype: Any) -> Array:
    return jnp.matmul(left, right.astype(left.dtype), preferred_element_type=dtype)


def _in_chunks(table: Array, channels: int) -> Array:
    """(chunks, rows, T), halved for as long as the rows divide and a chunk is too large."""
    most = _CHUNK_NUMBERS.get(jax.default_backend(), _CHUNK_NUMBERS["other"])
    rows, columns = table.shape
    while rows % 2 == 0 and rows * columns * channels > most:
        rows //= 2
    return table.reshape(-1, rows, columns)
