"""Trees of grids and of meshes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from tests.meshes import shapes

PLACEMENTS = [
    {"resolution": 16},
    {"resolution": (5, 12, 3)},
    {"voxel_size": 0.1},
    {"voxel_size": (0.3, 0.1, 0.2), "bounds": (-1, 1.25)},
]


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_the_deepest_level_is_the_grid(backend, rng, placement):
    points = rng.integers(-20, 20, (600, 3)) * 0.1  # Many lie on walls.
    values = {"normals": rng.normal(size=(600, 3)), "features": {"rgb": rng.random((600, 3))}}
    grid = octvox.voxelize(points, **placement, **values)
    tree = octvox.build_octree(grid)
    assert 2 ** (tree.depth - 1) < max(grid.shape) <= 2**tree.depth
    assert_array_equal(tree.origin, grid.origin)
    assert_array_equal(tree.size, grid.voxel_size * 2**tree.depth)
    assert_array_equal(tree.leaves.coords[tree.inverse], grid.coords)
    assert_allclose(tree.leaves.centers[tree.inverse], grid.centers)
    voxels = grid.locate(points)
    assert_array_equal(tree.locate(points), np.where(voxels < 0, -1, tree.inverse[voxels]))

    deepest = tree.grid(tree.depth)
    assert_array_equal(deepest.dense("grid_counts"), grid.dense("counts"))
    assert_array_equal(deepest.dense("rgb"), grid.dense("rgb"))
    assert_allclose(deepest.normals, grid.normals)
    for level in range(tree.depth):
        cells, counts = np.unique(grid.coords >> tree.depth - level, axis=0, return_counts=True)
        for coarse in (tree.grid(level), octvox.build_octree(grid, level).grid(level)):
            assert_array_equal(coarse.coords, cells)
            assert_array_equal(coarse.counts, counts)
            assert_array_equal(coarse.origin, grid.origin)


def test_float32_survey_coordinates_keep_their_cells(backend, rng):
    points = np.float32(rng.random((300, 3)) * 30 + [5e5, 4e6, 0])
    grid = octvox.voxelize(points, voxel_size=0.07)
    tree = octvox.build_octree(grid)
    assert_array_equal(tree.leaves.coords[tree.inverse], grid.coords)


def test_free_space_is_in_no_leaf(backend):
    grid = octvox.trace_rays([[6.5, 0.5, 0.5]] * 2 + [[2.5, 0.5, 0.5]], 0.5, voxel_size=1)
    tree = octvox.build_octree(grid)
    assert tree.leaves.coords[:, 0].tolist() == [2, 6]
    assert (tree.level(0).features["hits"].tolist(), tree.dropped) == ([3], 5)


def test_the_tree_of_a_mesh_has_its_voxels_at_every_level(backend, rng):
    vertices, faces = shapes.turned(shapes.torus(), rng)
    labels = {"features": {"part": np.arange(len(faces)) // 200}, "reduce": "mode"}
    tree = octvox.build_octree(vertices, 5, faces=faces, **labels)
    for level in range(6):
        assert_array_equal(
            tree.grid(level).coords, octvox.voxelize_mesh(vertices, faces, 2**level).coords
        )
    assert set(tree.leaves.features["part"].tolist()) == {0, 1, 2}


def test_flat_faces_stop_splitting(backend):
    vertices, faces = shapes.box(0.1, 0.9)
    full = octvox.build_octree(vertices, 6, faces=faces, bounds=(0, 1))
    tree = octvox.build_octree(vertices, 6, faces=faces, bounds=(0, 1), max_normal_degrees=5)
    assert tree.leaves.counts.sum() == len(full) > 5 * len(tree)


def test_a_batch_of_grids(backend, rng):
    grids = [octvox.voxelize_mesh(*shapes.torus(), cells, solid=True) for cells in (5, 16, 1)]
    batch = octvox.build_octree_batch(grids)
    assert batch.depth == 4
    for grid, tree in zip(grids, batch, strict=True):
        assert_array_equal(tree.grid(4).dense("inside"), grid.dense("inside"))
    clouds = rng.random((3, 50, 3))
    of_grids = octvox.build_octree_batch(octvox.voxelize_batch(clouds, 8))
    assert_array_equal(of_grids.leaves.coords, octvox.build_octree_batch(clouds, 3).leaves.coords)


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_an_empty_grid(backend, placement):
    assert len(octvox.build_octree(octvox.voxelize([], **placement))) == 0


def test_a_grid_wider_than_the_deepest_tree(backend):
    grid = octvox.voxelize([[0, 0, 0], [1, 0, 0], [3e7, 5, 0]], voxel_size=1)
    with pytest.raises(ValueError, match="25 levels down"):
        octvox.build_octree(grid)
    assert octvox.build_octree(grid, 21).leaves.coords[:, 0].tolist() == [0, 3e7 // 16]


def test_bad_arguments():
    vertices, faces = shapes.box(0, 1)
    grid = octvox.voxelize(vertices, 4, features={"label": np.arange(8)}, reduce="mode")
    for call, message in [
        (lambda: octvox.build_octree(grid), "the mean of labels"),
        (lambda: octvox.build_octree(grid, 3, reduce="mode"), "from 0 to 2"),
        (lambda: octvox.build_octree(grid, bounds=(0, 1)), "leave out bounds"),
        (lambda: octvox.build_octree(vertices, faces=faces, leaf_size=4), "needs a depth"),
        (lambda: octvox.build_octree_batch([vertices, grid]), "all grids"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
