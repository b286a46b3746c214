"""Describe a file, or with no file, this installation."""

import argparse
from collections.abc import Iterable
from typing import Any

import octvox
from octvox.backends import choose_backend, missing_backends
from octvox.checks import as_vectors
from octvox.cli.options import add_key
from octvox.cli.summary import describe_grid, describe_tree, print_summary
from octvox.io.reading import holds_cells
from octvox.voxels.placement import box_around


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", help="a cloud, a mesh, a grid or a tree")
    add_key(parser)


def run(options: argparse.Namespace) -> None:
    summary = _installation() if options.file is None else _file(options.file, options.key)
    print_summary(summary, options.json)


def _installation() -> dict[str, Any]:
    backends = octvox.available_backends()
    simd = None
    if "native" in backends:
        from octvox.backends.native import simd_level

        simd = simd_level()
    return {
        "version": octvox.__version__,
        "backend": choose_backend(None).name,
        "backends": backends,
        "missing": missing_backends(),
        "simd": simd,
        "threads": octvox.get_num_threads(),
    }


def _file(path: str, key: str | None) -> dict[str, Any]:
    if not holds_cells(path):
        return {"file": path, **_cloud(octvox.read_chunks(path, key=key))}
    data: Any = octvox.read(path, key=key)
    cells = data.leaves if isinstance(data, octvox.Octree) else data
    points = int(cells.counts.sum()) + data.dropped
    summary = describe_tree(data) if isinstance(data, octvox.Octree) else describe_grid(data)
    return {"file": path, "points": points, **summary, **_values(cells)}


def _cloud(chunks: Iterable[octvox.PointCloud]) -> dict[str, Any]:
    backend, boxes, points = choose_backend(None), [], 0
    for cloud in chunks:
        boxes += backend.bounding_boxes([backend.adopt(as_vectors(cloud.points, "points"))])
        points += len(cloud)
    low, high = box_around(boxes)
    has_points = low <= high
    return {
        "points": points,
        "dtype": str(cloud.points.dtype),
        "min": list(low) if has_points else None,
        "max": list(high) if has_points else None,
        "faces": None if cloud.faces is None else len(cloud.faces),
        **_values(cloud),
    }


def _values(data: Any) -> dict[str, Any]:
    features = {name: str(values.dtype) for name, values in data.features.items()}
    return {"normals": data.normals is not None, "features": features}
