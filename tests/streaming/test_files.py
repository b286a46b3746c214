import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octvox
from tests.streaming.surveys import assert_same_to_rounding, write_tiles
from tests.support import data_file, run_python
from tests.voxels.reference import assert_same_grid


@pytest.mark.parametrize("placement", [{"voxel_size": 0.5}, {"resolution": 16}], ids=str)
def test_files_give_the_grid_of_one_call(tmp_path, rng, little_memory, placement):
    paths, whole = write_tiles(tmp_path, rng)
    expected = octvox.voxelize(**whole, centroids=True, **placement)
    assert_same_to_rounding(octvox.voxelize_files(paths, centroids=True, **placement), expected)


def test_a_pattern_stands_for_its_files_in_order(tmp_path, rng):
    paths, _ = write_tiles(tmp_path, rng)
    arguments = {"voxel_size": 2, "reduce": "first"}
    found = octvox.voxelize_files(tmp_path / "*.npy", **arguments)
    assert_same_grid(found, octvox.voxelize_files(paths, **arguments))
    odd = paths[0].rename(tmp_path / "[a].npy")
    assert octvox.voxelize_files(odd, voxel_size=2).counts.sum() == 3000


def test_attributes_can_be_chosen(tmp_path, rng):
    paths, _ = write_tiles(tmp_path, rng, 2)
    grid = octvox.voxelize_files(paths, voxel_size=2, features=["intensity"], normals=False)
    assert (list(grid.features), grid.normals) == (["intensity"], None)
    assert octvox.voxelize_files(paths, voxel_size=2, features=False).features == {}


def test_parts_are_saved_as_the_whole(tmp_path, rng, little_memory):
    paths, whole = write_tiles(tmp_path, rng)
    arguments = {"voxel_size": 0.5, "bounds": ((5e5, 5.4e6, 100), (5e5 + 9, 5.4e6 + 20, 110))}
    octvox.save(tmp_path / "grid.h5", octvox.voxelize_files_in_parts(paths, **arguments))
    grid = octvox.load(tmp_path / "grid.h5")
    assert grid.dropped > 0
    assert_same_to_rounding(grid, octvox.voxelize(**whole, **arguments))


def test_mistakes_name_their_cause(tmp_path, rng):
    paths, _ = write_tiles(tmp_path, rng, 2)
    with pytest.raises(FileNotFoundError, match=r"\*\.laz"):
        octvox.voxelize_files(tmp_path / "*.laz", voxel_size=1)
    with pytest.raises(ValueError, match="no files"):
        octvox.voxelize_files([], voxel_size=1)
    with pytest.raises(ValueError, match="files' names"):
        octvox.voxelize_files(np.zeros((5, 3)), voxel_size=1)
    with pytest.raises(ValueError, match=r"not \['colour'\]"):
        octvox.voxelize_files(paths, voxel_size=1, reduce={"colour": "max"})
    np.save(tmp_path / "far.npy", np.full((1, 3), 1e15))
    with pytest.raises(ValueError, match=r"cannot add .*far\.npy: .* over the limit"):
        octvox.voxelize_files([*paths, tmp_path / "far.npy"], voxel_size=1)
    paths[1].write_bytes(paths[1].read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"tile 01\.npy: its header promises 3000"):
        octvox.voxelize_files(paths, voxel_size=1)


def test_memory_does_not_follow_the_points():
    # One point a voxel, so that the partial results are as large as they can be.
    code = """
        import resource, numpy as np, octvox
        from octvox.streaming import ranges, store
        store.MEMORY_BYTES, ranges.RANGE_BYTES = 8 << 20, 2 << 20
        rng, builder = np.random.default_rng(0), octvox.GridBuilder(voxel_size=1e-5, centroids=True)
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        for chunk in range(100):
            builder.add(rng.random((50_000, 3)))
            before = peak() if chunk <= 20 else before
        print(sum(map(len, builder.parts())), (peak() - before) // 1024)
    """
    voxels, megabytes_more = map(int, run_python(code).stdout.split())
    assert voxels == 5_000_000
    assert megabytes_more < 100  # The last 80 chunks' partials take 176.


def test_real_tiles():
    paths = [data_file(f"scans/bcts_{number}.laz") for number in (2, 3)]
    tiles = [octvox.read(path) for path in paths]
    grid = octvox.voxelize_files(paths, voxel_size=1)
    labels = np.concatenate([tile.features["classification"] for tile in tiles])
    points = np.concatenate([tile.points for tile in tiles])
    expected = octvox.voxelize(points, voxel_size=1, features={"label": labels}, reduce="mode")
    assert_array_equal(grid.coords, expected.coords)
    assert_array_equal(grid.counts, expected.counts)
    assert_array_equal(grid.features["classification"], expected.features["label"], strict=True)
