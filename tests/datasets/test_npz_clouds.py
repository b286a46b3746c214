import numpy as np
import pytest

from octvox.datasets import load
from tests.support import data_file


def save(path, **changes):
    arrays = {
        "points_train": np.int8([[[127, 0, -127]] * 2, [[0, 127, 0]] * 2, [[0, 0, 0]] * 2]),
        "labels_train": np.uint8([2, 0, 1]),
        "points_test": np.full((1, 4, 3), 2.5),
        "labels_test": [[2.0]],
        "classes": [b"bed", b"cup", b"mug"],
    }
    np.savez(path, **{name: a for name, a in (arrays | changes).items() if a is not None})
    return path


def test_the_file_or_its_folder_gives_the_set(tmp_path):
    np.savez(tmp_path / "grids.npz", X_train=np.zeros(3))
    for place in (save(tmp_path / "set.npz"), tmp_path):
        data = load(place, classes=["mug", "bed"])
        assert (data.name, data.train.labels.tolist()) == ("set", [0, 1])
        assert data.test.labels.tolist() == [0]
        assert data.train.items[0].points.tolist() == [[1, 0, -1]] * 2
        assert data.test.items[0].points.tolist() == [[2.5] * 3] * 4
        assert data.train.items[0].points.dtype == data.test.items[0].points.dtype == np.float32
    save(tmp_path / "other.npz")
    with pytest.raises(ValueError, match=r"name one: other\.npz, set\.npz"):
        load(tmp_path)


def test_classes_with_no_names_are_numbered(tmp_path):
    assert load(save(tmp_path / "set.npz", classes=None)).classes == ("0", "1", "2")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels_test": None}, "no plain array named labels_test"),
        ({"classes": np.array(["a", "b", "c"], object)}, "pickled"),
        ({"classes": ["bed", "cup"]}, "run to 2, but there are 2 class names"),
        ({"classes": None, "labels_test": [10**9]}, "run to 1000000000"),
        ({"points_test": np.zeros((1, 3, 4))}, r"\(N, P, 3\), not \(1, 3, 4\)"),
        ({"labels_train": [0, 1]}, r"labels of shape \(3,\) or \(3, 2\), not \(2,\)"),
        ({"labels_test": [0.5]}, "whole numbers"),
        ({"labels_test": [np.nan]}, "whole numbers"),
        ({"labels_test": [-1]}, "one is -1"),
        ({"labels_test": [[0, 0, 1, 1]]}, "the other for each point"),
    ],
)
def test_a_mismatch_is_named(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=rf"set\.npz: .*{cause}"):
        load(save(tmp_path / "set.npz", **changes))


def test_a_file_that_is_cut_short_is_named(tmp_path):
    file = save(tmp_path / "set.npz")
    file.write_bytes(file.read_bytes()[:300])
    for place in (file, tmp_path):
        with pytest.raises(ValueError, match=r"set\.npz: it is cut short"):
            load(place)


def test_the_real_modelnet40():
    folder = data_file("modelnet/modelnet40_1024_points.npz").parent
    data = load(folder, classes=["chair", "vase", "lamp"])
    assert np.bincount(data.train.labels).tolist() == [889, 475, 124]
    assert np.bincount(data.test.labels).tolist() == [100, 100, 20]
    assert 0.5 < abs(data.test.items[0].points).max() <= 1
