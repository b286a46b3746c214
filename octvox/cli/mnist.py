"""Make the files of 3D MNIST from MNIST's images."""

import argparse
import time

from octvox.cli.summary import print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", help="holds MNIST's four IDX files")
    add("-o", "--output", metavar="FOLDER", required=True, help="where to write the .h5 files")
    add("--train", type=int, default=5000, metavar="N", help="digits; default: %(default)s")
    add("--test", type=int, default=1000, metavar="N", help="digits; default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="of the turned twins; default: 0")
    add("--no-clouds", action="store_true", help="write only the vectors, which training reads")
    add("--overwrite", action="store_true", help="replace files that are there")


def run(options: argparse.Namespace) -> None:
    from octvox.datasets.mnist import generate

    started = time.perf_counter()
    paths = generate(
        options.folder,
        options.output,
        train=options.train,
        test=options.test,
        seed=options.seed,
        clouds=not options.no_clouds,
        overwrite=options.overwrite,
        progress=True,
    )
    seconds = round(time.perf_counter() - started, 2)
    print_summary({"files": list(map(str, paths)), "seconds": seconds}, options.json)
