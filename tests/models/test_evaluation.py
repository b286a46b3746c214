import numpy as np
import pytest

pytest.importorskip("equinox")

from octvox import models
from octvox.datasets import Dataset, Split
from octvox.models.settings import configure, settings_of
from tests.models.toys import blobs, registered  # noqa: F401


def test_figures_worked_by_hand():
    truths = [np.array([0, 0, 1]), np.array([1, -1, 0]), np.array([-1])]
    a, b, unscored = [0.8, 0.2, 0], [0.4, 0.6, 0], [0, 0, 0]
    answers = [np.array([a, b, b]), np.array([b, a, unscored]), np.array([a])]
    found = models.Evaluation.of_items(("a", "b", "c"), Split([0] * 3, None), truths, answers)
    assert found.predicted[found.rows(1)].tolist() == [1, 0, -1]
    assert found.confusion.tolist() == [[1, 1, 0], [0, 2, 0], [0, 0, 0]]
    assert found.accuracy == 3 / 5
    np.testing.assert_equal(found.class_accuracy, [1 / 3, 1, np.nan])
    np.testing.assert_equal(found.class_iou, [1 / 3, 2 / 3, np.nan])
    np.testing.assert_equal(found.item_accuracy, [2 / 3, 1 / 2, np.nan])
    assert (found.mean_class_accuracy, found.mean_iou) == pytest.approx((2 / 3, 1 / 2))


def test_views_vote_by_their_mean_logits(tmp_path):
    data = blobs((300, 300, 1))  # More than a batch.
    run = models.train("means", data, settings={"views": 3}, checkpoint=tmp_path / "run")
    for views, factor in (None, 2), (1, 1):
        odds = np.exp(factor * data.test.items @ run.weights["means"].T)
        found = models.evaluate(tmp_path / "run", data, views=views)
        np.testing.assert_allclose(found.probabilities, odds / odds.sum(1)[:, None], rtol=1e-5)

    one = models.predict(run, data.test.items[555])
    assert (one.name, one.label) == ("y", 1)
    assert one.confidence == pytest.approx(run.test.confidence[555])
    held = models.evaluate(run, data, split="validation")
    np.testing.assert_array_equal(held.probabilities, run.validation.probabilities)
    assert len(models.evaluate(run, data, split="train").truth) == 601 - len(held.truth)


def test_classes_are_matched_by_name():
    run = models.train("means", blobs())
    items = Split(np.eye(3)[[2, 0, 0]], [0, 2, 2])
    found = models.evaluate(run, Dataset("other", ("z", "unused", "x"), Split([], []), items))
    assert found.confusion.tolist() == [[2, 0, 0], [0, 0, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="never learned: w; it knows x, y, z"):
        models.evaluate(run, blobs(classes="xyw"))
    with pytest.raises(ValueError, match="learned blobs; name the data"):
        models.evaluate(run)


def test_settings_may_be_text():
    text = {
        "voxel_sizes": "0.5,1",
        "sensor": "0,0,9",
        "turns": "4",
        "rate": "1e-2",
        "grid": "binary",
    }
    model, recipe = configure("voxnet", text)
    assert (model.voxel_sizes, model.sensor, model.turns) == ((0.5, 1), (0, 0, 9), 4)
    assert (model.grid, recipe.rate) == ("binary", 0.01)
    assert configure("voxnet", settings_of(model, recipe)) == (model, recipe)
    assert configure("voxnet", {"sensor": "none"})[0].sensor is None


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("turn", 3, "no setting 'turn'; it has .*turns"),
        ("turns", 1.5, "turns must be a whole number"),
        ("epochs", True, "epochs must be a whole number"),
        ("epochs", "0", "epochs must be a whole number from 1"),
        ("rate", "nan", "rate must be a finite number"),
        ("validation", 1, "from 0 to under 1"),
        ("grid", "free", "one of hit, solid, binary, density"),
        ("sensor", "1,2", "sensor must be 3 values"),
        ("voxel_sizes", 0, "above 0"),
        ("kernels", "5", "a value for every convolution"),
        ("kernels", "5,14", "leave nothing"),
    ],
)
def test_bad_settings_are_named(name, value, message):
    with pytest.raises(ValueError, match=message):
        models.train("voxnet", settings={name: value})
