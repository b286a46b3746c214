"""Farthest-point sampling."""

from typing import Any

import numpy as np

from octvox.backends import choose_backend
from octvox.backends.arrays import join, namespace, to_host
from octvox.backends.kernels import Array, Backend, SampleJob
from octvox.batches import by_precision, for_each_cloud, home_of_batch, per_cloud, split_clouds
from octvox.checks import as_count, as_length, as_numbers, check_fits, squared


def farthest_point_sample(
    points: Any,
    k: int | None = None,
    start: Any = 0,
    *,
    min_distance: float | None = None,
    backend: str | None = None,
) -> Array:
    """Choose points one by one, each the farthest from those already chosen.

    Args:
        points: One (N, 3) cloud, a (B, N, 3) batch, or a list of clouds of any sizes.
        k: How many to choose, the starts included. With `min_distance`, the most to choose.
        start: The first row, or several rows to continue from. For a batch, one row for all
            clouds or an entry for each. A non-finite row gives way to the next finite one.
        min_distance: Stop once every point is nearer than this to a sample.
        backend: "native", "numba" or "cuda". By default it follows the input.

    Returns:
        Distinct int32 rows in the order of choice, with ties going to the lowest row: (k,) for one
        cloud, and (B, k) for a batch, padded with -1 where a cloud runs out.
    """
    [rows] = _farthest(points, k, start, min_distance, backend, with_distances=False)
    return rows


def farthest_point_sample_with_distances(
    points: Any,
    k: int | None = None,
    start: Any = 0,
    *,
    min_distance: float | None = None,
    backend: str | None = None,
) -> tuple[Array, Array]:
    """Each sample's distance from the samples before it, and the rows of `farthest_point_sample`.

    The first distance is inf, and padding is NaN.
    """
    distances, rows = _farthest(points, k, start, min_distance, backend, with_distances=True)
    return distances, rows


def _farthest(
    points: Any,
    k: int | None,
    start: Any,
    min_distance: float | None,
    backend: str | None,
    *,
    with_distances: bool,
) -> list[Array]:
    if k is None and min_distance is None:
        raise ValueError("give k, min_distance or both")
    k = None if k is None else as_count(k, "k")
    spacing = 0.0 if min_distance is None else as_length(min_distance, "min_distance")
    home = home_of_batch(points)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        clouds, layout = split_clouds(points, "points", kernels)
        most = max(layout.rows, default=0) if k is None else k
        if layout.form == "one":
            distances, rows = _sample_one(
                kernels, clouds[0], start, most, min_distance is None, spacing
            )
        else:
            jobs = _batch_jobs(clouds, start, most)
            distances, rows = _sample(kernels, jobs, (len(clouds), most), spacing)
            if k is None:
                distances, rows = _without_padding(distances, rows)
        return [home.give(found) for found in ([distances, rows] if with_distances else [rows])]


def _sample_one(
    kernels: Backend, cloud: Array, start: Any, k: int, needs_all: bool, spacing: float
) -> tuple[Array, Array]:
    if needs_all and k > len(cloud):
        raise _too_many(k, f"{len(cloud):,} points")
    k = min(k, len(cloud))
    distances, rows = _sample(kernels, [_job(cloud, start, k)], (1, k), spacing)
    if k > 0 and rows[0, -1].item() < 0:
        distances, rows = _without_padding(distances, rows)
        if needs_all:
            raise _too_many(k, f"{rows.size:,} finite points")
    return distances[0], rows[0]


def _sample(
    kernels: Backend, jobs: list[SampleJob], shape: tuple[int, int], spacing: float
) -> tuple[Array, Array]:
    count, k = shape
    widths = [job.points.itemsize for job in jobs]
    if jobs:
        what = f"a table of {k:,} samples for each of {count:,} clouds"
        check_fits(count * k * (max(widths) + 4), jobs[0].points, what)
    found = [
        kernels.sample(jobs[part], float(squared(spacing, widths[part.start])))
        for part in by_precision(widths)
    ]
    return (
        join([distances for distances, _ in found], np.float32).reshape(shape),
        join([rows for _, rows in found], np.int32).reshape(shape),
    )


def _batch_jobs(clouds: list[Array] | Array, start: Any, k: int) -> list[SampleJob]:
    is_shared = not isinstance(start, list | tuple | range) and getattr(start, "ndim", 0) == 0
    if is_shared and len(clouds) > 0 and not isinstance(clouds, list):
        return [_job(clouds, start, k)]
    starts = [start] * len(clouds) if is_shared else per_cloud(start, "start", len(clouds))
    return for_each_cloud(len(clouds), lambda i: _job(clouds[i], starts[i], k))


def _job(points: Array, start: Any, k: int) -> SampleJob:
    if points.shape[-2] == 0 or k == 0:
        return SampleJob(points, [], k)
    rows = _start_rows(start, points.shape[-2])
    if len(rows) > k:
        raise ValueError(f"k counts the starts, but is {k:,} with {len(rows):,} starts")
    if len(rows) > 1 and not namespace(points).isfinite(points[rows]).all():
        rows = _move_to_finite(points, rows)
    return SampleJob(points, rows, k)


def _start_rows(start: Any, count: int) -> list[int]:
    if type(start) is int:
        rows = [start]
    else:
        array = as_numbers(start, "start")
        if array.dtype.kind not in "iu" or array.ndim > 1 or array.size == 0:
            raise ValueError(f"start must be a row or a list of rows, not {start!r}")
        rows = array.reshape(-1).tolist()
    if min(rows) < 0 or max(rows) >= count:
        wrong = min(rows) if min(rows) < 0 else max(rows)
        raise ValueError(f"start must be a row from 0 to {count - 1:,}, not {wrong}")
    if len(set(rows)) < len(rows):
        raise ValueError("start names a row more than once")
    return rows


def _move_to_finite(points: Array, starts: list[int]) -> list[int]:
    """Each non-finite start becomes the next finite row that is free, going round at the end."""
    is_finite = to_host(namespace(points).isfinite(points).all(axis=1))
    rows = np.array(starts)
    gaps = np.flatnonzero(~is_finite[rows])
    gaps = gaps[np.argsort(rows[gaps])]
    is_finite[rows] = False
    free = np.flatnonzero(is_finite)
    # Starts in one gap queue for the rows after it. Those that run off the end take what is left.
    queue = np.arange(len(gaps))
    places = np.maximum.accumulate(np.searchsorted(free, rows[gaps]) - queue) + queue
    places = places[places < len(free)]
    places = np.concatenate([places, np.setdiff1d(queue[: len(free)], places)])[: len(gaps)]
    rows[gaps[: len(places)]] = free[places]
    return list(map(int, np.delete(rows, gaps[len(places) :])))


def _without_padding(distances: Array, rows: Array) -> tuple[Array, Array]:
    """Less the columns that no cloud filled."""
    taken = int((rows >= 0).any(axis=0).sum())
    return distances[:, :taken].copy(), rows[:, :taken].copy()


def _too_many(k: int, cloud: str) -> ValueError:
    return ValueError(f"cannot take {k:,} samples from {cloud}")
