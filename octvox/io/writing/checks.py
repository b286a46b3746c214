"""What the caller gave, as a checked cloud of NumPy arrays."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host, unwrap
from octvox.checks import as_numbers, as_vectors, check_rows
from octvox.io.cloud import PointCloud
from octvox.meshes.checks import as_faces
from octvox.voxels.grid import VoxelGrid

_STRUCTURE = ("voxel_x", "voxel_y", "voxel_z", "voxel_n")


def as_cloud(data: Any) -> PointCloud:
    given = data if isinstance(data, PointCloud) else PointCloud(data)
    points = as_vectors(on_host(given.points), "points")
    normals = None
    if given.normals is not None:
        normals = as_vectors(on_host(given.normals), "normals")
        check_rows(normals, len(points), "normals")
    if not isinstance(given.features, Mapping):
        raise ValueError(
            f"features must map names to arrays, not be {type(given.features).__name__}"
        )
    features = {name: as_plain(values, name) for name, values in given.features.items()}
    for name, values in features.items():
        check_rows(values, len(points), f"feature {name!r}")
    faces = None if given.faces is None else as_faces(on_host(given.faces), len(points))
    return PointCloud(points, normals, features, faces, given.las_header)


def as_plain(values: Any, name: Any) -> NDArray[Any]:
    """Real numbers or strings, which need no pickle."""
    if not isinstance(name, str):
        raise ValueError(f"a feature's name must be a string, not {name!r}")
    try:
        array: NDArray[Any] = unwrap(on_host(values))
    except (ValueError, TypeError, BufferError) as error:
        raise ValueError(f"{name!r} cannot be read as an array: {error}") from error
    if array.dtype.kind in "OT" and all(isinstance(value, str) for value in array.flat):
        return np.array(array.tolist(), str).reshape(array.shape)
    if array.dtype.kind not in "biufSU":
        raise ValueError(f"{name!r} must hold real numbers or strings, not {array.dtype}")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def with_structure(cloud: PointCloud, structure: Any) -> PointCloud:
    """The cloud with each point's cell, in place of any that it had."""
    if isinstance(structure, VoxelGrid):
        structure = structure.structure(cloud.points)
    table = as_numbers(on_host(structure), "structure")
    if table.shape != (len(cloud), 4) or table.dtype.kind not in "iu":
        raise ValueError(
            f"structure must be a grid, or integers of shape ({len(cloud)}, 4), "
            f"not {table.dtype} {table.shape}"
        )
    cells = {name: as_plain(column, name) for name, column in zip(_STRUCTURE, table.T, strict=True)}
    return dataclasses.replace(cloud, features=cloud.features | cells)
