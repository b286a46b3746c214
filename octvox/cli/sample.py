"""Take farthest-point samples of a point cloud file."""

import argparse
import math
import time

import octvox
from octvox.backends import choose_backend
from octvox.cli.archive import check_name, write_npz
from octvox.cli.options import add_files
from octvox.cli.summary import print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", "--count", type=int, metavar="K", help="how many samples to take")
    add("--min-distance", type=float, metavar="S", help="stop before samples get nearer than this")
    add("--start", type=int, nargs="+", default=0, metavar="ROW", help="the first samples (0)")
    add_files(parser, "the samples and their attributes")


def run(options: argparse.Namespace) -> None:
    if options.count is None and options.min_distance is None:
        raise ValueError("give --count, --min-distance or both")
    check_name(options.output)
    backend = choose_backend(options.backend).name
    cloud = octvox.read(options.file)

    started = time.perf_counter()
    distances, index = octvox.farthest_point_sample_with_distances(
        cloud.points,
        options.count,
        options.start,
        min_distance=options.min_distance,
        backend=backend,
    )
    seconds = round(time.perf_counter() - started, 6)
    if options.output is not None:
        arrays = {"index": index, "distances": distances, "points": cloud.points[index]}
        arrays["normals"] = None if cloud.normals is None else cloud.normals[index]
        write_npz(options.output, arrays, {name: v[index] for name, v in cloud.features.items()})

    spacing = float(distances.min(initial=math.inf))
    summary = {
        "file": options.file,
        "points": len(cloud),
        "samples": len(index),
        "spacing": spacing if math.isfinite(spacing) else None,
        "backend": backend,
        "seconds": seconds,
        "output": options.output,
    }
    print_summary(summary, options.json)
