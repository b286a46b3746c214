"""Take farthest-point samples of a point cloud file."""

import argparse
import math
import time

import octvox
from octvox.backends import choose_backend
from octvox.cli.options import add_files, read_cloud
from octvox.cli.output import check_output, is_archive
from octvox.cli.summary import print_summary
from octvox.io.writing import write_arrays


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", "--count", type=int, metavar="K", help="how many samples to take")
    add("--min-distance", type=float, metavar="S", help="stop before samples get nearer than this")
    add("--start", type=int, nargs="+", default=0, metavar="ROW", help="the first samples (0)")
    add_files(parser, "the samples and their attributes")


def run(options: argparse.Namespace) -> None:
    if options.count is None and options.min_distance is None:
        raise ValueError("give --count, --min-distance or both")
    check_output(options.output, [options.file], stores=False)
    backend = choose_backend(options.backend).name
    cloud = read_cloud(options.file, options)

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
        few = cloud.take(index)
        if is_archive(options.output):
            arrays = {"index": index, "distances": distances, "points": few.points}
            write_arrays(options.output, arrays | {"normals": few.normals}, few.features)
        else:
            octvox.write(options.output, few)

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
