import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from octvox import voxelize, voxelize_batch
from tests.voxels.reference import assert_same_grid


@pytest.mark.parametrize(
    "placement", [{"resolution": 8}, {"voxel_size": 0.05}, {"resolution": 9, "bounds": (-1, 1)}]
)
def test_each_grid_is_that_of_its_own_cloud(backend, rng, placement):
    sizes = [300, 0, 30_000, 1, *rng.integers(0, 2000, 20)]
    clouds = [rng.normal(size=(n, 3)).astype(rng.choice(["f4", "f8"])) for n in sizes]
    labels = [rng.integers(0, 5, n) for n in sizes]
    options = {"centroids": True, "inverse": True, "reduce": "mode", **placement}
    batch = voxelize_batch(clouds, normals=clouds, features={"label": labels}, **options)
    for grid, cloud, label in zip(batch, clouds, labels, strict=True):
        assert_same_grid(grid, voxelize(cloud, normals=cloud, features={"label": label}, **options))


def test_a_stacked_batch(backend, rng):
    clouds = rng.random((5, 200, 4), np.float32)
    batch = voxelize_batch(clouds[..., :3], 32, features={"intensity": clouds[..., 3]})
    assert batch.shape == np.asarray(batch).shape == (5, 32, 32, 32)
    for channel in ["occupancy", "density", "intensity"]:
        expected = np.stack([grid.dense(channel) for grid in batch])
        assert_array_equal(batch.dense(channel), expected, strict=True)
    assert_same_grid(
        batch[-1], voxelize(clouds[4, :, :3], 32, features={"intensity": clouds[4, :, 3]})
    )
    assert_array_equal(pickle.loads(pickle.dumps(batch[1:3])).dense(), batch.dense()[1:3])


@pytest.mark.parametrize("clouds", [[], np.empty((0, 10, 3))])
def test_no_clouds(backend, clouds):
    assert voxelize_batch(clouds, 4).dense().shape == (0, 4, 4, 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"clouds": np.zeros((9, 3))}, r"\(9, 3\); use voxelize"),
        ({"clouds": np.zeros((2, 9, 4))}, r"clouds\[\.\.\., :3\]"),
        ({"clouds": [np.zeros((9, 3)), np.zeros((9, 2))]}, r"cloud 1: .*\(9, 2\)"),
        ({"clouds": np.zeros((2, 9, 3)), "normals": np.zeros((3, 9, 3))}, "each of the 2 clouds"),
        (
            {"clouds": np.zeros((2, 9, 3)), "features": {"f": np.zeros((2, 8))}},
            "cloud 0: .*9 points",
        ),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ValueError, match=message):
        voxelize_batch(resolution=4, **arguments)
