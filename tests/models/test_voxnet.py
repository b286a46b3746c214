import dataclasses

import numpy as np
import pytest

pytest.importorskip("equinox")

import octvox
from octvox import PointCloud, models
from octvox.datasets import Dataset, Split, generated_shapes
from octvox.datasets.solids import box
from octvox.models.resnet3d import ResNet3D
from octvox.models.voxnet import VoxNet, search
from octvox.models.voxnet.grids import turned
from octvox.models.weights import weights_of

TINY = {"filters": (4, 4), "hidden": 16, "turns": 4, "views": 1, "batch": 8, "rate": 0.003}


def grid_of(model, item, view=0):
    return model.encode([model.prepare(item)], None, view).inputs[0][0]


def pole_or_slab(label, rng):
    return rng.uniform(-1, 1, (200, 3)) * [[0.1, 0.1, 1], [1, 1, 0.1]][label]


@pytest.fixture(scope="module")
def fused():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    items = Split([PointCloud(pole_or_slab(label, rng)) for label in labels], labels)
    data = Dataset("poles", ("pole", "slab"), items, Split([], []))
    return models.train("voxnet", data, settings=TINY | {"voxel_sizes": (0.1, 0.2), "epochs": 8})


def test_it_has_the_paper_s_parameters(rng):
    assert sum(w.size for w in weights_of(VoxNet().network(10, rng)).values()) == 917_866


@pytest.mark.parametrize("turns", [3, 6, 12])
def test_each_view_is_the_grid_of_the_turned_cloud(rng, turns):
    points = rng.normal(size=(300, 3)) * [3, 1, 2]
    for view in range(turns):
        angle = 2 * np.pi * view / turns
        moved = turned(points, angle)
        low, high = moved.min(0), moved.max(0)
        cells = np.floor((moved - (low + high) / 2) / (high - low).max() * 27 + 16).astype(int)
        found = np.argwhere(grid_of(VoxNet(turns=turns), points, view)[..., 0])
        np.testing.assert_array_equal(found, np.unique(cells, axis=0))
    np.testing.assert_allclose(turned(np.eye(3)[0], np.pi / 2), [0, 1, 0], atol=1e-12)


def test_the_three_grids_worked_by_hand():
    points = np.array([[0.5, 0.5, -2.5], [0.5, 0.5, 2.5], [-0.5, -0.5, 0.5], [np.nan] * 3])
    model = VoxNet(voxel_sizes=(1,), turns=1)
    up = 1 / (1 + np.exp(-1.38))
    # Below both, the low point, between them, the high point, above both.
    for kind, expected in {
        "hit": [0, 1, 0, 1, 0],
        "density": [1 / 2, 2 / 3, 1 / 3, 1 / 2, 1 / 4],
        "binary": [1 / 2, up, 1 - up, 1 / 2, 1 / (1 + np.exp(2.76))],
    }.items():
        column = grid_of(dataclasses.replace(model, grid=kind), points)[16, 16, :, 0] / 254
        np.testing.assert_allclose(column[[12, 13, 15, 18, 31]], expected, atol=0.002)


def test_a_sensor_turns_with_the_cloud():
    model = VoxNet(grid="density", voxel_sizes=(1,), sensor=(99, 0.5, 0.5), turns=8)
    points = np.array([[0.5, 0.5, 0.5], [-0.5, -0.5, -0.5]])
    for view, direction in enumerate([(1, 0), (1, 1), (0, 1), (-1, 1)]):
        free = np.argwhere(grid_of(model, points, view)[..., 0] < 127).mean(0) - 15.5
        np.testing.assert_allclose(free[:2] / 8, direction, atol=0.15)


def test_fused_grids_share_their_centre(rng):
    points = rng.uniform(-1, 1, (999, 3)) + np.array([5e5, 4e6, 100])
    fine, coarse = np.moveaxis(grid_of(VoxNet(voxel_sizes=(0.1, 0.2)), points), -1, 0)
    pooled = fine.reshape(16, 2, 16, 2, 16, 2).max((1, 3, 5))
    np.testing.assert_array_equal(coarse, np.pad(pooled, 8))


