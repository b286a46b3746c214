"""Voxelize a point cloud file."""

import argparse
import time
from typing import Any

import octvox
from octvox.backends import choose_backend
from octvox.cli.archive import check_name, write_npz
from octvox.cli.options import add_cell_options, add_files, bounds_of, contents_of
from octvox.cli.summary import describe_grid, print_summary

_WRITTEN = [
    *("shape", "origin", "voxel_size", "offset", "dropped"),
    *("coords", "counts", "centroids", "normals", "coherence"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    size = parser.add_mutually_exclusive_group(required=True).add_argument
    size("-r", "--resolution", type=int, nargs="+", metavar="N", help="cells an axis: one or three")
    size("-s", "--voxel-size", type=float, nargs="+", metavar="S", help="cell sides: one or three")
    add_cell_options(parser)
    add_files(parser, "the voxels and their attributes")


def run(options: argparse.Namespace) -> None:
    check_name(options.output)
    bounds, backend = bounds_of(options), choose_backend(options.backend).name
    cloud = octvox.read(options.file)
    contents = contents_of(cloud, options)

    started = time.perf_counter()
    grid = octvox.voxelize(
        cloud.points,
        _one_or_many(options.resolution),
        voxel_size=_one_or_many(options.voxel_size),
        bounds=bounds,
        backend=backend,
        **contents,
    )
    seconds = round(time.perf_counter() - started, 6)
    if options.output is not None:
        write_npz(options.output, {name: getattr(grid, name) for name in _WRITTEN}, grid.features)
    summary = {"file": options.file, **describe_grid(grid, len(cloud), backend)}
    summary |= {"seconds": seconds, "features": contents.get("reduce"), "output": options.output}
    print_summary(summary, options.json)


def _one_or_many(values: list[Any] | None) -> Any:
    return values[0] if values is not None and len(values) == 1 else values
