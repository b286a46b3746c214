"""Describe a point cloud file, or with no file, this installation."""

import argparse
from typing import Any

import octvox
from octvox.backends import choose_backend, missing_backends
from octvox.checks import as_vectors
from octvox.cli.summary import print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", help="a .npy, .bin, .ply, .las or .laz file")


def run(options: argparse.Namespace) -> None:
    summary = _installation() if options.file is None else _file(options.file)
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


def _file(path: str) -> dict[str, Any]:
    cloud = octvox.read(path)
    backend = choose_backend(None)
    [(low, high)] = backend.bounding_boxes([backend.adopt(as_vectors(cloud.points, "points"))])
    has_points = low <= high
    return {
        "file": path,
        "points": len(cloud),
        "dtype": str(cloud.points.dtype),
        "min": list(low) if has_points else None,
        "max": list(high) if has_points else None,
        "normals": cloud.normals is not None,
        "faces": None if cloud.faces is None else len(cloud.faces),
        "features": {name: str(values.dtype) for name, values in cloud.features.items()},
    }
