"""Meshes beside the peers."""

import pytest

import octvox
from benchmarks import OURS, meshes
from benchmarks.peers import meshes as peers
from benchmarks.timing import in_turns, ours

SURFACES = [
    *(("torus 2k", 32), ("torus 2k", 256), ("sphere 82k", 256), ("torus 820k", 256)),
    *(("room 50k", 256), ("bunny 69k", 32), ("bunny 69k", 256), ("bunny 69k", 1024)),
]
SAMPLERS = {"Open3D": peers.open3d_sample, "trimesh": peers.trimesh_sample}


@pytest.mark.parametrize("contender", [*OURS, "Open3D"])
@in_turns
@pytest.mark.parametrize(("name", "resolution"), SURFACES)
def test_surface(measure, turn, name, resolution, contender):
    vertices, faces = meshes.load(name)
    case = "voxelize_mesh, in faces", f"{name} at {resolution}", len(faces), contender
    expected = len(octvox.voxelize_mesh(vertices, faces, resolution))
    if contender in OURS:
        call = ours(contender, octvox.voxelize_mesh, vertices, faces=faces, resolution=resolution)
        assert len(measure(*case, call)) == expected
    else:
        count = measure(*case, lambda: peers.open3d_surface(vertices, faces, resolution))
        # Open3D starts its lattice elsewhere.
        assert turn > 0 or count() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("contender", [*OURS, "Open3D"])
@in_turns
@pytest.mark.parametrize(
    ("name", "resolution"),
    [("torus 2k", 32), ("sphere 82k", 256), ("bunny 69k", 32), ("bunny 69k", 256)],
)
def test_solid(measure, turn, name, resolution, contender):
    vertices, faces = meshes.load(name)
    case = "solids, in faces", f"{name} at {resolution}", len(faces), contender
    options = {"faces": faces, "resolution": resolution, "solid": True}
    expected = octvox.voxelize_mesh(vertices, **options)
    if contender in OURS:
        call = ours(contender, octvox.voxelize_mesh, vertices, **options)
        assert len(measure(*case, call)) == len(expected)
    else:
        count = measure(*case, lambda: peers.open3d_inside(vertices, faces, resolution))
        assert expected.features["inside"].sum() < count < len(expected)


@pytest.mark.parametrize("contender", [*OURS, *SAMPLERS])
@in_turns
@pytest.mark.parametrize(
    ("name", "count"), [("torus 2k", 2048), ("bunny 69k", 2048), ("bunny 69k", 1_000_000)]
)
def test_sample_mesh(measure, turn, name, count, contender):
    vertices, faces = meshes.load(name)
    case = "sample_mesh", f"{count:,} of {name}", count, contender
    if contender in OURS:
        call = ours(contender, octvox.sample_mesh, vertices, faces=faces, count=count)
        points, _ = measure(*case, call)
    else:
        points, _ = measure(*case, lambda: SAMPLERS[contender](vertices, faces, count))
    expected, _ = octvox.sample_mesh(vertices, faces, 100_000)
    assert len(points) == count
    assert points.std(axis=0, dtype=float).tolist() == pytest.approx(expected.std(axis=0), rel=0.06)
