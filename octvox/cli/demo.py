"""Voxelize a generated knot, draw it, and time it. Needs no file."""

import argparse
import statistics
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.backends import choose_backend
from octvox.cli.summary import describe_grid, print_summary

_SHADES = np.array(list(".:-=+*#%@"))
_LIGHT = np.array([-0.4, 0.5, 0.77])
_WIDEST_PICTURE = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--points", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("-r", "--resolution", type=int, default=32, help="default: %(default)s")
    parser.add_argument("--backend", choices=["native", "numba", "cuda"])


def run(options: argparse.Namespace) -> None:
    if options.points < 1:
        raise ValueError(f"--points must be at least 1, not {options.points}")
    backend = choose_backend(options.backend).name
    points, normals = knot(options.points)

    times = []
    for _ in range(9):  # The median leaves out the first call, which may compile.
        started = time.perf_counter()
        grid = octvox.voxelize(points, options.resolution, backend=backend)
        times.append(time.perf_counter() - started)
    seconds = statistics.median(times)

    if not options.json:
        side = min(options.resolution, _WIDEST_PICTURE)
        print(draw(octvox.voxelize(points, side, normals=normals, backend=backend)), end="\n\n")
    summary = {"points": len(points), **describe_grid(grid), "backend": backend}
    summary |= {"seconds": round(seconds, 6), "points_per_second": round(len(points) / seconds)}
    print_summary(summary, options.json)


def knot(count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Points and normals on a tube around a trefoil knot."""
    along, around = np.random.default_rng(0).random((2, count), np.float32) * (2 * np.pi)
    sin, cos = np.sin, np.cos
    middle = [sin(along) + 2 * sin(2 * along), cos(along) - 2 * cos(2 * along), -sin(3 * along)]
    dx, dy = cos(along) + 4 * cos(2 * along), 4 * sin(2 * along) - sin(along)
    dz = -3 * cos(3 * along)
    level = np.hypot(dx, dy)
    sideways = np.array([dy, -dx, 0 * dz]) / level
    upward = np.array([-dx * dz, -dy * dz, level**2]) / (level * np.hypot(level, dz))
    normals = cos(around) * sideways + sin(around) * upward
    return np.ascontiguousarray((middle + 0.42 * normals).T), np.ascontiguousarray(normals.T)


def draw(grid: octvox.VoxelGrid) -> str:
    """The grid from above, each top voxel shaded by its normal."""
    occupied = grid.dense()
    top = occupied.shape[2] - 1 - occupied[:, :, ::-1].argmax(axis=2)
    normals = np.take_along_axis(grid.dense("normals"), top[:, :, None, None], axis=2)[:, :, 0]
    brightness = np.clip(normals @ _LIGHT, 0, 0.999) ** 2
    letters = np.where(occupied.any(axis=2), _SHADES[(brightness * len(_SHADES)).astype(int)], " ")
    # A character is about twice as tall as it is wide.
    lines = ["".join(row.repeat(2)).rstrip() for row in letters.T[::-1]]
    return "\n".join(lines).strip("\n")
