from collections import Counter

import numpy as np
import pytest

import octvox
from octvox.datasets import mnist
from tests.support import data_file


def test_one_pixel_is_a_box_of_650_points():
    cloud = mnist.image_to_cloud([[7]])
    assert np.allclose(cloud.points.max(0), [1 / 2, 1 / 12, 1 / 12])
    assert Counter(map(tuple, cloud.normals.tolist())) == {
        **{(sign, 0, 0): 25 for sign in (1, -1)},
        **{(0, sign, 0): 150 for sign in (1, -1)},
        **{(0, 0, sign): 150 for sign in (1, -1)},
    }
    outward = (cloud.points * cloud.normals).sum(1)
    assert np.allclose(outward, np.where(cloud.normals[:, 0], 1 / 2, 1 / 12))


def test_rows_run_down_z_and_columns_along_y():
    points = mnist.image_to_cloud(np.eye(12)).points
    assert np.allclose(np.ptp(points, axis=0), [0.5, 1, 1])
    assert np.abs(points[:, 1] + points[:, 2]).max() == pytest.approx(1 / 12)


@pytest.mark.parametrize("seed", range(5))
def test_a_pixel_has_50_points_and_an_exposed_edge_150(seed):
    ink = np.random.default_rng(seed).random((9, 14)) < 0.5
    edges = sum(np.diff(np.pad(ink, 1), axis=axis).sum() for axis in (0, 1))
    cloud = mnist.image_to_cloud(ink)
    assert len(cloud) == 50 * ink.sum() + 150 * edges
    assert np.allclose(cloud.points.mean(0), 0)


@pytest.mark.parametrize(("image", "cause"), [(np.zeros((3, 3)), "blank"), (np.ones(784), "shape")])
def test_what_is_no_picture_is_refused(image, cause):
    with pytest.raises(ValueError, match=cause):
        mnist.image_to_cloud(image)


def test_a_twin_is_turned_and_then_moved_by_a_quarter_deviation(rng):
    cloud = mnist.image_to_cloud(np.tri(9))
    twin = mnist.turned_twin(cloud, rng)
    turn = np.linalg.lstsq(cloud.normals, twin.normals, rcond=None)[0]
    assert np.allclose(turn @ turn.T, np.eye(3))
    assert np.linalg.det(turn) == pytest.approx(1)
    turned = cloud.points @ turn
    assert np.allclose(np.abs(twin.points - turned).max(0), turned.std(0) / 4, rtol=0.01)


def test_the_angles_have_their_deviations_and_their_order(rng):
    axes = octvox.PointCloud(np.eye(3), np.eye(3))
    turns = np.array([mnist.turned_twin(axes, rng).normals for _ in range(3000)])
    # Only the turn about y takes z towards x, and the mean of sin² follows from its deviation.
    assert np.mean(turns[:, 2, 0] ** 2) == pytest.approx(
        (1 - np.exp(-(np.pi**2) / 2)) / 2, abs=0.03
    )
    assert np.allclose(turns.mean(0), np.diag([0, 0, np.exp(-(np.pi**2) / 4)]), atol=0.03)


def test_a_vector_is_a_histogram_in_z_y_x_order(rng):
    points = rng.normal(size=(5000, 3)) * [1, 2, 3]
    middle, half = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() / 2 + 0.001
    counts, _ = np.histogramdd(points, 16, list(zip(middle - half, middle + half, strict=True)))
    vector = mnist.to_vector(points)
    assert np.allclose(vector, counts.T.ravel() / counts.max())
    assert np.allclose(mnist.to_cubes(vector[None])[0], counts / counts.max())


@pytest.fixture(scope="module")
def real_images():
    return mnist.read_digits(data_file("mnist/train-images-idx3-ubyte.gz").parent, "train")[0]


def test_digit_14_is_the_published_cloud_row_for_row(real_images):
    published = np.loadtxt(data_file("mnist/kaggle_digit14_with_structure.txt.gz"))
    points = mnist.image_to_cloud(real_images[14]).points
    assert np.abs(points - published[:, :3]).max() < 1e-14

    grid = mnist.digit_grid(points)
    places = (points - grid.origin) / grid.voxel_size
    is_on_a_wall = (np.abs(places - places.round()) < 1e-9).any(1)
    differs = (grid.structure(points) != published[:, 3:]).any(1)
    assert is_on_a_wall.mean() < 0.05
    assert not (differs & ~is_on_a_wall).any()


def test_digit_0_has_its_published_size_and_cell(real_images):
    points = mnist.image_to_cloud(real_images[0]).points
    assert len(points) == 25_700
    row = np.abs(points - [0.15, -0.1094, 0.4731]).max(1).argmin()
    assert mnist.digit_grid(points, 8).structure(points)[row].tolist() == [5, 3, 7, 477]
