"""PLY, as text or binary in either byte order."""

import warnings

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud, cloud_from_columns
from octvox.io.ply.binary import read_binary
from octvox.io.ply.header import Lists, Table, parse_header
from octvox.io.ply.text import read_text


def read_ply(path: str) -> PointCloud:
    with open(path, "rb") as file:
        data = file.read()
    header = parse_header(data)
    wanted = ("vertex", "face")
    tables = (read_binary if header.byte_order else read_text)(data, header, wanted)
    if "vertex" not in tables:
        raise ValueError("it has no vertex element")

    columns = {}
    for name, values in tables["vertex"].items():
        if not isinstance(values, Lists):
            columns[name] = values
        elif (values.lengths == values.lengths[:1]).all():
            columns[name] = values.items.reshape(len(values.lengths), values.lengths.max(initial=0))
        else:
            warnings.warn(f"{path}: left out {name!r}, whose lists differ in length", stacklevel=3)
    vertices = next(element.rows for element in header.elements if element.name == "vertex")
    return cloud_from_columns(columns, faces=_triangles(tables.get("face", {}), vertices))


def _triangles(faces: Table, vertices: int) -> NDArray[np.int32] | None:
    """Each polygon as a fan around its first corner."""
    named = {name.lower(): values for name, values in faces.items()}
    polygons = named.get("vertex_indices", named.get("vertex_index"))
    if not isinstance(polygons, Lists) or len(polygons.lengths) == 0:
        return None
    lengths, corners = polygons
    valid = (corners >= 0) & (corners < vertices)
    if not valid.all():
        raise ValueError(f"a face refers to vertex {corners[~valid][0]}, but there are {vertices}")
    corners = corners.astype(np.int32)
    if (lengths == 3).all():
        return corners.reshape(-1, 3)
    fan_sizes = np.maximum(lengths - 2, 0)
    first = np.repeat(np.cumsum(lengths) - lengths, fan_sizes)
    step = np.arange(len(first)) - np.repeat(np.cumsum(fan_sizes) - fan_sizes, fan_sizes)
    return np.stack([corners[first], corners[first + step + 1], corners[first + step + 2]], axis=1)
