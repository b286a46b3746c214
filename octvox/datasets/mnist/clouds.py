"""3D MNIST's recipe: an image to a cloud, a cloud to its turned twin, and either to a vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import octvox
from octvox.checks import as_numbers, as_vectors

SIDE = 16
_MARGIN = 0.001
_ANGLE_DEVIATIONS = np.radians([180, 90, 90])  # About z, y and x.


def _box() -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
    """One pixel's points, their normals, and which of the six faces each is on.

    The faces, and the points on each, come in the order of the published clouds.
    """
    across, down, deep = (
        np.linspace(-0.5, 0.5, 5),
        np.linspace(0.5, -0.5, 5),
        np.linspace(-3, 3, 30),
    )
    faces: list[tuple[Any, ...]] = [  # The normal, then the lattice's x, y and z.
        ((1, 0, 0), 3, across, down),
        ((-1, 0, 0), -3, across, down),
        ((0, 0, 1), deep, across, 0.5),
        ((0, 0, -1), deep, across, -0.5),
        ((0, -1, 0), deep, -0.5, down),
        ((0, 1, 0), deep, 0.5, down),
    ]
    lattices = [np.stack(np.meshgrid(x, z, y, indexing="ij"), -1) for _, x, y, z in faces]
    points = [lattice.reshape(-1, 3)[:, [0, 2, 1]] for lattice in lattices]
    face = np.repeat(np.arange(6), list(map(len, points)))
    return np.concatenate(points), np.array([face[0] for face in faces], float)[face], face


_POINTS, _NORMALS, _FACE = _box()


def image_to_cloud(image: Any) -> octvox.PointCloud:
    """The surface of a box 6 pixels deep on each non-zero pixel, with outward normals.

    x is depth, y runs along the rows and z is up. The longest extent is 1 and the mean is 0.
    """
    pixels = as_numbers(image, "image")
    if pixels.ndim != 2:
        raise ValueError(f"image must have shape (rows, columns), not {pixels.shape}")
    ink = np.pad(pixels != 0, 1)
    rows, columns = np.nonzero(ink)
    if not len(rows):
        raise ValueError("the image is blank, so it has no cloud")
    shown = np.ones((len(rows), 6), bool)  # The front and back always are.
    for face, (down, right) in enumerate([(-1, 0), (1, 0), (0, -1), (0, 1)], 2):
        shown[:, face] = ~ink[rows + down, columns + right]
    pixel, corner = np.nonzero(shown[:, _FACE])
    # (3, N), so that each axis is reduced in one run of memory.
    points = _POINTS.T.take(corner, axis=1)
    points[1] += columns[pixel]
    points[2] -= rows[pixel]
    points /= np.ptp(points, axis=1).max()
    points -= points.mean(axis=1, keepdims=True)
    return octvox.PointCloud(points.T, _NORMALS.take(corner, axis=0))


def turned_twin(cloud: octvox.PointCloud, rng: np.random.Generator) -> octvox.PointCloud:
    """Turned about z, y and then x, with noise of up to a quarter of each axis's deviation."""
    turn = np.eye(3)
    for axis, angle in zip((2, 1, 0), rng.normal(0, _ANGLE_DEVIATIONS), strict=True):
        turn = _about(axis, angle) @ turn
    points = turn @ cloud.points.T  # (3, N)
    points += rng.uniform(-0.25, 0.25, points.shape) * points.std(axis=1, keepdims=True)
    return octvox.PointCloud(points.T, None if cloud.normals is None else cloud.normals @ turn.T)


def digit_grid(points: Any, resolution: int = SIDE) -> octvox.VoxelGrid:
    """3D MNIST's grid: a cube centred on the bounding box, grown by 0.001 on each side."""
    points = as_vectors(points, "points")
    tight = octvox.voxelize(points, 1)
    bounds = tight.origin - _MARGIN, tight.origin + tight.voxel_size + _MARGIN
    return octvox.voxelize(points, resolution, bounds=bounds)


def to_vector(points: Any) -> NDArray[np.float32]:
    """(4096,): the points in each cell over the most in any, indexed by `x + 16y + 256z`."""
    return np.asarray(digit_grid(points).dense("density"), np.float32).ravel(order="F")


def to_cubes(vectors: NDArray[Any]) -> NDArray[Any]:
    """(..., 4096) vectors as (..., 16, 16, 16) cubes, indexed by x, y and z."""
    return vectors.reshape(*vectors.shape[:-1], SIDE, SIDE, SIDE).swapaxes(-1, -3)


def _about(axis: int, angle: float) -> NDArray[np.float64]:
    turn, plane = np.eye(3), [(axis + 1) % 3, (axis + 2) % 3]
    turn[np.ix_(plane, plane)] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return turn
