import numpy as np
import pytest

import octvox
from octvox.datasets import generated_shapes, mnist

pytest.importorskip("equinox")
pytest.importorskip("sklearn")

import jax
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from octvox import models
from octvox.models.mnist import baselines, slicing
from octvox.models.mnist.cubes import as_cube
from octvox.models.mnist.slicenet import SliceNet
from octvox.models.mnist.study import CNN2D, CNN3D
from octvox.models.weights import weights_of

slices = jax.jit(slicing.slices, static_argnums=2)


def letter_f():
    """It has no symmetry, so each flip of it differs."""
    image = np.zeros((20, 14))
    image[:, :4] = image[:4] = image[8:12, :9] = 1
    return mnist.image_to_cloud(image)


@pytest.mark.parametrize("present", [[0, 1, 2, 3, 4], [0, 2, 3], [1, 3]])
@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        (baselines.Logistic(), baselines.Logistic().estimator(3)),
        (baselines.LinearSVM(), baselines.LinearSVM().estimator(3)),
        (baselines.Neighbours(), KNeighborsClassifier(5)),
        (baselines.Tree(), DecisionTreeClassifier(random_state=3)),
        (baselines.Forest(trees=7), RandomForestClassifier(7, random_state=3)),
    ],
    ids=["logistic", "svm", "knn", "tree", "forest"],
)
def test_plain_arrays_answer_as_scikit_learn_does(model, estimator, present, rng):
    rows, queries = rng.random((2, 80, 12), np.float32)
    labels = rng.choice(present, 80)
    scores = model.scores(model.fit(rows, labels, 5, seed=3), queries)
    assert np.array_equal(scores.argmax(1), estimator.fit(rows, labels).predict(queries))
    if hasattr(estimator, "predict_proba"):
        shares = np.asarray(jax.nn.softmax(scores))
        assert np.allclose(shares[:, present], estimator.predict_proba(queries), atol=1e-4)


def test_a_cube_does_not_depend_on_units_or_on_the_form_of_its_vector(rng):
    points = rng.normal(size=(3000, 3))
    cube = as_cube(octvox.PointCloud(points))
    assert np.array_equal(as_cube(octvox.PointCloud(points / 2**20)), cube)
    assert np.array_equal(as_cube(cube.ravel(order="F")), cube)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (np.ones((32, 32, 32)), "16-cube"),
        (np.full(4096, 255), "from 0 to 1"),
        (np.zeros(4096), "no points"),
        (octvox.PointCloud(np.full((4, 3), np.nan)), "no points"),
        (octvox.PointCloud(np.empty((0, 3))), "no points"),
    ],
)
def test_what_is_no_cube_is_refused(item, cause):
    with pytest.raises(ValueError, match=cause):
        as_cube(item)


@pytest.mark.parametrize(("model", "kernel", "channels"), [(CNN2D, 9, 16), (CNN3D, 27, 1)])
def test_the_study_s_networks_have_its_layers(model, kernel, channels, rng):
    flat = 64 * {9: 16, 27: 64}[kernel]
    convs = kernel * (channels * 8 + 8 * 16 + 16 * 32 + 32 * 64) + 8 + 16 + 32 + 64
    dense = (flat + 1) * 4096 + 4097 * 1024 + 1025 * 10
    weights = weights_of(model().network(10, rng)).values()
    assert sum(array.size for array in weights) == convs + 4 * 64 + dense


def test_cnn2d_reads_depth_as_channels():
    cube, model = np.zeros((16, 16, 16)), CNN2D()
    cube[1, 2, 3] = 1
    inputs = model.encode([model.prepare(cube)], None, 0).inputs
    assert np.argwhere(inputs).tolist() == [[0, 3, 2, 1]]


def pictures(cloud):
    """The slices summed, in each of the eight views, and whether it was taken as upright."""
    model = SliceNet()
    batches = [model.encode([model.prepare(cloud)], None, view).inputs for view in range(8)]
    summed = [np.sum(slices(cubes, frame, 20, 1.0, None)[0], -1) for cubes, frame, _ in batches]
    return np.array(summed), batches[0][2].item()


def test_an_upright_digit_is_never_flipped():
    views, is_upright = pictures(letter_f())
    assert is_upright
    assert np.allclose(views, views[0], atol=1e-4)
    # By right and up: the top bar reaches further right than the foot does.
    assert views[0][13:, 12:].sum() > 1
    assert views[0][13:, :5].sum() == 0


def test_one_view_of_any_twin_shows_the_same_picture(rng):
    (first, *_), _ = pictures(mnist.turned_twin(letter_f(), rng))
    for _ in range(4):
        views, is_upright = pictures(mnist.turned_twin(letter_f(), rng))
        likeness = np.sort([np.corrcoef(first.ravel(), view.ravel())[0, 1] for view in views])
        assert not is_upright
        assert likeness[-2] > 0.95 > 0.8 > likeness[-3]


def test_jitter_moves_each_cube_its_own_way():
    model = SliceNet()
    cubes, frame, _ = model.encode([model.prepare(letter_f())] * 2, None, 0).inputs
    plain, key = slices(cubes, frame, 20, 1.0, None), jax.random.key(0)
    assert np.allclose(slices(cubes, frame, 20, 0.0, key), plain)
    one, other = slices(cubes, frame, 20, 1.0, key)
    assert np.abs(one - other).max() > 0.1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in ["logistic", "svm", "knn", "tree"]),
        ("forest", {"trees": 10}),
        ("cnn2d", {"hidden": 16, "epochs": 6, "batch": 8}),
        ("cnn3d", {"hidden": 16, "epochs": 3, "batch": 8}),
        ("slicenet", {"width": 4, "size": 8, "epochs": 8, "batch": 8}),
    ],
)
def test_each_model_learns_and_its_checkpoint_names_a_file(name, settings, tmp_path):
    data = generated_shapes(32, 8, classes=["sphere", "torus"])
    settings, path = {"validation": 0, **settings}, tmp_path / "model.npz"
    assert models.train(name, data, settings=settings, checkpoint=path).test.accuracy >= 0.85
    octvox.write(tmp_path / "shape.ply", data.train.items[1])
    assert models.predict(path, tmp_path / "shape.ply").name == "torus"
