"""Points on a mesh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from tests.meshes import shapes


def test_faces_are_drawn_by_area_and_covered_evenly(backend):
    legs = [1, 0, 2, 0.1, np.nan, 3]
    mesh = shapes.loose([[[0, 0, z], [leg, 0, z], [0, 1, z]] for z, leg in enumerate(legs)])
    points, normals, faces = octvox.sample_mesh_with_faces(*mesh, 40_000)
    assert_array_equal(points[:, 2], faces)
    assert_array_equal(normals, np.tile([0, 0, 1], (40_000, 1)))
    assert_allclose(np.bincount(faces) / 40_000, np.nan_to_num(legs) / 6.1, rtol=0.1)
    assert_allclose(np.bincount(faces)[[0, 2, 5]] / 40_000, np.array([1, 2, 3]) / 6.1, rtol=0.03)

    u, v = points[:, 0] / np.take(legs, faces), points[:, 1]
    assert min(u.min(), v.min(), (1 - u - v).min()) >= -1e-15
    quarters = [(share > 0.5).mean() for share in (u, v, 1 - u - v)]
    assert_allclose(quarters, 0.25, atol=0.01)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_every_back_end_draws_the_same_points(backend, real):
    vertices, faces = shapes.torus()
    mesh, options = (vertices.astype(real), faces), {"seed": 2**64 - 3}
    points, normals = octvox.sample_mesh(*mesh, 3000, **options)
    expected = octvox.sample_mesh(*mesh, 5000, backend="numba", **options)
    assert_array_equal(points, expected[0][:3000], strict=True)
    assert_allclose(normals, expected[1][:3000], atol=1e-7)
    outward = points - points * (1, 1, 0) / np.hypot(points[:, :1], points[:, 1:2])
    assert (normals * outward).sum(axis=1).min() > 0.35


def test_seeds():
    def drawn(**options):
        return set(map(tuple, octvox.sample_mesh(*shapes.torus(), 200, **options)[0].tolist()))

    assert drawn() == drawn(seed=0)
    assert not drawn(seed=1) & drawn(seed=2)
    assert not drawn(seed=None) & drawn(seed=None)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_units_do_not_matter(backend, scale):
    vertices, faces = shapes.box(0, (1, 2, 4))
    found = octvox.sample_mesh(np.float32(vertices * scale), faces, 300)
    points, normals = octvox.sample_mesh(vertices, faces, 300)
    assert_allclose(found[0] / scale, points, rtol=1e-6)
    assert_array_equal(found[1], normals)


@pytest.mark.parametrize("faces", [[], [[0, 1, 1]], [[0, 1, 2]]])
def test_a_mesh_of_no_area_gives_only_an_empty_sample(backend, faces):
    vertices = [[0, 0, 0], [1, 1, 1], [2, 2, 2]]
    assert [each.shape for each in octvox.sample_mesh(vertices, faces, 0)] == [(0, 3)] * 2
    with pytest.raises(ValueError, match="no area"):
        octvox.sample_mesh(vertices, faces, 1)
