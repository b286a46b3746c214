"""From the values of a mesh's vertices to those of its faces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.meshes.checks import as_faces
from octvox.voxels import voxelize


def face_features(
    features: Mapping[str, NDArray[Any]], reduce: Mapping[str, str], faces: Any
) -> dict[str, NDArray[Any]]:
    """Each face's three vertices are reduced by the rules for a voxel's points."""
    if not features:
        return {}
    corners = as_faces(faces, len(next(iter(features.values())))).ravel()
    places = np.zeros((len(corners), 3))
    places[:, 0] = np.arange(len(corners)) // 3
    values = {name: each.take(corners, axis=0) for name, each in features.items()}
    return voxelize(places, voxel_size=1, features=values, reduce=reduce).features
