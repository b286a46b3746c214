"""Sorting and merging rows of three whole numbers, by the kernel that does so for points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from octvox.backends.kernels import (
    INDEX_LIMIT,
    REDUCTIONS,
    Array,
    Axes,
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
    """`cells` lie from zero up to `shape`. Each of `reduced` is their values, and a reduction."""
    if max(shape) > INDEX_LIMIT:
        raise ValueError(f"a grid of shape {shape} is over the limit of {INDEX_LIMIT:,} on an axis")
    points = cells.astype(np.float32 if max(shape) <= 2**24 else np.float64, copy=False)
    return group_points(points, unit_axes(shape), kernels, *reduced, inverse=inverse)


def group_points(
    points: Array, axes: Axes, kernels: Backend, *reduced: tuple[Array, str], inverse: bool = False
) -> Grouped:
    """The same for the cells that points lie in."""
    features = [
        (kernels.adopt(values if values.ndim == 2 else values[:, None]), REDUCTIONS.index(how))
        for values, how in reduced
    ]
    job = VoxelJob(kernels.adopt(points), axes, inverse, Wanted(features=features))
    [(distinct, counts, _, places, (*_, answers))] = kernels.voxelize([job])
    pairs = zip(answers, reduced, strict=True)
    shaped = [answer if values.ndim == 2 else answer[:, 0] for answer, (values, _) in pairs]
    return Grouped(distinct, counts, places, shaped)
