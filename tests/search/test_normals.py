import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octvox import estimate_normals
from tests.clouds import both_precisions, make
from tests.search import reference
from tests.voxels.reference import line

pytestmark = pytest.mark.usefixtures("backend")


def plane(side=5):
    i, j = np.indices((side, side)).reshape(2, -1)
    return np.stack([i, j, i / 2], axis=1)


@both_precisions
@pytest.mark.parametrize(("kind", "k"), [("blob", 16), ("sphere", 5), ("strays", 40), ("gaps", 9)])
def test_against_an_eigensolver(kind, k, real):
    points = make(kind, 900, real)
    normals = estimate_normals(points, k)
    assert (normals.dtype, normals.shape) == (real, points.shape)
    finite = np.isfinite(points).all(axis=1)
    assert not normals[~finite].any()

    near = points[reference.neighbours(points, points[finite], k)[1]].astype(np.float64)
    near -= near.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(near.transpose(0, 2, 1) @ near)
    is_clear = variances[:, 1] - variances[:, 0] > 1e-3 * variances[:, 2]
    assert is_clear.mean() > 0.98
    expected = axes[:, :, 0] * np.sign(axes[:, 2:, 0])
    tolerance = 1e-6 if real == np.float32 else 1e-10
    assert_allclose(normals[finite][is_clear], expected[is_clear], atol=tolerance)


def test_covariance_does_not_cancel_at_survey_coordinates():
    points = np.add(plane(), (500_000, 4_000_000, 100)).astype(np.float32)
    assert_allclose(estimate_normals(points), [[-(0.2**0.5), 0, 0.8**0.5]] * 25, atol=1e-7)


@pytest.mark.parametrize(
    ("real", "scale"),
    [(np.float32, 2.0**-60), (np.float32, 2.0**60), (float, 1e-150), (float, 1e150)],
)
def test_any_scale(real, scale):
    normals = estimate_normals((plane() * scale).astype(real))
    assert_allclose(normals, [[-(0.2**0.5), 0, 0.8**0.5]] * 25, atol=1e-7)


def test_normals_face_the_viewpoint():
    points = make("sphere", 600)[1:] + 5
    assert ((estimate_normals(points, viewpoint=(5, 5, 5)) * (5 - points)).sum(axis=1) > 0.9).all()
    both = estimate_normals(np.stack([plane()] * 2), viewpoint=[(0, 0, 9), (0, 0, -9)])
    assert_array_equal(both, [estimate_normals(plane()), -estimate_normals(plane())])


def test_an_exact_wall_gets_one_sign():
    wall = plane()[:, [2, 0, 1]] * (0, 1, 1)
    assert estimate_normals(wall).tolist() == [[1, 0, 0]] * 25


@both_precisions
def test_zeros_with_no_plane_to_fit(real):
    slanted = np.arange(200)[:, None] * (0.1, 0.23, -0.37) + (100, 200, 50)
    for points in [line(), line(1), line(1, 2), make("one place", 99), slanted]:
        normals = estimate_normals(points.astype(real))
        assert normals.shape == points.shape
        assert not normals.any()
    assert not estimate_normals(plane().astype(real), 2).any()


def test_a_batch_of_different_sizes():
    clouds = [make("blob", 200, np.float32), line(), plane(3), make("gaps", 50)]
    for found, points in zip(estimate_normals(clouds), clouds, strict=True):
        assert_array_equal(found, estimate_normals(points), strict=True)
