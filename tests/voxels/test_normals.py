import numpy as np
import pytest
from numpy.testing import assert_allclose

from octvox import voxelize
from tests.voxels.reference import line, members

pytestmark = pytest.mark.usefixtures("backend")


def averaged(normals, oriented):
    normals = normals[np.isfinite(normals).all(axis=1) & normals.any(axis=1)].astype(float)
    if len(normals) == 0:
        return np.zeros(3), 0
    units = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    mean = units.mean(axis=0)
    coherence = np.linalg.norm(mean)
    if oriented or (oriented is None and coherence >= 0.5):
        return mean / coherence, coherence
    axis = np.linalg.eigh(units.T @ units)[1][:, -1]
    # Two normals far apart have their axis at right angles to their mean.
    along = axis @ mean if abs(axis @ mean) > 1e-6 * coherence else max(axis, key=abs)
    return axis * np.sign(along), coherence


@pytest.mark.parametrize("oriented", [None, True, False])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-7), (np.float64, 1e-10)])
@pytest.mark.parametrize("voxel_size", [1, 0.01])
def test_against_an_eigensolver(rng, oriented, dtype, tolerance, voxel_size):
    points = np.floor(rng.exponential(1, (20_000, 3))) + 0.5
    normals = rng.normal(size=points.shape) + points % 2 - 0.5
    normals[::2] /= np.linalg.norm(normals[::2], axis=1, keepdims=True)
    normals[::4] *= 1 + rng.uniform(-1e-5, 1e-5, (5000, 1))
    normals[::7], normals[::11, 1], normals[::13, 2] = 0, np.nan, np.inf
    normals = normals.astype(dtype)

    grid = voxelize(points, voxel_size=voxel_size, inverse=True, normals=normals, oriented=oriented)
    expected = [averaged(normals[rows], oriented) for rows in members(grid.inverse)]
    assert grid.normals.dtype == grid.coherence.dtype == dtype
    assert_allclose(grid.normals, [normal for normal, _ in expected], rtol=0, atol=tolerance)
    assert_allclose(grid.coherence, [length for _, length in expected], rtol=0, atol=tolerance)


@pytest.mark.parametrize("length", [5e-324, 1e-170, 3, 1e170, 1e308])
def test_length_carries_no_weight(length):
    grid = voxelize(line(0, 0), 1, normals=[(length, 0, 0), (0, 1, 0)])
    assert_allclose(grid.normals, [(0.5**0.5, 0.5**0.5, 0)])


def test_rounding_left_over_from_cancelling_is_no_direction(rng):
    half = rng.normal((9, 0, 0), size=(50, 3))
    normals, points = np.vstack([half, -half]), np.zeros((100, 3))
    assert voxelize(points, 1, normals=normals, oriented=True).normals.tolist() == [[0, 0, 0]]
    assert voxelize(points, 1, normals=normals).normals[0, 0] > 0.99


def test_with_no_dominant_axis_the_result_is_still_unit():
    grid = voxelize(np.zeros((6, 3)), 1, normals=np.vstack([np.eye(3), -np.eye(3)]))
    assert grid.normals.tolist() == [[1, 0, 0]]
