"""Reading point clouds and meshes from files."""

import os
from collections.abc import Callable

from octvox.io.arrays import read_bin, read_npy
from octvox.io.cloud import PointCloud
from octvox.io.las import read_las
from octvox.io.obj import read_obj
from octvox.io.off import read_off
from octvox.io.ply import read_ply
from octvox.io.stl import read_stl

__all__ = ["PointCloud", "read"]

_READERS: dict[str, Callable[[str], PointCloud]] = {
    ".bin": read_bin,
    ".las": read_las,
    ".laz": read_las,
    ".npy": read_npy,
    ".obj": read_obj,
    ".off": read_off,
    ".ply": read_ply,
    ".stl": read_stl,
}


def read(path: str | os.PathLike[str]) -> PointCloud:
    """Read a LAS, LAZ, PLY, OBJ, OFF, STL, .npy, or KITTI or nuScenes .bin, in its own precision.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is cut short or not understood. The message names it and the cause.
    """
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"read takes a file's path, not {type(path).__name__}")
    name = os.fsdecode(path)
    with open(name, "rb") as file:
        is_empty = not file.read(1)
    suffix = os.path.splitext(name)[1].lower()
    try:
        if suffix not in _READERS:
            raise ValueError(f"the name must end in one of {', '.join(_READERS)}")
        if is_empty:
            raise ValueError("the file is empty")
        return _READERS[suffix](name)
    except ValueError as error:
        raise ValueError(f"cannot read {name}: {error}") from error
