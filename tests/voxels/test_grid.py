"""What can be asked of a grid once it is made."""

import gzip
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octvox import VoxelGrid, voxelize
from tests.support import data_file
from tests.voxels.reference import assert_same_grid, line, members


@pytest.fixture
def grid():
    points = [(0.5, 0.5, 0.5), (0.6, 0.5, 0.5), (2.5, 1.5, 0.5)]
    features = {"rgb": [(0, 0, 0), (2, 4, 6), (9, 9, 9)], "label": np.uint8([3, 3, 5])}
    extras = {"normals": [(0, 0, 2)] * 3, "features": features, "reduce": {"label": "mode"}}
    return voxelize(points, voxel_size=1, centroids=True, **extras)


def test_dense_channels(grid):
    assert_array_equal(np.asarray(grid), np.array([[[1], [0]], [[0], [0]], [[0], [1]]], bool))
    assert grid.dense().dtype == bool
    assert np.asarray(grid, np.float32).dtype == np.float32
    assert grid.dense("counts")[..., 0].tolist() == [[2, 0], [0, 0], [0, 1]]
    assert grid.dense("density")[..., 0].tolist() == [[1, 0], [0, 0], [0, 0.5]]
    assert grid.dense("normals")[:, 1, 0].tolist() == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]
    assert grid.dense("rgb")[0, :, 0].tolist() == [[1, 2, 3], [0, 0, 0]]
    with pytest.raises(ValueError, match="'label'], not 'colour'"):
        grid.dense("colour")


def test_a_fill_is_never_wrapped_or_rounded(grid):
    assert grid.dense("label", fill=-1)[..., 0].tolist() == [[3, -1], [-1, -1], [-1, 5]]
    assert grid.dense("label", fill=255).dtype == np.uint8
    assert grid.dense("label", fill=0.1)[1, 0, 0].item() == 0.1
    assert np.isnan(grid.dense("rgb", fill=np.nan)).sum() == 12


def test_a_feature_does_not_hide_behind_a_channel():
    grid = voxelize(line(0), 1, features={"density": [7.0]})
    assert grid.features["density"].tolist() == [7]
    with pytest.raises(ValueError, match="rename"):
        grid.dense("density")


def test_centers_length_and_repr(grid):
    assert grid.centers.tolist() == [[0.5, 0.5, 0.5], [2.5, 1.5, 0.5]]
    assert len(grid) == 2
    assert repr(grid) == (
        "<VoxelGrid of 2 voxels in (3, 2, 1), each 1 x 1 x 1; with centroids, normals, rgb, label>"
    )


def test_results_pickle(grid):
    copy = pickle.loads(pickle.dumps(grid))
    assert_same_grid(copy, grid)
    assert copy.locate([(2.1, 1.1, 0.1)]).tolist() == [1]


def test_structure_indexes_the_dense_grid(backend, rng):
    points = rng.random((500, 3))
    points[3] = np.nan
    grid = voxelize(points, (3, 4, 5), inverse=True)
    structure = grid.structure(points)
    assert (structure.dtype, structure[3].tolist()) == (np.int64, [-1] * 4)
    kept = grid.inverse >= 0
    assert_array_equal(structure[kept, :3], grid.coords[grid.inverse[kept]])
    flat_counts = grid.dense("counts").ravel(order="F")
    assert_array_equal(flat_counts[structure[kept, 3]], grid.counts[grid.inverse[kept]])


def test_structure_of_the_largest_grids(backend):
    corner = [(1, 1, 1)]
    assert voxelize(corner, 2**21, bounds=(0, 1)).structure(corner)[0, 3] == 2**63 - 1
    with pytest.raises(ValueError, match="too many cells"):
        voxelize(corner, 2**21 + 1).structure(corner)


