import numpy as np
import pytest

import octvox
from octvox import VoxelGrid
from octvox.io.binvox import read_binvox
from octvox.io.writing import write
from tests.support import data_file


def runs(path):
    return np.frombuffer(path.read_bytes().partition(b"data\n")[2], np.uint8).reshape(-1, 2)


def expanded(path):
    return np.repeat(*runs(path).T)


def test_bytes(tmp_path):
    dense = np.zeros((2, 2, 1), bool)
    dense[0, 1, 0] = dense[1, 0, 0] = dense[1, 1, 0] = True
    write(tmp_path / "a.binvox", VoxelGrid.from_dense(dense, origin=(1, 2, 3), voxel_size=0.25))
    header = b"#binvox 1\ndim 2 2 2\ntranslate 1.0 2.0 3.0\nscale 0.5\ndata\n"
    assert (tmp_path / "a.binvox").read_bytes() == header + bytes([0, 1, 1, 1, 0, 2, 1, 2, 0, 2])


@pytest.mark.parametrize(
    ("filled", "expected"),
    [
        (0, [[0, 255], [0, 255], [0, 2]]),
        (255, [[1, 255], [0, 255], [0, 2]]),
        (256, [[1, 255], [1, 1], [0, 255], [0, 1]]),
        (512, [[1, 255], [1, 255], [1, 2]]),
    ],
)
def test_long_runs_are_cut(tmp_path, filled, expected):
    dense = (np.arange(512) < filled).reshape(8, 8, 8).transpose(0, 2, 1)
    write(tmp_path / "a.binvox", VoxelGrid.from_dense(dense))
    assert runs(tmp_path / "a.binvox").tolist() == expected


def test_padded_grid_reads_back(tmp_path, rng):
    grid = octvox.voxelize(rng.random((99, 3)) * (1, 3, 2) + 5_400_000, voxel_size=0.3)
    write(tmp_path / "a.binvox", grid)
    back = read_binvox(str(tmp_path / "a.binvox"))
    assert back.shape == (max(grid.shape),) * 3
    np.testing.assert_array_equal(back.coords, grid.coords)
    np.testing.assert_array_equal(back.origin, grid.origin)
    np.testing.assert_allclose(back.voxel_size, 0.3, rtol=1e-15)
    theirs = pytest.importorskip("trimesh").load(tmp_path / "a.binvox")
    np.testing.assert_array_equal(np.argwhere(theirs.matrix), grid.coords)


def test_full_tree_is_its_finest_grid(tmp_path, rng):
    points = rng.random((50, 3))
    write(tmp_path / "a.binvox", octvox.build_octree(points, depth=3))
    write(tmp_path / "b.binvox", octvox.voxelize(points, 8))
    assert (tmp_path / "a.binvox").read_bytes() == (tmp_path / "b.binvox").read_bytes()


def test_free_space_is_empty(tmp_path):
    write(tmp_path / "a.binvox", octvox.trace_rays([[1.5, 0.5, 0.5]], (0.5,) * 3, voxel_size=1))
    assert expanded(tmp_path / "a.binvox").tolist() == [0, 0, 0, 0, 1, 0, 0, 0]


def test_refusals(tmp_path):
    points = [[0, 0, 0], [1, 0, 0], [2048, 0, 0]]
    for data, cause in [
        (octvox.voxelize(points, voxel_size=(8, 8, 9)), "only cubic voxels"),
        (octvox.voxelize(points, voxel_size=1), "2,049 cells a side is over the limit"),
        (octvox.build_octree(points, leaf_size=1), "leaves differ"),
    ]:
        with pytest.raises(ValueError, match=cause):
            write(tmp_path / "a.binvox", data)


@pytest.mark.parametrize("name", ["binvox-rw-py/chair.binvox", "trimesh/chair_model.binvox"])
def test_real_files(tmp_path, name):
    path = data_file(f"formats/{name}")
    write(tmp_path / "a.binvox", read_binvox(str(path)))
    np.testing.assert_array_equal(expanded(tmp_path / "a.binvox"), expanded(path))
