import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octvox import voxelize
from tests.voxels import reference
from tests.voxels.reference import line

pytestmark = pytest.mark.usefixtures("backend")

REDUCTIONS = ["mean", "sum", "min", "max", "first", "mode"]
INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


@pytest.fixture(params=["table", "sorted"])
def cloud(request, rng):
    """Voxels of one to thousands of points, some dropped rows, and where to put the grid."""
    points = rng.integers(0, 3, (20_000, 3)) * (rng.random((20_000, 1)) < 0.1) + 0.5
    points[:600] = rng.integers(-1, 7, (600, 3)) + 0.5
    size = 1 if request.param == "table" else 0.01
    return rng.permutation(points), {"voxel_size": size, "bounds": (0, 7)}


def check_reductions(cloud, values, reductions=REDUCTIONS):
    points, placement = cloud
    features = dict.fromkeys(reductions, values)
    reduce = {name: name for name in reductions}
    grid = voxelize(points, inverse=True, features=features, reduce=reduce, **placement)
    real = values.dtype.kind == "f"
    for reduction, result in grid.features.items():
        expected = [
            [reference.reduce(column, reduction) for column in values[rows].T]
            for rows in reference.members(grid.inverse)
        ]
        wider = {} if real else {"mean": np.float64, "sum": np.int64}
        expected = np.array(expected, wider.get(reduction, values.dtype))
        assert result.dtype == expected.dtype
        if reduction == "mean" or (reduction == "sum" and real):
            scale = np.abs(values[np.isfinite(values)].astype(float)).max()
            assert_allclose(result, expected, rtol=np.finfo(result.dtype).eps, atol=1e-10 * scale)
        else:
            assert_array_equal(result, expected)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_labels(cloud, rng, dtype):
    least = -3 if dtype.startswith("int") else 0
    check_reductions(cloud, rng.integers(least, 4, (20_000, 2)).astype(dtype))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "uint64"])
def test_integers_at_their_limits(cloud, rng, dtype):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    limits = np.array([least, least + 1, greatest - 1, greatest], dtype)
    values = np.stack([rng.choice(limits, 20_000), rng.choice(limits[2:], 20_000)], axis=1)
    check_reductions(cloud, values, [r for r in REDUCTIONS if r != "sum" or "64" not in dtype])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_with_gaps(cloud, rng, dtype):
    levels = [-np.inf, -2.5, -0.0, 0.0, 1e-30, 3.25, np.nan, -np.nan]
    values = np.stack([rng.normal(size=20_000), rng.choice(levels, 20_000)], axis=1)
    values[rng.random(20_000) < 0.5, 0] = np.nan
    check_reductions(cloud, values.astype(dtype))


@pytest.mark.parametrize("row_shape", [(), (1,), (0,), (2, 3), (64,)])
def test_a_feature_keeps_its_row_shape(rng, row_shape):
    points, values = rng.random((5000, 3)), rng.random((5000, *row_shape))
    grid = voxelize(points, 12, inverse=True, features={"f": values})
    expected = [values[rows].mean(axis=0) for rows in reference.members(grid.inverse)]
    assert grid.features["f"].shape == (len(grid), *row_shape)
    assert_allclose(grid.features["f"], expected)


def test_one_reduction_for_all_and_the_default_for_colour():
    features = {"rgb": np.array([[0, 1, 255], [1, 1, 255]], np.uint8), "half": np.float16([1, 2])}
    grid = voxelize(line(0, 0), 1, features=features)
    assert grid.features["rgb"].tolist() == [[0.5, 1, 255]]
    assert_array_equal(grid.features["half"], np.float32([1.5]), strict=True)
    grid = voxelize(line(0, 0), 1, features=features, reduce="max")
    assert [f.tolist() for f in grid.features.values()] == [[[1, 1, 255]], [2]]


@pytest.mark.parametrize("values", [np.int64([2**62] * 2), np.uint64([2**63, 1]), [-(2**63), -1]])
def test_a_sum_beyond_int64_is_refused(values):
    with pytest.raises(ValueError, match="overflows int64"):
        voxelize(line(0, 0), 1, features={"id": values}, reduce="sum")


def test_a_sum_that_only_passes_beyond_int64_is_exact():
    values = [2**62, 2**62, 2**62, -(2**62), -1]
    grid = voxelize(line(0, 0, 0, 0, 0), 1, features={"id": values}, reduce="sum")
    assert grid.features["id"].tolist() == [2**63 - 1]