def test_a_box_hollow_solid_and_with_normals():
    mesh = box([0, 0, 0], [1, 1, 1])
    assert np.count_nonzero(grid_of(VoxNet(grid="solid"), mesh)) == 28**3
    assert np.count_nonzero(grid_of(VoxNet(), mesh)) == 28**3 - 26**3
    traced = grid_of(VoxNet(grid="density"), mesh)[3:29, 3:29]
    assert traced[:, :, 2].mean() > 127 > traced[:, :, 31].mean()

    model = ResNet3D(resolution=32, shift=2)
    cells = grid_of(model, mesh)
    assert cells[2, 9, 20].tolist() == [255, 255, 255, 0, 0]
    assert cells[9, 20, 9].tolist() == [0, 255, 0, 0, 0]
    cloud = grid_of(model, octvox.sample_mesh(mesh.points, mesh.faces, 50_000)[0])
    assert cloud[9, 20, 29].tolist() == [255, 255, 0, 0, 255]
    assert not cloud[9, 20, 9].any()


def test_training_draws_every_turn_mirror_and_shift(rng):
    model = VoxNet(mirror="y", stretch=0.1)
    grids, warps = model.encode([model.prepare(rng.normal(size=(9, 3)))] * 200, rng, 0).inputs
    assert len({grid.tobytes() for grid in grids}) == 12
    assert (warps.scales < 0).any(0).tolist() == [False, True, False]
    assert 0.09 < np.abs(np.abs(warps.scales) - 1).max() <= 0.1001
    assert np.unique(warps.shifts).tolist() == [-2, -1, 0, 1, 2]


def test_the_window_labels_a_scene_that_is_mostly_empty(fused, rng):
    labels, places = [0, 1, 1, 0], [[0, 0, 0], [20, 0, 0], [9e5, 0, 0], [0, -9e5, 50]]
    objects = [
        pole_or_slab(label, rng) + place for label, place in zip(labels, places, strict=True)
    ]
    found = models.label_scene(fused, np.vstack([*objects, [[np.nan] * 3]]))
    assert found.label.tolist() == [*np.repeat(labels, 200), -1]


def test_each_point_takes_the_answer_of_its_cell_s_window(fused, rng):
    points = rng.uniform(0, 3, (150, 3))
    found = models.label_scene(fused, points, window=2, stride=1.5)
    for row in range(0, 150, 15):
        centre = (np.floor(points[row] / 1.5) + 0.5) * 1.5
        alone = models.predict(fused, points[(np.abs(points - centre) <= 1).all(1)])
        np.testing.assert_allclose(found.probabilities[row], alone.probabilities, atol=1e-3)
    assert models.label_scene(fused, np.empty((0, 3))).probabilities.shape == (0, 2)
    with pytest.raises(ValueError, match="stride <= window"):
        models.label_scene(fused, points, window=1, stride=2)


def test_predicting_a_file_and_refusing_what_is_no_shape(fused, rng, tmp_path):
    np.save(tmp_path / "slab.npy", pole_or_slab(1, rng))
    assert models.predict(fused, tmp_path / "slab.npy").name == "slab"
    with pytest.raises(ValueError, match="the input: it has no finite points"):
        models.predict(fused, np.full((4, 3), np.nan))
    with pytest.raises(ValueError, match=r"must have shape \(N, 3\)"):
        models.predict(fused, np.zeros((16, 16, 16)))


def test_every_architecture_of_the_search_is_allowed():
    assert len({VoxNet(**choice) for choice in search.ARCHITECTURES}) == 162


def test_the_search_ranks_on_one_validation_split(monkeypatch):
    small = [{"filters": (width,), "kernels": (3,), "hidden": width} for width in (1, 6)]
    monkeypatch.setattr(search, "ARCHITECTURES", small)
    data = generated_shapes(40, 2, classes=["sphere", "torus"])
    best, worst = models.search_voxnet(data, 2, settings={"epochs": 3, "batch": 6, "views": 1})
    assert (best.model.hidden, worst.model.hidden) == (6, 1)
    assert best.validation.loss < worst.validation.loss
    assert best.validation.split.names == worst.validation.split.names
    assert best.test is None
