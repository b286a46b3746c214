"""Sorting and merging rows of three whole numbers, by the kernel that does so for points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from octvox.backends.kernels import (
    INDEX_LIMIT,
    REDUCTIONS,
    Array,
    Backend,
    VoxelJob,
    Wanted,
    unit_axes,
)


class Grouped(NamedTuple):
    cells: Array  # The distinct rows in order, as int32.
    counts: Array
    inverse: Array
    reduced: list[Array]


def group_cells(
    cells: Array,
    shape: Sequence[int],
    kernels: Backend,
    *reduced: tuple[Array, str],
    inverse: bool = False,
) -> Grouped:
    """`cells` lie from zero up to `shape`. Each of `reduced` is a value a row, and a reduction."""
    if max(shape) > INDEX_LIMIT:
        raise ValueError(f"a grid of shape {shape} is over the limit of {INDEX_LIMIT:,} on an axis")
    points = cells.astype(np.float32 if max(shape) <= 2**24 else np.float64, copy=False)
    features = [(values.reshape(len(values), 1), REDUCTIONS.index(how)) for values, how in reduced]
    job = VoxelJob(points, unit_axes(shape), inverse, Wanted(features=features))
    [(distinct, counts, _, places, (*_, answers))] = kernels.voxelize([job])
    return Grouped(distinct, counts, places, [answer[:, 0] for answer in answers])
