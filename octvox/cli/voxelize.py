"""Voxelize a point cloud, a mesh, or any number of files as one cloud."""

import argparse
import dataclasses
import time
from collections.abc import Iterator
from typing import Any

import octvox
from octvox.backends import choose_backend
from octvox.cli import output
from octvox.cli.options import (
    add_cell_options,
    add_files,
    add_size_options,
    bounds_of,
    contents_of,
    describe_file,
    is_mesh,
    read_cloud,
    size_of,
)
from octvox.cli.summary import describe_grid, print_summary
from octvox.io.reading import holds_cells, pieces_of
from octvox.streaming.files import streamed
from octvox.streaming.finish import join
from octvox.streaming.survey import expanded

_ARCHIVED = [
    *("shape", "origin", "voxel_size", "offset", "dropped"),
    *("coords", "counts", "centroids", "normals", "coherence"),
]

# A file of no more pieces than this is quicker to take whole.
_FEW_PIECES = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_size_options(parser, required=True)
    add("--solid", action="store_true", help="fill the inside of a mesh")
    add_cell_options(parser)
    add_files(parser, "the voxels and their attributes", many=True)
    add("--structure", metavar="OUT", help="write the points, each with its voxel")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--dask", action="store_true", help="run on a local Dask cluster, a worker to a core")
    where("--workers", type=int, metavar="N", help="run on a local Dask cluster of N workers")
    where("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same files")


def run(options: argparse.Namespace) -> None:
    files = list(expanded(options.files))
    output.check_output(options.output, files)
    output.check_output(options.structure, files, stores=False)
    backend = choose_backend(options.backend).name
    placement = size_of(options) | {"bounds": bounds_of(options)}
    cluster = next((c for c in (options.scheduler, options.workers) if c is not None), options.dask)
    alone = [name for name in ("solid", "structure", "key") if getattr(options, name)]
    if len(files) == 1 and cluster is False and (alone or _is_small(files[0])):
        summary = _whole(files[0], placement, backend, options)
    elif alone:
        raise ValueError(f"--{alone[0]} is for one file, with no cluster")
    else:
        summary = _streamed(files, placement | {"cluster": cluster}, backend, options)
    print_summary(summary | {"output": options.output}, options.json)


def _is_small(file: str) -> bool:
    return holds_cells(file) or len(pieces_of(file)) <= _FEW_PIECES


def _whole(
    file: str, placement: dict[str, Any], backend: str, options: argparse.Namespace
) -> dict[str, Any]:
    cloud, is_written = read_cloud(file, options), options.output is not None
    arguments: dict[str, Any] = contents_of(cloud, options) | placement | {"backend": backend}
    started = time.perf_counter()
    if is_mesh(cloud, options):
        grid = octvox.voxelize_mesh(
            cloud.points, cloud.faces, solid=options.solid, normals=is_written, **arguments
        )
    elif options.solid:
        raise ValueError(f"--solid needs a mesh's faces, and {file} is taken as points")
    else:
        grid = octvox.voxelize(cloud.points, centroids=is_written, **arguments)
    seconds = round(time.perf_counter() - started, 6)
    if is_written:
        _write(grid, cloud, options)
    if options.structure is not None:
        faces = cloud.faces if is_mesh(cloud, options) else None
        octvox.write(options.structure, dataclasses.replace(cloud, faces=faces), structure=grid)
    summary = describe_file(file, cloud, options) | describe_grid(grid) | {"backend": backend}
    return summary | {"seconds": seconds, "features": arguments.get("reduce")}


def _streamed(
    files: list[str], arguments: dict[str, Any], backend: str, options: argparse.Namespace
) -> dict[str, Any]:
    is_written, reduce = options.output is not None, dict(options.reduce)
    chosen = True if options.attributes is None else options.attributes
    summary: dict[str, Any] = {"file": files[0]} if len(files) == 1 else {"files": len(files)}

    def described(parts: Iterator[octvox.VoxelGrid]) -> Iterator[octvox.VoxelGrid]:
        for part in parts:
            if "voxels" in summary:
                summary["voxels"] += len(part)
            else:
                summary.update(points=outline.rows, **describe_grid(part), backend=backend)
            yield part

    started = time.perf_counter()
    with streamed(
        files,
        centroids=is_written,
        normals=is_written,
        features=chosen if is_written else list(reduce),
        reduce=reduce,
        backend=options.backend,
        progress=True,
        refuses_meshes=not options.points,
        **arguments,
    ) as (outline, parts):
        if not is_written:
            for _ in described(parts):
                pass
        elif output.is_stored(options.output):
            octvox.save(options.output, described(parts))
        else:
            keeps_system = output.is_las(files[0]) and output.is_las(options.output)
            source = next(octvox.read_chunks(files[0])) if keeps_system else None
            _write(join(described(parts)), source, options)
    reductions = {name: field.reduction for name, field in outline.fields.items()}
    seconds = round(time.perf_counter() - started, 6)
    return summary | {"seconds": seconds, "features": reductions if is_written else None}


def _write(grid: octvox.VoxelGrid, source: Any, options: argparse.Namespace) -> None:
    output.write_cells(options, grid, {name: getattr(grid, name) for name in _ARCHIVED}, source)
