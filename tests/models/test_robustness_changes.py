import numpy as np
import pytest

pytest.importorskip("equinox")

from octvox import PointCloud
from octvox.datasets.sketches.drawing import Drawing
from octvox.models.robustness.changes import Original

# A 2 by 2 square at a height of 7, with its centre at (5, 3).
SQUARE = PointCloud(
    np.array([[4.0, 2, 7], [6, 2, 7], [6, 4, 7], [4, 4, 7]]),
    faces=np.array([[0, 1, 2], [0, 2, 3]], np.int32),
)


def original(item, seed=0, row=0):
    return Original.of(item, seed, row)


def numbered(count):
    """Each row's number is its label, and every coordinate of its point and its normal."""
    rows = np.arange(count)
    points = np.repeat(rows, 3).reshape(-1, 3).astype(float)
    return PointCloud(points, points.copy(), {"label": rows})


def kept(count, **chance):
    return original(numbered(100), **chance).thinned(count).features["label"].tolist()


def test_thinning_keeps_whole_rows_and_never_tops_up():
    cloud = numbered(100)
    cloud.points[1::2] = np.nan
    thin = original(cloud).thinned(49)
    labels = thin.features["label"]
    assert (len(set(labels)), (labels % 2).any()) == (49, False)
    assert (thin.points == labels[:, None]).all()
    assert (thin.normals == labels[:, None]).all()
    assert original(cloud).thinned(50) is None


def test_chance_depends_on_the_seed_and_the_row_alone():
    assert kept(10) == kept(10) == sorted(kept(10))
    assert set(kept(10)) < set(kept(50))
    draws = [kept(10), kept(10, seed=1), kept(10, row=1), list(range(10))]
    assert len(set(map(tuple, draws))) == 4


@pytest.mark.parametrize(
    ("axis", "offset"), [("z", [-2, 1, 3]), ("x", [1, -3, 2]), ("y", [3, 2, -1])]
)
def test_a_quarter_turn_about_the_centroid(axis, offset):
    centre, offsets = np.array([10, 20, 30]), np.array([[1, 2, 3], [-1, -2, -3], [np.inf, 0, 0]])
    turned = original(PointCloud(centre + offsets, offsets)).turned(90, axis)
    assert (turned.points[:2] - centre).tolist() == [offset, [-value for value in offset]]
    assert turned.normals[0].tolist() == offset
    assert not np.isfinite(turned.points[2]).all()


def test_a_turned_mesh_is_a_mesh():
    turned = original(SQUARE).turned(45, "z")
    assert turned.faces is SQUARE.faces
    assert turned.points[0] == pytest.approx([5, 3 - 2**0.5, 7], abs=0.03)
    assert original(SQUARE).turned(0, "z") is None


@pytest.mark.parametrize("unit", [1, 1000])
def test_noise_is_a_share_of_the_radius(unit):
    # The centroid is at 101, which is 3 from the farthest point.
    points = unit * np.tile([[100.0, 0, 0]] * 3 + [[104, 0, 0]], (2500, 1))
    item = original(np.vstack([points, [np.nan] * 3]))
    offsets = item.noisy(0.1).points[:-1] - points
    assert offsets.std(axis=0) == pytest.approx([0.3 * unit] * 3, rel=0.03)
    assert item.noisy(0.5).points[:-1] - points == pytest.approx(5 * offsets)
    assert item.noisy(0) is None


def test_noise_drops_normals_and_its_control_does_only_that():
    cloud = numbered(5)
    control, noisy = original(cloud).noisy(0), original(cloud).noisy(0.1)
    assert (control.normals, noisy.normals) == (None, None)
    assert np.array_equal(control.points, cloud.points)
    assert noisy.features["label"].tolist() == [0, 1, 2, 3, 4]


def test_a_mesh_is_sampled_to_any_count():
    thin, control = original(SQUARE).thinned(50), original(SQUARE).noisy(0)
    assert (len(thin), thin.faces, len(control), control.faces) == (50, None, 10_000, None)
    assert (thin.normals == [0, 0, 1]).all()
    assert (np.abs(control.points - [5, 3, 7]) <= [1, 1, 0]).all()
    assert np.array_equal(thin.points, control.points[:50])


def test_a_cube_is_sampled_by_its_densities():
    cube = np.zeros((16, 16, 16), np.float32)
    cube[1, 2, 3], cube[9, 8, 7] = 1, 0.25
    for points in original(cube).thinned(5000).points, original(cube).turned(0, "z").points:
        cells, counts = np.unique(points.astype(int), axis=0, return_counts=True)
        assert cells.tolist() == [[1, 2, 3], [9, 8, 7]]
        assert counts / len(points) == pytest.approx([0.8, 0.2], abs=0.02)


def test_drawings_and_images_are_refused():
    with pytest.raises(ValueError, match="it is a drawing"):
        original(Drawing.of([[[0, 9], [0, 9]]]))
    with pytest.raises(ValueError, match=r"a cloud, a mesh or a 16-cube, not an array \(28, 28\)"):
        original(np.ones((28, 28)))
