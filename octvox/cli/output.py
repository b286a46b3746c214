"""What the commands write, by the suffix of the output's name."""

import argparse
import errno
import os
from collections.abc import Mapping, Sequence
from typing import Any

import octvox
from octvox.io import writing
from octvox.io.hdf5 import HDF5_SUFFIXES


def check_output(path: str | None, inputs: Sequence[str], *, stores: bool = True) -> None:
    """Before the work, which may take hours."""
    if path is None:
        return
    suffixes = [*HDF5_SUFFIXES * stores, *writing.SUFFIXES]
    if not path.lower().endswith(tuple(suffixes)):
        raise ValueError(f"the output's name must end in one of {', '.join(suffixes)}: {path!r}")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    refuse_an_input(path, inputs)


def refuse_an_input(path: str, inputs: Sequence[str]) -> None:
    if os.path.exists(path) and any(
        os.path.exists(p) and os.path.samefile(p, path) for p in inputs
    ):
        raise ValueError(f"{path} is one of the inputs, and would be lost; write to another name")


def is_stored(path: str) -> bool:
    return path.lower().endswith(HDF5_SUFFIXES)


def is_archive(path: str) -> bool:
    return path.lower().endswith(".npz")


def is_las(path: str) -> bool:
    return path.lower().endswith((".las", ".laz"))


def write_cells(
    options: argparse.Namespace, result: Any, arrays: Mapping[str, Any], source: Any
) -> None:
    """A grid or a tree. A .npz gets `arrays`, and LAS gets the scale and system of the source."""
    path = options.output
    if is_stored(path):
        octvox.save(path, result)
    elif is_archive(path) and not options.as_points:
        writing.write_arrays(path, arrays, getattr(result, "leaves", result).features)
    else:
        like = getattr(source, "las_header", None)
        octvox.write(path, octvox.to_cloud(result) if options.as_points else result, like=like)
