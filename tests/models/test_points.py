"""The clouds that the point models take, and the models from end to end."""

import numpy as np
import pytest

import octvox
from octvox import datasets, models
from octvox.models.points.base import in_unit_ball
from octvox.models.points.pointnet import PointNet, PointNetSegmenter
from octvox.models.settings import configure

PLAIN = {"turn": "none", "stretch": 0, "noise": 0}
TINY = {
    "pointnet": {"points": 64, "fewest": 32, "widths": (16, 16, 48), "hidden": (32,)},
    "pointnet2": {"points": 96, "centres": (32, 8), "radii": (0.4, 0.8), "neighbours": (8, 8)}
    | {"width": 8, "hidden": (32,)},
}


def encoded(model, items, rng=None, view=0):
    return model.encode([model.prepare(item) for item in items], rng, view)


def gaps(points):
    """The sorted distances between its points, which no turn changes."""
    return np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=None)


def test_the_unit_ball_by_hand():
    points = np.array([[1.0, 5, 5], [1, 5, 5], [7, 5, 5]])
    assert in_unit_ball(points).tolist() == [[-0.5, 0, 0], [-0.5, 0, 0], [1, 0, 0]]
    assert points[2, 0] == 7
    assert in_unit_ball(points[:1]).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(("scale", "shift"), [(0.01, [5e5, 4e6, 90]), (1e200, 0), (1e-200, 0)])
def test_units_and_place_make_no_difference(rng, scale, shift):
    points = rng.normal(size=(300, 3))
    near, far = encoded(PointNet(points=64), [points, points * scale + shift]).inputs
    np.testing.assert_allclose(far, near, atol=1e-5)


def test_a_small_cloud_repeats_without_its_missing_rows():
    cloud = np.array([[0, 0, 0], [np.nan, 0, 0], [2, 0, 0], [1, 0, np.inf]])
    [points] = encoded(PointNet(points=6), [cloud]).inputs
    assert sorted(points[:, 0]) == [-1, -1, -1, 1, 1, 1]


def test_a_mesh_is_sampled_and_not_read_by_its_corners():
    triangle = octvox.PointCloud(np.eye(3), faces=np.array([[0, 1, 2]]))
    [points] = encoded(PointNet(points=50), [triangle]).inputs
    assert len(np.unique(points, axis=0)) == 50


def test_a_sorted_scan_is_drawn_from_end_to_end():
    line = np.linspace(0, 1, 5000)[:, None] * [1, 0, 0]
    kink = line + (line[:, :1] > 0.9) * [0, 1, 0]
    [points] = encoded(PointNet(points=200), [kink]).inputs
    assert 0.04 < (points[:, 1] > 0).mean() < 0.2


def test_views_turn_about_z(rng):
    cloud, model = rng.normal(size=(20, 3)), PointNet(points=20)
    first, second = (encoded(model, [cloud], view=view).inputs[0] for view in (0, 1))
    np.testing.assert_allclose(second[:, 2], first[:, 2], atol=1e-6)
    turns = (second[:, :2] @ [1, 1j]) / (first[:, :2] @ [1, 1j])
    np.testing.assert_allclose(np.angle(turns, deg=True), 137.508, atol=0.01)


@pytest.mark.parametrize(("turn", "axes_moved"), [("none", 0), ("z", 2), ("any", 3)])
def test_training_turns_rigidly_and_evenly(rng, turn, axes_moved):
    cloud = np.array([[-1.0, 0, 0], [-1, 0.5, 0], [0, 0, -1], [3, 3, 3]])
    batch = encoded(PointNet(points=4, **PLAIN | {"turn": turn}), 400 * [cloud], rng).inputs
    np.testing.assert_allclose(gaps(batch[7]), gaps(in_unit_ball(cloud)), atol=1e-5)
    tips = batch[np.linalg.norm(batch, axis=2) > 0.999]
    assert (np.abs(tips.mean(0)) < 0.15).sum() == axes_moved


def test_half_of_the_items_are_thinned(rng):
    batch = encoded(PointNet(points=256, fewest=16), 300 * [rng.normal(size=(900, 3))], rng).inputs
    counts = np.array([len(np.unique(points, axis=0)) for points in batch])
    assert 16 <= counts.min() < 20
    assert 0.4 < (counts == 256).mean() < 0.6


def test_half_of_the_items_get_noise(rng):
    flat = rng.uniform(-1, 1, (256, 3)) * [1, 1, 0]
    model = PointNet(points=256, fewest=256, **PLAIN | {"noise": 0.05})
    deviations = encoded(model, 300 * [flat], rng).inputs[..., 2].std(1)
    assert 0.4 < (deviations == 0).mean() < 0.6
    assert 0.04 < deviations.max() < 0.06


def test_each_point_takes_the_score_of_the_nearest_that_was_drawn(rng):
    clouds = [rng.normal(size=(count, 3)) for count in (200, 9)]
    clouds[0][17] = np.nan
    model = PointNetSegmenter(points=32)
    batch = encoded(model, clouds)
    assert batch.lookup[0][17] == -1
    for number, (cloud, rows) in enumerate(zip(clouds, batch.lookup, strict=True)):
        cloud, rows = cloud[rows >= 0], rows[rows >= 0] - 32 * number
        prepared = model.prepare(clouds[number])
        drawn = cloud[np.argsort(prepared.places[prepared.places >= 0])[:32]]
        assert (rows == np.linalg.norm(cloud[:, None] - drawn, axis=2).argmin(1)).all()
        np.testing.assert_allclose(batch.inputs[number, :9], in_unit_ball(drawn)[:9], atol=1e-5)


def test_in_training_labels_follow_the_points_that_were_drawn(rng):
    cloud = rng.normal(size=(500, 3))
    batch = encoded(PointNetSegmenter(points=64, fewest=8, **PLAIN), 12 * [cloud], rng)
    for rows in batch.lookup:
        scored = batch.inputs.reshape(-1, 3)[rows[rows >= 0]]
        np.testing.assert_allclose(scored, in_unit_ball(cloud[rows >= 0]), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"points": 0}, "points"),
        ({"noise": -1}, "noise"),
        ({"stretch": 0.9}, "stretch"),
        ({"centres": (8,)}, "one value a level"),
        ({"centres": (8, 16)}, "centres must fall"),
        ({"points": 16}, "centres must fall"),
        ({"radii": (0.2, 0)}, "radii"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        configure("pointnet2", settings)


@pytest.mark.parametrize("name", TINY)
def test_a_tiny_classifier_learns_shapes(name):
    data = datasets.generated_shapes(96, 30, classes=["cone", "sphere", "table"])
    settings = TINY[name] | {"epochs": 12, "batch": 12, "rate": 0.02, "views": 2, "validation": 0}
    trained = models.train(name, data, settings=settings)
    assert trained.test.accuracy > 0.8
    assert models.predict(trained, [[1.0, 2, 3]]).probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", TINY)
def test_given_parts_it_becomes_a_segmenter_and_learns_them(name, tmp_path):
    data, path = datasets.generated_parts(32, 6, points=200), tmp_path / "run.npz"
    settings = TINY[name] | {"epochs": 20, "batch": 8, "rate": 0.02, "views": 2, "turn": "none"}
    trained = models.train(name, data, settings=settings, checkpoint=path)
    assert trained.name == f"{name}-seg"
    assert trained.test.accuracy > 0.75
    again = models.train(name, data, settings=settings, checkpoint=path, resume=True)
    np.testing.assert_array_equal(again.test.predicted, trained.test.predicted)
    assert models.predict(path, [[1.0, 2, 3], [np.nan, 0, 0]]).label[1] == -1
