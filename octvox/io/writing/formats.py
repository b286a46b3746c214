"""Choosing a format by the suffix, and the form that the data takes in it."""

import dataclasses
import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

from octvox.checks import as_file_name
from octvox.io.atomic import replacing
from octvox.io.cloud import PointCloud
from octvox.io.writing import meshes
from octvox.io.writing.binvox import write_binvox
from octvox.io.writing.cells import Cells, to_cloud
from octvox.io.writing.checks import as_cloud, with_structure
from octvox.io.writing.cubes import cube_mesh
from octvox.io.writing.las import write_las
from octvox.io.writing.las_header import header_of
from octvox.io.writing.npz import write_npz
from octvox.io.writing.ply import write_ply
from octvox.io.writing.stl import write_stl
from octvox.io.writing.table import write_table

_WRITERS: dict[str, Callable[[BinaryIO, Any], None]] = {
    ".asc": partial(write_table, separator=" "),
    ".binvox": write_binvox,
    ".csv": partial(write_table, separator=","),
    ".las": partial(write_las, compress=False),
    ".laz": partial(write_las, compress=True),
    ".npz": write_npz,
    ".obj": meshes.write_obj,
    ".off": meshes.write_off,
    ".ply": partial(write_ply, text=False),
    ".stl": partial(write_stl, text=False),
    ".tsv": partial(write_table, separator="\t"),
    ".txt": partial(write_table, separator=" "),
    ".xyz": partial(write_table, separator=" "),
}
_TEXT_WRITERS = {".ply": partial(write_ply, text=True), ".stl": partial(write_stl, text=True)}
_BINARY_ONLY = (".binvox", ".las", ".laz", ".npz")
_MESHES = (".ply", *meshes.ATTRIBUTES)

SUFFIXES = tuple(_WRITERS)


def check_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix in lower case, or a ValueError if `write` has no such format."""
    name = as_file_name(path, "write takes a file's path first")
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"cannot write {name}: the name must end in one of {', '.join(SUFFIXES)}")
    return suffix


def write(
    path: str | os.PathLike[str],
    data: Any,
    *,
    structure: Any = None,
    like: Any = None,
    text: bool = False,
) -> None:
    """Write PLY, LAS, LAZ, a table of text, NPZ, OBJ, OFF, STL or binvox, going by the suffix.

    A write that fails leaves an earlier file whole.

    Args:
        path: The file.
        data: A PointCloud, (N, 3) points, a VoxelGrid or an Octree. The last two are written as
            `cube_mesh(data)` to PLY, OBJ, OFF and STL, and as `to_cloud(data)` to point formats.
        structure: A grid, or the result of its `structure`, which adds each point's cell as the
            features voxel_x, voxel_y, voxel_z and voxel_n.
        like: For LAS and LAZ, a cloud that was read from one, or laspy's header, whose scale,
            offsets, point format and coordinate system to use.
        text: Write PLY or STL as text.

    Raises:
        OSError: The file cannot be written.
        ValueError: The format cannot hold the data. The message names the file and the cause.
    """
    suffix, name = check_suffix(path), os.fsdecode(path)
    try:
        if text and suffix in _BINARY_ONLY:
            raise ValueError(f"{suffix} has no text form")
        if structure is not None and isinstance(data, Cells):
            raise ValueError("structure gives the cells of points; pass the points as the data")
        if suffix != ".binvox":
            cloud = _contents(data, suffix, structure, header_of(like))
            if not isinstance(data, Cells) and (lost := meshes.left_out(cloud, suffix)):
                message = f"{name}: left out {', '.join(lost)}, which .ply would hold"
                warnings.warn(message, stacklevel=2)
            data = cloud
        writer = _TEXT_WRITERS[suffix] if text and suffix in _TEXT_WRITERS else _WRITERS[suffix]
        with replacing(name) as file:
            writer(file, data)
    except ValueError as error:
        raise ValueError(f"cannot write {name}: {error}") from error


def _contents(data: Any, suffix: str, structure: Any, las_header: Any) -> PointCloud:
    if isinstance(data, Cells):
        data = cube_mesh(data) if suffix in _MESHES else to_cloud(data)
    cloud = as_cloud(data)
    has_faces = cloud.faces is not None and len(cloud.faces) > 0
    if has_faces and suffix not in (*_MESHES, ".npz"):
        raise ValueError(
            f"{suffix} holds no faces; write .ply, or the vertices alone with "
            "dataclasses.replace(cloud, faces=None)"
        )
    if suffix == ".stl" and len(cloud) and not has_faces:
        raise ValueError(".stl holds only triangles, and these points have no faces; write .ply")
    if structure is not None:
        if suffix in meshes.ATTRIBUTES:
            raise ValueError(f"{suffix} has no scalar fields to hold the structure; write .ply")
        cloud = with_structure(cloud, structure)
    return cloud if las_header is None else dataclasses.replace(cloud, las_header=las_header)
