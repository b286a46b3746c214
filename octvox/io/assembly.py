"""Making a cloud of the arrays that were chosen from an .npz or HDF5 file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.arrays import cloud_from_table
from octvox.io.cloud import Columns, PointCloud, cloud_from_columns, native
from octvox.io.feature_names import FEATURE_PREFIX, feature_name
from octvox.io.named import Choice
from octvox.io.polygons import triangulate
from octvox.io.records import fields


def assemble(choice: Choice, arrays: Columns) -> PointCloud:
    given = {role: arrays[name] for role, name in choice.roles.items()}
    columns = {name: arrays[name] for name in choice.others if not name.startswith(FEATURE_PREFIX)}
    points = given.get("points")
    if points is not None:
        table = None if points.dtype.names else cloud_from_table(points)
        columns = _merged(fields(points) if table is None else table.features, columns)
        points = None if table is None else table.points
    if "rgb" in given:
        colours = _vectors(given["rgb"], choice.roles["rgb"], (3, 4))
        alpha = {"alpha": colours[:, 3]} if colours.shape[1] == 4 else {}
        columns = _merged({"rgb": colours[:, :3], **alpha}, columns)
    cloud = cloud_from_columns(columns, points=points)

    features, normals = cloud.features, cloud.normals
    if "normals" in given:
        if normals is not None:
            raise ValueError("it has two sets of normals")
        normals = native(_vectors(given["normals"], choice.roles["normals"], (3,)))
    for stored in choice.others:
        if stored.startswith(FEATURE_PREFIX):
            name = feature_name(stored)
            features[stored if name in features else name] = native(arrays[stored])
    faces = _triangles(given["faces"], cloud.points) if "faces" in given else None
    return PointCloud(cloud.points, normals, features, faces)


def _merged(first: Columns, second: Columns) -> Columns:
    if both := first.keys() & second.keys():
        raise ValueError(f"it has two attributes named {min(both)!r}")
    return first | second


def _as_table(array: NDArray[Any]) -> NDArray[Any]:
    """pyntcloud saves faces as fields v1, v2 and v3."""
    return np.column_stack([*fields(array).values()]) if array.dtype.names else array


def _vectors(array: NDArray[Any], name: str, widths: tuple[int, ...]) -> NDArray[Any]:
    table = _as_table(array)
    if table.ndim != 2 or table.shape[1] not in widths or table.dtype.kind not in "iuf":
        raise ValueError(
            f"{name!r} must be numbers of shape (N, 3), not {table.dtype} {table.shape}"
        )
    return table


def _triangles(array: NDArray[Any], points: NDArray[Any]) -> NDArray[np.int32] | None:
    faces = _as_table(array)
    if not faces.size:
        return None
    if faces.ndim != 2 or faces.shape[1] < 3 or faces.dtype.kind not in "iu":
        raise ValueError(f"faces must be integers of shape (F, 3), not {faces.dtype} {faces.shape}")
    return triangulate(np.full(len(faces), faces.shape[1]), native(faces).ravel(), points)