def test_structure_is_3d_mnists_away_from_walls():
    with gzip.open(data_file("mnist/kaggle_digit14_with_structure.txt.gz")) as file:
        rows = np.loadtxt(file)
    points = rows[:, :3]
    middle, half = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() / 2 + 0.001
    grid = voxelize(points, 16, bounds=(middle - half, middle + half))
    position = (points - grid.origin) / grid.voxel_size
    clear = (np.abs(position - position.round()) > 1e-6).all(axis=1)
    assert clear.mean() > 0.9
    assert_array_equal(grid.structure(points)[clear], rows[clear, 3:])


@pytest.mark.parametrize("voxel_size", [0.1, 0.3, 1e-8])
def test_locate_other_points_on_the_world_lattice(backend, rng, voxel_size):
    spacing = 10**8 if voxel_size < 1e-3 else 1
    points = (rng.integers(0, 6, (100, 3)) * spacing + (0.5, -2.5, 3.5)) * voxel_size
    grid = voxelize(points, voxel_size=voxel_size)
    walls = rng.integers(-1, 8, (3000, 3)) * spacing + (0, -3, 3)
    queries = np.nextafter(walls * voxel_size, walls * voxel_size + rng.integers(-1, 2, (3000, 3)))
    voxel_at = {tuple(cell): i for i, cell in enumerate((grid.coords + grid.offset).tolist())}
    expected = [voxel_at.get(tuple(cell), -1) for cell in np.floor(queries / voxel_size).tolist()]
    assert_array_equal(grid.locate(queries), np.int32(expected), strict=True)
    assert sum(voxel >= 0 for voxel in expected) > 100


def test_points_outside_a_cube_are_not_pulled_in(backend):
    grid = voxelize([(0, 0, 0), (1, 1, 1)], 2)
    queries = [(1, 1, 1), (1.01, 1, 1), (-0.01, 0, 0), (0.2, 0.9, 0.2), (0.2, 0.2, 0.2)]
    assert grid.locate(queries).tolist() == [1, -1, -1, -1, 0]
    assert grid.structure(queries)[:, 3].tolist() == [7, -1, -1, 2, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_representatives_are_nearest_the_centroids(backend, rng, dtype):
    points = rng.normal(size=(3000, 3)).astype(dtype)
    points[::50] = np.nan
    grid = voxelize(points, voxel_size=0.4, centroids=True, inverse=True)
    expected = [
        rows[((points[rows].astype(float) - centroid) ** 2).sum(axis=1).argmin()]
        for rows, centroid in zip(members(grid.inverse), grid.centroids, strict=True)
    ]
    assert_array_equal(grid.representatives(points), np.int32(expected), strict=True)


def test_representatives_among_other_points(backend):
    grid = voxelize(line(0.5, 2.5), voxel_size=1)
    assert grid.representatives(line(1.5, 2.75, 2.25)).tolist() == [-1, 1]


def test_from_dense_undoes_dense(rng):
    points = rng.normal(size=(400, 3))
    grid = voxelize(points, 8, bounds=(-4, 4), inverse=True)
    again = VoxelGrid.from_dense(grid.dense("counts"), origin=-4, voxel_size=1)
    assert_array_equal(again.coords, grid.coords, strict=True)
    assert_array_equal(again.counts, grid.counts, strict=True)
    assert_allclose(again.centers, grid.centers)
    assert_array_equal(again.locate(points), grid.inverse)
    assert VoxelGrid.from_dense(grid.dense()).counts.tolist() == [1] * len(grid)


def test_from_dense_keeps_float_values():
    grid = VoxelGrid.from_dense([[[0.25, 0, np.nan, -2]]])
    assert (grid.coords[:, 2].tolist(), grid.features["value"].tolist()) == ([0, 3], [0.25, -2])
    assert VoxelGrid.from_dense(np.zeros((0, 2, 2))).structure([(0, 0, 0)]).tolist() == [[-1] * 4]
    for bad, message in [([[[-1]]], "negative"), ([[1]], "shape")]:
        with pytest.raises(ValueError, match=message):
            VoxelGrid.from_dense(bad)
