"""Small inputs of the kinds that voxelizers get wrong, with answers worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import octvox
from octvox import estimate_normals, voxelize
from tests.voxels.reference import assert_same_grid, line

pytestmark = pytest.mark.usefixtures("backend")


def test_keys_are_wide_enough():
    grid = voxelize([(0, 0, 0), (0.0625, 0, 0), (200, 200, 200)], voxel_size=0.125)
    assert grid.coords.tolist() == [[0, 0, 0], [1600, 1600, 1600]]
    assert grid.counts.tolist() == [2, 1]


def test_memory_does_not_follow_the_volume():
    grid = voxelize([(0, 0, 0), (1e6, 1e6, 1e6)], voxel_size=0.125)
    assert grid.coords.tolist() == [[0, 0, 0], [8_000_000] * 3]
    with pytest.raises(MemoryError, match=f"{8_000_001**3:,} bytes"):
        grid.dense()


def test_every_axis_at_its_widest():
    last = 2**31 - 2
    corners = [(last, 0, last), (0, last, 0), (last, last, last), (0, 0, 0), (last, 0, last)]
    grid = voxelize(np.array(corners) - 5.5, voxel_size=1, inverse=True)
    assert grid.shape == (2**31 - 1,) * 3
    assert grid.coords.tolist() == [[0, 0, 0], [0, last, 0], [last, 0, last], [last] * 3]
    assert grid.inverse.tolist() == [2, 1, 3, 0, 2]
    with pytest.raises(ValueError, match="limit of 2,147,483,647"):
        voxelize(line(0, last + 1), voxel_size=1)


@pytest.mark.parametrize("x", [np.float32(7.9999995), np.nextafter(8.0, 0), np.float64(8)])
@pytest.mark.parametrize("size", [{"voxel_size": 1}, {"resolution": 16}])
def test_rounding_does_not_pass_the_last_cell(x, size):
    assert voxelize(line(x, dtype=x.dtype), bounds=(-8, 8), **size).coords.tolist() == [[15, 8, 8]]


def test_division_is_not_a_reciprocal():
    assert voxelize(line(0, 0.3), voxel_size=0.1).coords[:, 0].tolist() == [0, 2]


def test_floor_is_not_truncation():
    grid = voxelize(line(-0.5, 0.5), voxel_size=1)
    assert grid.origin.tolist() == [-1, 0, 0]
    assert (grid.coords + grid.offset).tolist() == [[-1, 0, 0], [0, 0, 0]]


def test_world_cells_beyond_int32():
    grid = voxelize(line(1e15 + 0.5, 1e15 + 2.5), voxel_size=1)
    assert (grid.coords + grid.offset)[:, 0].tolist() == [10**15, 10**15 + 2]


def test_float32_is_summed_in_float64():
    points = np.repeat(line(300000.25, dtype=np.float32), 20_000, axis=0)
    grid = voxelize(points, voxel_size=1, centroids=True, features={"x": points[:, 0]})
    assert grid.centroids.tolist() == [[300000.25, 0.5, 0.5]]
    assert grid.features["x"].tolist() == [300000.25]


def test_bounds_drop_points():
    grid = voxelize(line(-1.5, 0.5, 9.5), voxel_size=1, bounds=(0, 2), inverse=True)
    assert (grid.inverse.tolist(), grid.dropped) == ([-1, 0, -1], 2)


@pytest.mark.parametrize("size", [{"voxel_size": 1}, {"resolution": 2}])
def test_non_finite_rows_are_no_points(size):
    points = line(0.5, np.nan, np.inf, 1.5)
    points[1:3, 1] = 1000  # The rest of such a row does not stretch the box.
    grid = voxelize(points, inverse=True, **size)
    assert (grid.inverse.tolist(), grid.dropped) == ([0, -1, -1, 1], 2)
    assert grid.origin[1] == 0


@pytest.mark.parametrize(
    ("points", "placement", "shape"),
    [
        (line(), {"resolution": 4}, (4, 4, 4)),
        (line(), {"resolution": 2**31 - 1}, (2**31 - 1,) * 3),
        (line(), {"voxel_size": 1}, (0, 0, 0)),
        ([], {"voxel_size": 1}, (0, 0, 0)),
        (line(np.nan, np.inf), {"voxel_size": 1}, (0, 0, 0)),
        (line(5, 6), {"voxel_size": 1, "bounds": (0, 2)}, (2, 2, 2)),
        (line(5, 6), {"voxel_size": 2.0**-9, "bounds": (0, 2)}, (1024,) * 3),
    ],
)
def test_empty_results(points, placement, shape):
    rows = len(points)
    features = {"rgb": np.ones((rows, 3), np.uint8), "label": np.ones(rows, int)}
    extras = {"normals": np.ones((rows, 3)), "features": features, "reduce": {"label": "mode"}}
    grid = voxelize(points, centroids=True, inverse=True, **extras, **placement)
    assert (grid.shape, grid.dropped, grid.inverse.tolist()) == (shape, rows, [-1] * rows)
    for vectors in [grid.coords, grid.centroids, grid.normals, grid.features["rgb"], grid.centers]:
        assert vectors.shape == (0, 3)
    for values in [grid.counts, grid.coherence, grid.features["label"]]:
        assert values.shape == (0,)
    assert grid.locate(line(0.5)).tolist() == [-1]
    assert grid.representatives(points).shape == (0,)
    if max(shape) < 10:
        assert np.array_equal(grid.dense("density"), np.zeros(shape))


def test_an_empty_cloud_leaves_the_rest_of_a_batch_alone():
    batch = octvox.voxelize_batch([line(0.5, 2.5), line(), line(7.5)], voxel_size=1)
    assert [grid.coords[:, 0].tolist() for grid in batch] == [[0, 2], [], [0]]
    assert batch.dense()[:, :, 0, 0].tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 0]]


def test_no_extent():
    grid = voxelize([(3, 4, 5)], 16)
    assert (grid.coords.tolist(), grid.origin.tolist()) == ([[8, 8, 8]], [2.5, 3.5, 4.5])
    sheet = voxelize([(x, y, 2) for x in (0, 1) for y in (0, 1)], 16)
    assert sheet.coords.tolist() == [[0, 0, 8], [0, 15, 8], [15, 0, 8], [15, 15, 8]]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    packed = np.zeros(len(array), [("pad", "u1"), ("xyz", array.dtype, 3)])
    packed["xyz"] = array
    return packed["xyz"]


LAYOUTS = {
    "3 of 4 columns": lambda p: np.hstack([p, np.full_like(p[:, :1], np.nan)])[:, :3],
    "last 3 of 5 columns": lambda p: np.hstack([p[:, :2], p])[:, 2:],
    "every other column": lambda p: np.repeat(p, 2, axis=1)[:, ::2],
    "Fortran": np.asfortranarray,
    "reversed rows": lambda p: p[::-1].copy()[::-1],
    "reversed columns": lambda p: p[:, ::-1].copy()[:, ::-1],
    "big-endian": lambda p: p.astype(p.dtype.newbyteorder(">")),
    "read-only": read_only,
    "unaligned": unaligned,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_changes_nothing(rng, layout, dtype):
    def grid_of(p, **size):
        return voxelize(p, centroids=True, inverse=True, normals=p, features={"p": p}, **size)

    for rows in [512, 1001]:
        points = rng.normal(size=(rows, 3)).astype(dtype)
        for size in [{"resolution": 8}, {"voxel_size": 0.05}]:
            assert_same_grid(grid_of(layout(points), **size), grid_of(points, **size))


def test_labels_are_not_averaged():
    points, labels = line(0.1, 0.2, 0.3, 5.1, 5.2), {"label": [4, 4, 9, 8, 7]}
    grid = voxelize(points, voxel_size=1, features=labels, reduce={"label": "mode"})
    assert grid.features["label"].tolist() == [4, 7]
    with pytest.raises(ValueError, match=r"mean of labels.*'mode'"):
        voxelize(points, voxel_size=1, features=labels)


def test_small_integers_do_not_wrap():
    values = np.array([200, 250], np.uint8)
    features = {"mean": values, "sum": values}
    grid = voxelize(line(0, 0), 1, features=features, reduce={"mean": "mean", "sum": "sum"})
    assert (grid.features["mean"].tolist(), grid.features["sum"].tolist()) == ([225], [450])


def test_the_mean_normal_is_unit():
    grid = voxelize(line(0.1, 0.2), voxel_size=1, normals=[(1, 0, 0), (0, 1, 0)])
    assert_allclose(grid.normals, [(0.5**0.5, 0.5**0.5, 0)])
    assert_allclose(grid.coherence, [0.5**0.5])


@pytest.mark.parametrize(("oriented", "z"), [(None, 1), (False, 1), (True, 0)])
def test_normals_that_cancel(oriented, z):
    normals = [(0, 0, 1), (0, 0, -1)]
    grid = voxelize(line(0.1, 0.2), voxel_size=1, normals=normals, oriented=oriented)
    assert (grid.normals.tolist(), grid.coherence.tolist()) == ([[0, 0, z]], [0])


def test_signs_that_flip_on_a_wall(rng):
    """Estimated normals face up, so on a vertical wall they point either way."""
    points = rng.random((20_000, 3)) * (0.02, 10, 10)
    normals = estimate_normals(points)
    assert 0.4 < (normals[:, 0] > 0).mean() < 0.6
    grid = voxelize(points, voxel_size=1, normals=normals)
    assert np.abs(grid.normals[:, 0]).min() > 0.999
