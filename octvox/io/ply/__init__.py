"""PLY, as text or binary in either byte order."""

import dataclasses
import os
import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io.cloud import PointCloud, cloud_from_columns
from octvox.io.pieces import Piece
from octvox.io.ply.binary import fixed_vertices, read_binary
from octvox.io.ply.header import Header, Table, read_header
from octvox.io.ply.names import with_written_names
from octvox.io.ply.text import read_text
from octvox.io.polygons import triangulate
from octvox.io.records import read_bytes
from octvox.io.text import Lists


def ply_pieces(path: str, rows: int) -> list[Piece]:
    with open(path, "rb") as file:
        header = read_header(file)
        file.seek(0)
        header_text = file.read(header.size)
    if vertices := fixed_vertices(path, header):
        pieces = vertices.pieces(rows)
    else:
        pieces = [Piece(partial(_read_whole, path, header), os.path.getsize(path))]
    return with_written_names(header_text, pieces)


def _read_whole(path: str, header: Header) -> PointCloud:
    data = read_bytes(path, 0, os.path.getsize(path))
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
