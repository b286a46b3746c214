from collections import Counter

import numpy as np
import pytest

import octvox
from octvox import VoxelGrid
from octvox.io.writing import cube_mesh, write


def volume(mesh):
    return np.linalg.det(mesh.points[mesh.faces] - mesh.points[0]).sum() / 6


def area(mesh):
    a, b, c = mesh.points[mesh.faces].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def is_closed(faces):
    edges = Counter(map(tuple, faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    return all(edges[b, a] == count for (a, b), count in edges.items())


def open_walls(dense):
    return sum(np.diff(np.pad(dense, 1), axis=axis).sum() for axis in range(3))


def test_two_voxels_share_no_wall():
    grid = VoxelGrid.from_dense(np.ones((2, 1, 1), bool), origin=(5e6, 0, -1), voxel_size=(1, 2, 3))
    mesh = cube_mesh(grid)
    expected = [[x, y, z] for x in (5e6, 5e6 + 1, 5e6 + 2) for y in (0, 2) for z in (-1, 2)]
    assert mesh.points.tolist() == expected
    assert (mesh.faces.shape, mesh.faces.dtype) == ((20, 3), np.int32)
    assert volume(mesh) == pytest.approx(12)
    assert is_closed(mesh.faces)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_random_grids(backend, rng, share):
    dense = rng.random((5, 6, 7)) < share
    mesh = cube_mesh(VoxelGrid.from_dense(dense))
    assert len(mesh.faces) == 2 * open_walls(dense)
    assert volume(mesh) == pytest.approx(dense.sum())
    assert is_closed(mesh.faces)


@pytest.mark.parametrize("leaf_size", [1, 3, 20, 1000])
def test_leaves_of_mixed_sizes_hide_only_what_they_cover(rng, leaf_size):
    points = rng.random((300, 3)) ** 3 * 32
    tree = octvox.build_octree(points, depth=5, leaf_size=leaf_size, bounds=(0, 32))
    dense = np.zeros((32, 32, 32), bool)
    for cell, side in zip(tree.leaves.coords, 32 >> tree.leaves.depth, strict=True):
        dense[tuple(slice(i * side, (i + 1) * side) for i in cell)] = True
    mesh = cube_mesh(tree)
    assert area(mesh) == pytest.approx(open_walls(dense))
    assert volume(mesh) == pytest.approx(dense.sum())


@pytest.mark.parametrize("kind", ["grid", "tree"])
def test_each_wall_has_its_own_cube_s_colour(rng, kind):
    points = rng.random((200, 3)) ** 2
    features = {"rgb": rng.integers(0, 2, (200, 3), np.uint8) * np.uint8(255)}
    if kind == "grid":
        data = cells = octvox.voxelize(points, 8, features=features)
    else:
        data = octvox.build_octree(points, depth=5, leaf_size=2, features=features)
        cells = data.leaves
    mesh = cube_mesh(data)
    a, b, c = mesh.points[mesh.faces].transpose(1, 0, 2)
    owners = data.locate((a + b + c) / 3 - 1e-6 * np.sign(np.cross(b - a, c - a)))
    assert (owners >= 0).all()
    for corner in mesh.faces.T:
        np.testing.assert_array_equal(mesh.features["rgb"][corner], cells.features["rgb"][owners])
    assert len(np.unique(np.hstack([mesh.points, mesh.features["rgb"]]), axis=0)) == len(mesh)


def test_memory_follows_the_cells():
    mesh = cube_mesh(octvox.voxelize([[0, 0, 0], [2e9, 2e9, 2e9]], voxel_size=1))
    assert (len(mesh), len(mesh.faces), mesh.points.max()) == (16, 24, 2e9 + 1)


def test_free_space_has_no_cubes():
    mesh = cube_mesh(octvox.trace_rays([[3.5, 0.5, 0.5]], (0.5, 0.5, 0.5), voxel_size=1))
    assert sorted(set(mesh.points[:, 0])) == [3, 4]


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".off", ".stl"])
@pytest.mark.parametrize("origin", [0, 5_400_000.1])
def test_trimesh_finds_a_solid(tmp_path, suffix, origin):
    dense = np.ones((3, 3, 3), bool)
    dense[1, 1] = False
    write(tmp_path / f"a{suffix}", VoxelGrid.from_dense(dense, origin=origin, voxel_size=0.1))
    mesh = pytest.importorskip("trimesh").load(tmp_path / f"a{suffix}")
    mesh.vertices -= origin
    assert (mesh.is_volume, mesh.euler_number) == (True, 0)
    assert mesh.volume == pytest.approx(0.024)
