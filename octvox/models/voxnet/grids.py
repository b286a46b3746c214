"""VoxNet's input: a 32-cube of the chance that each cell is occupied, held in a byte."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from octvox import sample_mesh, trace_rays, voxelize, voxelize_mesh
from octvox.io.cloud import PointCloud
from octvox.models.placing import Bounds

type Kind = Literal["hit", "solid", "binary", "density"]

SIDE = 32
CERTAIN = 254  # Even, so that a half is exact.
# The chance in a cell that no ray reached.
UNKNOWN = {"hit": 0.0, "solid": 0.0, "binary": 0.5, "density": 0.5}
_RAYS_TO_A_MESH = 4096


def turned(points: NDArray[Any], angle: float) -> NDArray[np.float64]:
    """Anticlockwise about z."""
    cos, sin = math.cos(angle), math.sin(angle)
    with np.errstate(invalid="ignore"):
        return np.asarray(points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))


def chances(
    shape: PointCloud, kind: Kind, bounds: Bounds, sensor: NDArray[Any] | None
) -> NDArray[np.uint8]:
    """With no sensor, every ray comes straight down, as from an aircraft."""
    points, faces = shape.points, shape.faces
    if kind in ("hit", "solid"):
        if faces is None:
            grid = voxelize(points, SIDE, bounds=bounds)
        else:
            grid = voxelize_mesh(
                points, faces, SIDE, bounds=bounds, solid=kind == "solid", normals=False
            )
        return np.asarray(grid, np.uint8) * np.uint8(CERTAIN)

    if faces is not None:
        points, _ = sample_mesh(points, faces, _RAYS_TO_A_MESH)
    if sensor is None:
        sensor = points.copy()
        sensor[:, 2] = np.maximum(points[:, 2], bounds[1][2])
    values = trace_rays(points, sensor, SIDE, bounds=bounds).dense(f"voxnet_{kind}")
    if kind == "binary":  # From log odds.
        values = 1 / (1 + np.exp(-values))
    return np.asarray(np.rint(values * CERTAIN), np.uint8)
