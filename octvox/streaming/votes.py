"""How often each value occurs in each voxel, which is all that a mode can be merged from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import to_host
from octvox.backends.kernels import Backend
from octvox.voxels.cells import group_cells

# Integers that span more than this are ranked, so that their keys stay short.
_WIDEST_SPAN = 1 << 16


class Votes(NamedTuple):
    """Sorted by voxel, and then by value. NaN gets none."""

    voxels: NDArray[np.int32]
    values: NDArray[Any]
    counts: NDArray[np.int64]

    def winners(self) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The voxels that have votes, and their most frequent values: the smallest on a tie."""
        most = np.zeros(self.voxels.max(initial=0) + 1, np.int64)
        np.maximum.at(most, self.voxels, self.counts)
        tied = np.flatnonzero(self.counts == most.take(self.voxels))
        first = tied[np.diff(self.voxels.take(tied), prepend=-1) != 0]
        return self.voxels.take(first), self.values.take(first)


def count_votes(
    voxels: NDArray[np.int32],
    values: NDArray[Any],
    kernels: Backend,
    weights: NDArray[np.int64] | None = None,
) -> Votes:
    """From a voxel and a value for each row."""
    if len(values) == 0:
        return Votes(voxels.copy(), values.copy(), np.empty(0, np.int64))
    if values.dtype.kind == "f":
        voxels = np.where(np.isnan(values), -1, voxels)  # Outside the grid, so left out.
    codes, span, decode = _encode(values)
    shape = (int(voxels.max(initial=0)) + 1, span, 1)
    cells = np.zeros((3, len(voxels)), np.float32 if max(shape) <= 2**24 else np.float64)
    cells[0], cells[1] = voxels, codes
    weighed = [] if weights is None else [(weights, "sum")]
    found = group_cells(cells.T, shape, kernels, *weighed)
    distinct, counts = to_host(found.cells), to_host([found.counts, *found.reduced][-1])
    return Votes(distinct[:, 0].copy(), decode(distinct[:, 1]), counts)


def _encode(values: NDArray[Any]) -> tuple[NDArray[Any], int, Callable[[Any], NDArray[Any]]]:
    """Small whole numbers that sort as the values do, how many there may be, and the way back."""
    if values.dtype.kind != "f":
        least = values.min()
        if (span := int(values.max()) - int(least) + 1) <= _WIDEST_SPAN:
            # Signed differences may wrap, which their unsigned twins and the way back both undo.
            codes = (values - least).view(f"u{values.itemsize}")
            return codes, span, lambda codes: codes.astype(values.dtype) + least
    distinct, codes = np.unique(values + values.dtype.type(0), return_inverse=True)  # No -0.0.
    return codes, len(distinct), distinct.take
