"""Build the octree of a point cloud, a mesh or a grid."""

import argparse
import dataclasses
import time
from typing import Any

import octvox
from octvox.backends import choose_backend
from octvox.cli.options import (
    add_cell_options,
    add_files,
    bounds_of,
    contents_of,
    describe_file,
    is_mesh,
    points_of,
)
from octvox.cli.output import check_output, write_cells
from octvox.cli.summary import describe_tree, print_summary
from octvox.octrees.of_grids import OWN_REDUCTIONS

_RULES = ["depth", "leaf_size", "max_plane_distance", "max_normal_degrees"]
_ARCHIVED = ["depth", "coords", "counts", "centroids", "normals", "coherence"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-d", "--depth", type=int, metavar="D", help="the deepest level, up to 21")
    add("-l", "--leaf-size", type=int, metavar="N", help="stop at a cell of no more points")
    add("--max-plane-distance", type=float, metavar="S", help="stop at a cell this near a plane")
    add(
        "--max-normal-degrees",
        type=float,
        metavar="A",
        help="stop at a cell whose normals are this near one axis; estimates any that are missing",
    )
    add("--min-depth", type=int, default=0, metavar="D", help="split this far whatever the rules")
    add_cell_options(parser)
    add_files(parser, "the tree, or its leaves and their attributes")


def run(options: argparse.Namespace) -> None:
    rules = {name: getattr(options, name) for name in _RULES}
    if all(value is None for value in rules.values()):
        raise ValueError("give --depth, or a rule for stopping such as --leaf-size")
    check_output(options.output, [options.file])
    bounds, backend = bounds_of(options), choose_backend(options.backend).name
    data = octvox.read(options.file, key=options.key)
    cloud = points_of(data)
    contents, source = contents_of(cloud, options), cloud.points

    started = time.perf_counter()
    if isinstance(data, octvox.VoxelGrid) and not options.points:
        source, contents = _of_grid(data, contents, options)
    elif is_mesh(cloud, options):
        if options.depth is None:
            raise ValueError("give --depth for a mesh, or --points for a tree of its vertices")
        contents["faces"] = cloud.faces
    elif options.max_normal_degrees is not None:
        contents["normals"] = cloud.normals
        if cloud.normals is None:
            contents["normals"] = octvox.estimate_normals(cloud.points, backend=backend)
    tree = octvox.build_octree(
        source,
        min_depth=options.min_depth,
        bounds=bounds,
        centroids=options.output is not None,
        backend=backend,
        **rules,
        **contents,
    )
    seconds = round(time.perf_counter() - started, 6)
    if options.output is not None:
        arrays = {name: getattr(tree, name) for name in ["origin", "size", "dropped", "inverse"]}
        arrays |= {name: getattr(tree.leaves, name) for name in _ARCHIVED}
        write_cells(options, tree, arrays, cloud)

    summary = {
        **describe_file(options.file, cloud, options),
        **describe_tree(tree),
        "backend": backend,
        "seconds": seconds,
        "features": contents.get("reduce"),
        "output": options.output,
    }
    print_summary(summary, options.json)


def _of_grid(
    grid: octvox.VoxelGrid, contents: dict[str, Any], options: argparse.Namespace
) -> tuple[Any, dict[str, Any]]:
    """A grid keeps its own cells, and carries its values itself."""
    fitting = contents.get("reduce", {}) | OWN_REDUCTIONS | dict(options.reduce)
    features = {
        name: v for name, v in grid.features.items() if name in contents.get("features", ())
    }
    reduce = {name: fitting[name] for name in features}
    return dataclasses.replace(grid, features=features), {"reduce": reduce}
