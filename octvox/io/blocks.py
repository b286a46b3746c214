"""Unpacking rows into columns. Each column takes a pass, so rows go in blocks that fit in cache."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import Columns, PointCloud, cloud_from_columns, vector_names, view_together

_BLOCK_BYTES = 1 << 19


def block_spans(start: int, stop: int, layout: np.dtype[Any]) -> Iterator[tuple[int, int]]:
    """At least one, so that a cloud with no rows still has its columns."""
    step = max(256, _BLOCK_BYTES // layout.itemsize)
    for first in range(start, max(stop, start + 1), step):
        yield first, min(first + step, stop)


def cloud_from_blocks(blocks: Iterator[Columns], rows: int) -> PointCloud:
    first = next(blocks)
    # Vectors are laid out as the cloud will hold them, so that they are not copied again.
    vectors = {
        tuple(names): _empty_beside(rows, [first[name] for name in names])
        for names in vector_names(first)
    }
    grouped = {n: each[:, i] for names, each in vectors.items() for i, n in enumerate(names)}
    singles = {
        name: np.empty((rows, *values.shape[1:]), values.dtype.newbyteorder("="))
        for name, values in first.items()
        if name not in grouped
    }
    done = 0
    for block in itertools.chain([first], blocks):
        span = slice(done, done + len(next(iter(block.values()))))
        for names, target in vectors.items():
            _copy_side_by_side([block[name] for name in names], target[span])
        for name, target in singles.items():
            target[span] = block[name]
        done = span.stop
    return cloud_from_columns(grouped | singles)


def _empty_beside(rows: int, parts: list[NDArray[Any]]) -> NDArray[Any]:
    """Columns that lie apart stay apart, which takes no interleaving."""
    lie_apart = all(part.flags.c_contiguous for part in parts) and len(parts[0]) > 1
    return np.empty((rows, 3), np.result_type(*parts), "F" if lie_apart else "C")


def _copy_side_by_side(parts: list[NDArray[Any]], target: NDArray[Any]) -> None:
    source = view_together(parts) if target.flags.c_contiguous else None
    if source is not None and not source.flags.aligned and source.strides[1] == source.itemsize:
        # NumPy makes a call for each unaligned item, whatever its size.
        row = np.dtype((np.void, 3 * target.itemsize))
        target.view(row)[:] = source.view(row)
    else:
        np.stack(parts, axis=1, out=target)
