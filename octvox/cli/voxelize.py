"""Voxelize a point cloud or a mesh."""

import argparse
import time
from typing import Any

import octvox
from octvox.backends import choose_backend
from octvox.cli.archive import check_name, write_npz
from octvox.cli.options import (
    add_cell_options,
    add_files,
    bounds_of,
    contents_of,
    describe_file,
    is_mesh,
)
from octvox.cli.summary import describe_grid, print_summary

_WRITTEN = [
    *("shape", "origin", "voxel_size", "offset", "dropped"),
    *("coords", "counts", "centroids", "normals", "coherence"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    size = parser.add_mutually_exclusive_group(required=True).add_argument
    size("-r", "--resolution", type=int, nargs="+", metavar="N", help="cells an axis: one or three")
    size("-s", "--voxel-size", type=float, nargs="+", metavar="S", help="cell sides: one or three")
    parser.add_argument("--solid", action="store_true", help="fill the inside of a mesh")
    add_cell_options(parser)
    add_files(parser, "the voxels and their attributes")


def run(options: argparse.Namespace) -> None:
    check_name(options.output)
    bounds, backend = bounds_of(options), choose_backend(options.backend).name
    cloud = octvox.read(options.file)
    contents, is_written = contents_of(cloud, options), options.output is not None
    arguments: dict[str, Any] = contents | {"bounds": bounds, "backend": backend}
    arguments |= {
        name: _one_or_many(getattr(options, name)) for name in ("resolution", "voxel_size")
    }

    started = time.perf_counter()
    if is_mesh(cloud, options):
        grid = octvox.voxelize_mesh(
            cloud.points, cloud.faces, solid=options.solid, normals=is_written, **arguments
        )
    elif options.solid:
        raise ValueError(f"--solid needs a mesh's faces, and {options.file} is taken as points")
    else:
        grid = octvox.voxelize(cloud.points, centroids=is_written, **arguments)
    seconds = round(time.perf_counter() - started, 6)
    if is_written:
        write_npz(options.output, {name: getattr(grid, name) for name in _WRITTEN}, grid.features)
    summary = describe_file(cloud, options) | describe_grid(grid, len(cloud), backend)
    summary |= {"seconds": seconds, "features": contents.get("reduce"), "output": options.output}
    print_summary(summary, options.json)


def _one_or_many(values: list[Any] | None) -> Any:
    return values[0] if values is not None and len(values) == 1 else values
