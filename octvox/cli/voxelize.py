"""Voxelize a point cloud file."""

import argparse
import contextlib
import os
import time
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.backends import choose_backend
from octvox.backends.kernels import REDUCTIONS
from octvox.cli.summary import describe_grid, print_summary

# Integers that measure something, and labels that some programs store as floats.
_MEASURES = {
    "rgb",
    "red",
    "green",
    "blue",
    "alpha",
    "intensity",
    "nir",
    "scanangle",
    "scananglerank",
}
_LABELS = {"classification", "class", "label", "ring", "returnnumber", "numberofreturns"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="a .npy, .bin, .ply, .las or .laz file")
    size = parser.add_mutually_exclusive_group(required=True).add_argument
    size("-r", "--resolution", type=int, nargs="+", metavar="N", help="cells an axis: one or three")
    size("-s", "--voxel-size", type=float, nargs="+", metavar="S", help="cell sides: one or three")
    add("--bounds", type=float, nargs="+", metavar="V", help="LO HI, or X0 Y0 Z0 X1 Y1 Z1")
    add(
        "--reduce",
        type=_named_reduction,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=HOW",
        help=f"how to reduce an attribute: {', '.join(REDUCTIONS)}",
    )
    add("--backend", choices=["native", "numba", "cuda"])
    add("-o", "--output", metavar="FILE.npz", help="write the voxels and their attributes")


def run(options: argparse.Namespace) -> None:
    output = options.output
    if output is not None and not output.lower().endswith(".npz"):
        raise ValueError(f"the output's name must end in .npz, not {output!r}")
    if options.bounds is not None and len(options.bounds) not in (2, 6):
        raise ValueError("--bounds takes LO HI, or X0 Y0 Z0 X1 Y1 Z1")
    backend = choose_backend(options.backend).name

    cloud = octvox.read(options.file)
    reductions = {name: _fitting_reduction(name, values) for name, values in cloud.features.items()}
    for name, reduction in options.reduce:
        if name not in reductions:
            raise ValueError(f"--reduce names {name!r}, but the attributes are {list(reductions)}")
        reductions[name] = reduction
    contents: dict[str, Any] = {}
    if output is not None:  # The summary alone needs only the cells.
        contents = {"normals": cloud.normals, "features": cloud.features, "reduce": reductions}

    started = time.perf_counter()
    grid = octvox.voxelize(
        cloud.points,
        _one_or_many(options.resolution),
        voxel_size=_one_or_many(options.voxel_size),
        bounds=options.bounds and np.reshape(options.bounds, (2, -1)).squeeze().tolist(),
        centroids=output is not None,
        backend=backend,
        **contents,
    )
    seconds = round(time.perf_counter() - started, 6)
    if output is not None:
        _write_npz(output, grid)
    summary = {"file": options.file, **describe_grid(grid, len(cloud), backend)}
    summary |= {"seconds": seconds, "features": contents.get("reduce"), "output": output}
    print_summary(summary, options.json)


def _named_reduction(text: str) -> tuple[str, str]:
    name, _, reduction = text.rpartition("=")
    if not name or reduction not in REDUCTIONS:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME={'|'.join(REDUCTIONS)}")
    return name, reduction


def _one_or_many(values: list[Any] | None) -> Any:
    return values[0] if values is not None and len(values) == 1 else values


def _fitting_reduction(name: str, values: NDArray[Any]) -> str:
    # CloudCompare prefixes what it writes to PLY.
    plain = name.lower().removeprefix("scalar_").replace("_", "")
    is_measure = plain in _MEASURES or (values.dtype.kind == "f" and plain not in _LABELS)
    return "mean" if is_measure else "mode"


def _write_npz(path: str, grid: octvox.VoxelGrid) -> None:
    names = ["shape", "origin", "voxel_size", "offset", "dropped", "coords", "counts", "centroids"]
    names += [] if grid.normals is None else ["normals", "coherence"]
    arrays = {name: getattr(grid, name) for name in names}
    # A name with a slash could point outside the folder that the archive is unpacked in.
    arrays |= {f"feature_{quote(name, safe=' ')}": values for name, values in grid.features.items()}

    # Written beside the target and renamed, so that a failure leaves an earlier file whole.
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(partial)
