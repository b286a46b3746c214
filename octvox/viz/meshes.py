"""A mesh's vertices may be only its few corners, so it is pictured by its faces."""

import numpy as np

from octvox.io import PointCloud
from octvox.meshes import sample_mesh_with_faces
from octvox.meshes.features import face_features
from octvox.viz.cells import reductions
from octvox.viz.layers import Layer
from octvox.viz.words import counted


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
    features = face_features(mesh.features, reductions(mesh.features), mesh.faces)
    channels = {name: values[drawn] for name, values in features.items()}
    faces = counted(len(mesh.faces), "face")
    note = f"Showing {faces} as {count:,} points on them."
    return Layer(points.astype(np.float64), normals, channels, faces, note)
