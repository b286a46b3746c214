import numpy as np
import pytest

import octvox
from tests.meshes import shapes

VERTICES, FACES = shapes.box(0, 1)


@pytest.mark.parametrize("function", [octvox.voxelize_mesh, octvox.sample_mesh])
@pytest.mark.parametrize(
    ("faces", "message"),
    [
        ([[0, 1, 2], [0, 8, 1]], "face 1 names vertex 8, but there are 8 vertices"),
        ([[0, 1, -1]], "face 0 names vertex -1"),
        (np.array([[0, 1, 2**32 + 2]]), "names vertex 4294967298"),
        (np.array([[0, 1, 2**64 - 1]], np.uint64), "names vertex 18446744073709551615"),
        (FACES + 1, "try faces - 1"),
        (FACES.astype(float), "must hold integers"),
        (FACES.T, r"try faces\.T"),
        (FACES.ravel(), r"reshape\(-1, 3\)"),
        ([[0, 1, 3, 2]], "split quads"),
        ([[0, 1, 2], [0, 1, 3, 2]], "cannot be read as an array"),
        (None, "no mesh"),
    ],
)
def test_bad_faces(function, faces, message):
    with pytest.raises(ValueError, match=message):
        function(VERTICES, faces, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of"),
        ({"resolution": 4, "normals": VERTICES}, "True or False"),
        ({"resolution": 4, "features": {"rgb": VERTICES}}, "each of the 12 faces"),
        ({"resolution": 4, "features": {"inside": np.ones(12)}, "solid": True}, "rename"),
        ({"resolution": 4, "bounds": (0, 1e-20)}, "over the limit"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        octvox.voxelize_mesh(VERTICES, FACES, **options)


@pytest.mark.parametrize("options", [{"count": -1}, {"count": 2.5}, {"count": 1, "seed": -1}])
def test_bad_samples(options):
    with pytest.raises(ValueError, match="whole number"):
        octvox.sample_mesh(VERTICES, FACES, **options)


def test_a_surface_far_too_large_is_refused_unseen(backend):
    with pytest.raises(MemoryError, match="larger voxels"):
        octvox.voxelize_mesh(VERTICES, FACES, 1 << 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolution": 100}, "touch cells over 13,107 times"),
        ({"resolution": 100, "bounds": (0.4, 0.6), "solid": True}, "over 6,553 crossings"),
    ],
)
def test_what_would_not_fit_is_refused(backend, monkeypatch, options, message):
    monkeypatch.setattr("octvox.checks.memory_beside", lambda _: 1 << 20)
    with pytest.raises(MemoryError, match=message):
        octvox.voxelize_mesh(VERTICES, FACES, **options)


def test_a_solid_too_large_is_refused_before_it_is_filled(monkeypatch):
    monkeypatch.setattr("octvox.checks.memory_beside", lambda _: 1 << 28)
    with pytest.raises(MemoryError, match="a solid of 8,000,000 voxels"):
        octvox.voxelize_mesh(VERTICES, FACES, 200, solid=True)
