"""The padded voxels that LiDAR detectors take, by the rules of spconv and mmcv."""

import array
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import Home, home_of
from octvox.backends.kernels import Array, Backend, HardJob, Triple
from octvox.batches import for_each_cloud, home_of_batch, per_cloud
from octvox.checks import as_count, as_numbers, as_reals, check_fits
from octvox.voxels.placement import as_bounds, as_voxel_size

# Beyond this, float32 cannot tell one cell from the next.
_MOST_CELLS = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class HardVoxels:
    """Voxels in the order that the rows first reach them. `len(result)` counts them.

    Attributes:
        voxels: (M, max_points, C) first rows of each, and then zeros.
        coords: (M, 3) int32 cells as z, y, x. Of a batch, (M, 4) with the scan's number first.
        counts: (M,) int64 rows held in each, at most `max_points`.
        dropped: How many rows are not held, whether outside the bounds or over either limit.
        shape: The cells along z, y and x.
    """

    voxels: Array
    coords: Array
    counts: Array
    dropped: int
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        _, rows, columns = self.voxels.shape
        dropped = f"; {self.dropped:,} rows dropped" if self.dropped else ""
        return f"<HardVoxels of {len(self):,} in {self.shape}, each {rows} x {columns}{dropped}>"


def hard_voxelize(
    scan: Any,
    voxel_size: Any,
    bounds: Any,
    max_points: int = 5,
    max_voxels: int = 40000,
    *,
    backend: str | None = None,
) -> HardVoxels:
    """Gather a scan's rows into a fixed number of slots for each voxel, as spconv does on a CPU.

    A row's cell is `floor((p - lo) / voxel_size)` in float32, and it is kept if that lies from 0
    to under `round((hi - lo) / voxel_size)`.

    Args:
        scan: (N, C) rows that start with x, y and z.
        voxel_size: One side, or those along x, y and z.
        bounds: `(lo, hi)`, or six numbers as in a detector's `point_cloud_range`.
        max_points: The most rows that a voxel holds: its first ones.
        max_voxels: The most voxels: the first ones that the rows reach.
        backend: "native", "numba" or "cuda". By default it follows the input.
    """
    job, home = _job(voxel_size, bounds, max_points, max_voxels), home_of(scan)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        return _voxelize([_as_scan(scan, job, kernels)], job, False, kernels, home)


def hard_voxelize_batch(
    scans: Any,
    voxel_size: Any,
    bounds: Any,
    max_points: int = 5,
    max_voxels: int = 40000,
    *,
    backend: str | None = None,
) -> HardVoxels:
    """The voxels of many scans, one scan's after another, as a sparse network takes them.

    `scans` is a (B, N, C) array, or a list of (N, C) arrays of any sizes. `max_voxels` holds for
    each scan, and `coords` start with the scan's number.
    """
    job, home = _job(voxel_size, bounds, max_points, max_voxels), home_of_batch(scans)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        scans = per_cloud(scans, "scans")
        if not isinstance(scans, list | tuple) and scans.ndim != 3:
            mend = "; use hard_voxelize for one scan" if scans.ndim == 2 else ""
            raise ValueError(f"scans must be a list or (B, N, C), not {scans.shape}{mend}")
        if len(scans) == 0:  # One scan of no rows gives the same.
            scans = [[] if isinstance(scans, list | tuple) else scans.reshape(0, scans.shape[2])]
        checked = for_each_cloud(len(scans), lambda i: _as_scan(scans[i], job, kernels))
        if len(columns := {scan.shape[1] for scan in checked}) > 1:
            raise ValueError(f"the scans must have as many columns, not {sorted(columns)}")
        real = np.result_type(*{scan.dtype for scan in checked})
        alike = [scan.astype(real, copy=False) for scan in checked]
        return _voxelize(alike, job, True, kernels, home)


def _voxelize(
    scans: list[Array], job: HardJob, numbered: bool, kernels: Backend, home: Home
) -> HardVoxels:
    shape = job.max_points, scans[0].shape[1]
    most = min(job.max_voxels, math.prod(job.cells))
    voxels = sum(min(len(scan), most) for scan in scans)
    size = voxels * math.prod(shape) * scans[0].dtype.itemsize
    what = f"room for {voxels:,} voxels of {job.max_points:,} rows"
    check_fits(size, scans[0], what, "; lower max_points or max_voxels")
    padded, coords, counts, dropped = kernels.hard_voxelize(scans, job, numbered)
    padded = home.give(padded.reshape(len(padded), *shape))
    return HardVoxels(padded, home.give(coords), home.give(counts), dropped, job.cells[::-1])


def _as_scan(values: Any, job: HardJob, kernels: Backend) -> Array:
    scan = as_numbers(values, "scan")
    if scan.shape == (0,) and isinstance(values, list | tuple):
        scan = np.empty((0, 3))
    if scan.ndim != 2 or scan.shape[1] < 3:
        mend = "; use hard_voxelize_batch for many" if scan.ndim == 3 else ""
        raise ValueError(f"scan must have shape (N, C), x, y and z first, not {scan.shape}{mend}")
    # A cell's number and a row's share one word.
    if sum((count - 1).bit_length() for count in (*job.cells, max(len(scan), 2))) > 63:
        raise ValueError(
            f"{job.cells} cells times {len(scan):,} rows is over the limit of about 2**60; "
            "use larger voxels, or voxelize"
        )
    return kernels.adopt(as_reals(scan, "scan"))


def _job(voxel_size: Any, bounds: Any, max_points: Any, max_voxels: Any) -> HardJob:
    if hasattr(bounds, "__len__") and getattr(bounds, "ndim", 1) == 1 and len(bounds) == 6:
        bounds = bounds[:3], bounds[3:]
    low, high = map(_single, as_bounds(bounds))
    size = _single(as_voxel_size(voxel_size))
    extents = _single((high[0] - low[0], high[1] - low[1], high[2] - low[2]))
    quotients = _single([e / s if s else math.inf for e, s in zip(extents, size, strict=True)])
    if not all(0.5 <= quotient <= _MOST_CELLS for quotient in quotients):
        raise ValueError(
            f"bounds must span from 1 to {_MOST_CELLS:,} voxels on each axis, not {quotients}"
        )
    cells = tuple(math.floor(quotient + 0.5) for quotient in quotients)
    limits = as_count(max_points, "max_points", 1), as_count(max_voxels, "max_voxels", 1)
    return HardJob(low, size, cells, *limits)


def _single(values: Any) -> Triple:
    """Three numbers rounded to float32. Rounding a float64 sum or quotient of two gives theirs."""
    x, y, z = array.array("f", values)
    return x, y, z
