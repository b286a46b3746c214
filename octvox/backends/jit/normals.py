"""Averaging normals, by the rules that csrc/rules/normals.hpp explains."""

import math
from collections.abc import Iterator

import numpy as np

from octvox.backends.jit.compile import kernel
from octvox.backends.jit.grouping import Groups
from octvox.backends.kernels import Array, Triple

# xx, yy, zz, xy, xz and yz.
type Scatter = tuple[float, float, float, float, float, float]


def average(groups: Groups, values: Array, least_coherence: float) -> tuple[Array, Array]:
    normals = np.empty((len(groups.counts), 3), values.dtype)
    coherence = np.empty(len(groups.counts), values.dtype)
    for voxels, sums in sums_by_batch(groups, values):
        _finish(sums, least_coherence, normals[voxels], coherence[voxels])
    return normals, coherence


def sums_by_batch(groups: Groups, values: Array) -> Iterator[tuple[slice, Array]]:
    """Sums of x, y, z, 1, xx, yy, zz, xy, xz and yz over the unit normals."""
    for voxels, pieces in groups.batches():
        sums = np.zeros((voxels.stop - voxels.start, 10))
        for slots, rows in pieces:
            _add(values, slots, rows, sums)
        yield voxels, sums


def of_sums(sums: Array, least_coherence: float, single: bool) -> tuple[Array, Array]:
    real = np.float32 if single else np.float64
    normals, coherence = np.empty((len(sums), 3), real), np.empty(len(sums), real)
    _finish(sums, least_coherence, normals, coherence)
    return normals, coherence


@kernel
def unit(x: float, y: float, z: float) -> Triple:
    """NaN for a zero or non-finite vector."""
    if not 1e-200 < x * x + y * y + z * z < 1e200:
        largest = max(abs(x), abs(y), abs(z))
        x, y, z = x / largest, y / largest, z / largest
    scale = 1 / math.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


@kernel
def _add(values: Array, slots: Array, rows: Array, sums: Array) -> None:
    for i, row in enumerate(rows):
        x, y, z = values[row, 0], values[row, 1], values[row, 2]
        x, y, z = unit(np.float64(x), np.float64(y), np.float64(z))
        if x == x:
            slot = slots[i]
            terms = (x, y, z, 1.0, x * x, y * y, z * z, x * y, x * z, y * z)
            for k in range(10):
                sums[slot, k] += terms[k]


@kernel
def _finish(sums: Array, least_coherence: float, normals: Array, coherence: Array) -> None:
    for slot in range(len(sums)):
        x, y, z, count = sums[slot, 0], sums[slot, 1], sums[slot, 2], sums[slot, 3]
        length = math.sqrt(x * x + y * y + z * z)
        directed = length > 1e-12 * count
        scale = 1 / length if directed else 0.0
        x, y, z = x * scale, y * scale, z * scale
        coherence[slot] = min(length / count, 1.0) if directed else 0.0
        if count > 0 and coherence[slot] < least_coherence:
            ax, ay, az = dominant_axis(sums[slot, 4:])
            sign = -1.0 if ax * x + ay * y + az * z < -1e-6 else 1.0
            x, y, z = sign * ax, sign * ay, sign * az
        normals[slot, 0], normals[slot, 1], normals[slot, 2] = x, y, z


@kernel
def dominant_axis(scatter: Scatter) -> Triple:
    xx, yy, zz, xy, xz, yz = scatter
    for _ in range(12):
        s = 1 / (xx + yy + zz)
        xx, yy, zz, xy, xz, yz = xx * s, yy * s, zz * s, xy * s, xz * s, yz * s
        for _ in range(3):
            xx, yy, zz, xy, xz, yz = (
                xx * xx + xy * xy + xz * xz,
                xy * xy + yy * yy + yz * yz,
                xz * xz + yz * yz + zz * zz,
                xx * xy + xy * yy + xz * yz,
                xx * xz + xy * yz + xz * zz,
                xy * xz + yy * yz + yz * zz,
            )
        if xx + yy + zz > 0.95:
            break
    if xx >= yy and xx >= zz:
        return unit(xx, xy, xz)
    return unit(xy, yy, yz) if yy >= zz else unit(xz, yz, zz)
