"""A mesh's vertices may be only its few corners, so it is pictured by its faces."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io import PointCloud
from octvox.meshes import sample_mesh_with_faces
from octvox.viz.cells import reductions
from octvox.viz.layers import Layer
from octvox.viz.words import counted


def face_features(mesh: PointCloud) -> dict[str, NDArray[Any]]:
    """The mean or the mode of each face's three vertices."""
    features = {}
    for name, reduction in reductions(mesh.features).items():
        # An index out of range is left for the mesh's own check to name.
        corners = mesh.features[name].take(np.asarray(mesh.faces), axis=0, mode="clip")
        if reduction == "mean":
            features[name] = corners.mean(axis=1)
        else:
            least, middle, most = np.sort(corners, axis=1).T
            features[name] = np.where(middle == most, middle, least)
    return features


def surface_layer(mesh: PointCloud, count: int) -> Layer | None:
    """Points spread over the faces, if there are any with an area."""
    if mesh.faces is None:
        return None
    try:
        points, normals, drawn = sample_mesh_with_faces(mesh.points, mesh.faces, count)
    except ValueError as error:
        if "no area" not in str(error):
            raise
        return None
    channels = {name: values[drawn] for name, values in face_features(mesh).items()}
    faces = counted(len(mesh.faces), "face")
    note = f"Showing {faces} as {count:,} points on them."
    return Layer(points.astype(np.float64), normals, channels, faces, note)
