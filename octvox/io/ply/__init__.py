"""PLY, as text or binary in either byte order."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud, cloud_from_columns
from octvox.io.ply.binary import read_binary
from octvox.io.ply.header import Table, parse_header
from octvox.io.ply.text import read_text
from octvox.io.polygons import triangulate
from octvox.io.text import Lists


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
    cloud = cloud_from_columns(columns)
    return dataclasses.replace(cloud, faces=_triangles(tables.get("face", {}), cloud.points))


def _triangles(faces: Table, points: NDArray[Any]) -> NDArray[np.int32] | None:
    named = {name.lower(): values for name, values in faces.items()}
    polygons = named.get("vertex_indices", named.get("vertex_index"))
    return triangulate(*polygons, points) if isinstance(polygons, Lists) else None
