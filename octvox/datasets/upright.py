"""Standing a cloud whose y is up on z, as the models expect."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.io import PointCloud


def z_up(cloud: PointCloud) -> PointCloud:
    """A quarter turn about x, in float32. Swapping y and z would give the mirror image."""
    normals = None if cloud.normals is None else _turned(cloud.normals)
    return PointCloud(_turned(cloud.points), normals, cloud.features)


def _turned(vectors: NDArray[Any]) -> NDArray[np.float32]:
    x, y, z = vectors.astype(np.float32).T
    return np.stack([x, -z, y], axis=1)
