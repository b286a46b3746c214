"""Reducing each voxel's rows of a feature. NaN values are skipped."""

import numpy as np

from octvox.backends.jit.compile import kernel
from octvox.backends.jit.grouping import Groups
from octvox.backends.kernels import Array

# Which way a value must differ from the one in hand to replace it.
_DIRECTIONS = {"min": -1, "max": 1, "first": 0}


def reduce(groups: Groups, values: Array, reduction: str) -> Array:
    if reduction in ("mean", "sum"):
        return _totals(groups, values, reduction == "mean")
    missing = np.nan if values.dtype.kind == "f" else 0
    out = np.full((len(groups.counts), values.shape[1]), missing, values.dtype)
    if reduction == "mode":
        for voxels, [(_, rows)] in groups.sorted().batches():
            _find_modes(values, rows, groups.counts[voxels], out[voxels])
        return out
    for voxels, pieces in groups.batches():
        sources = np.full(out[voxels].shape, -1, np.int32)
        for slots, rows in pieces:
            _choose(values, slots, rows, _DIRECTIONS[reduction], out[voxels], sources)
    return out


def _totals(groups: Groups, values: Array, average: bool) -> Array:
    real = values.dtype.kind == "f"
    total_type = np.float64 if real or average else np.int64
    if total_type is np.int64 and values.dtype == np.uint64:
        values = values.view(np.int64)  # Numba would add the two types as floats.
    out = np.empty((len(groups.counts), values.shape[1]), values.dtype if real else total_type)
    for voxels, pieces in groups.batches():
        totals = np.zeros(out[voxels].shape, total_type)
        skipped = np.zeros(totals.shape, np.int32)
        for slots, rows in pieces:
            _add(values, slots, rows, totals, skipped)
        if average:
            _divide(totals, groups.counts[voxels], skipped)
        with np.errstate(over="ignore"):
            out[voxels] = totals
    return out


@kernel
def _add(values: Array, slots: Array, rows: Array, totals: Array, skipped: Array) -> None:
    for i, row in enumerate(rows):
        slot = slots[i]
        for channel in range(values.shape[1]):
            value = values[row, channel]
            if value == value:
                totals[slot, channel] += value
            else:
                skipped[slot, channel] += 1


@kernel
def _divide(totals: Array, counts: Array, skipped: Array) -> None:
    for slot, count in enumerate(counts):
        for channel in range(totals.shape[1]):
            totals[slot, channel] /= count - skipped[slot, channel]


@kernel
def _choose(
    values: Array, slots: Array, rows: Array, direction: int, out: Array, sources: Array
) -> None:
    for i, row in enumerate(rows):
        slot = slots[i]
        for channel in range(values.shape[1]):
            value, held, source = values[row, channel], out[slot, channel], sources[slot, channel]
            better = value < held if direction < 0 else value > held if direction else row < source
            if value == value and (better or source < 0):
                out[slot, channel], sources[slot, channel] = value, row


@kernel
def _find_modes(values: Array, rows: Array, counts: Array, out: Array) -> None:
    scratch = np.empty(counts.max(), values.dtype)
    begin = 0
    for slot, count in enumerate(counts):
        for channel in range(values.shape[1]):
            held = 0
            for row in rows[begin : begin + count]:
                scratch[held] = values[row, channel]
                held += scratch[held] == scratch[held]
            if held > 1:
                scratch[:held].sort()
            run = longest = 0
            for i in range(held):
                run = run + 1 if i > 0 and scratch[i] == scratch[i - 1] else 1
                if run > longest:
                    longest, out[slot, channel] = run, scratch[i]
        begin += count
