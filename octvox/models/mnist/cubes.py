"""What every model of 3D MNIST reads."""

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.datasets.dataset import Item
from octvox.datasets.mnist.clouds import SIDE, to_cubes, to_vector

_MESH_POINTS = 20_000  # About as many as a digit has.


def as_cube(item: Item) -> NDArray[np.float32]:
    """(16, 16, 16) densities by x, y and z, of a cloud, a mesh, a cube or a 4,096-vector."""
    if isinstance(item, octvox.PointCloud):
        points = item.points
        if item.faces is not None and len(item.faces):
            points, _ = octvox.sample_mesh(points, item.faces, _MESH_POINTS, seed=0)
        # The grid's margin is meant for a digit, whose longest extent is 1.
        item = to_vector(points / octvox.voxelize(points, 1).voxel_size)
    cube = np.asarray(item, np.float32)
    if cube.shape not in [(SIDE**3,), (SIDE,) * 3]:
        raise ValueError(f"it must be a cloud, a mesh or a {SIDE}-cube, not an array {cube.shape}")
    if not 0 <= cube.min() <= cube.max() <= 1:
        raise ValueError("its densities must be from 0 to 1")
    if not cube.any():
        raise ValueError("it has no points")
    return to_cubes(cube) if cube.ndim == 1 else cube
