import numpy as np
import pytest

from octvox import PointCloud
from octvox.datasets import Dataset, Lazy, Split


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_keeps_twins_together_and_classes_in_proportion(seed):
    order = np.random.default_rng(seed).permutation(122)
    labels, groups = np.repeat([0, 1, 2], [100, 20, 2])[order], (np.arange(122) // 2)[order]
    rest, held = Split(np.arange(122), labels, groups=groups).hold_out(0.2, seed)
    assert np.bincount(held.labels, minlength=3).tolist() == [20, 4, 0]
    assert not set(rest.groups) & set(held.groups)
    assert sorted([*rest.items, *held.items]) == list(range(122))
    assert held.labels.tolist() == labels[list(held.items)].tolist()
    assert held.names == [str(item) for item in held.items]


def test_the_seed_alone_decides_what_is_held_out():
    split = Split(np.arange(50), np.arange(50) % 2)
    first, again, other = (split.hold_out(0.2, seed)[1].names for seed in (1, 1, 2))
    assert first == again != other
    assert len(split.hold_out(0, 1)[1]) == 0
    assert len(split.hold_out(0.001, 1)[1]) == 2


def test_splitting_loads_nothing():
    loaded = []
    held = Split(Lazy(loaded.append, range(9)), None).hold_out(1 / 3, 0)[1]
    assert len(held) == 3
    assert not loaded
    held.items[1]
    assert loaded == [int(held.names[1])]


def test_a_row_that_is_no_point_has_no_label():
    points = np.array([[0, 0, 0], [np.nan, 0, 0], [1, 1, 1]])
    cloud = PointCloud(points, features={"label": np.array([2, 1, 0], np.uint8)})
    split = Split([cloud, PointCloud(points)], None, ["good", "bare"])
    assert split.truth(0).tolist() == [2, -1, 0]
    with pytest.raises(ValueError, match="bare has no class"):
        split.truth(1)


def test_mistakes_are_refused():
    with pytest.raises(ValueError, match="2 items but 1 labels"):
        Split([0, 0], [0])
    with pytest.raises(ValueError, match="whole numbers"):
        Split([0], [0.5])
    with pytest.raises(ValueError, match="labels from 0 to 2"):
        Dataset("some", ("a", "b"), Split([0, 0], [0, 2]), Split([], []))
    with pytest.raises(ValueError, match="two classes of one name"):
        Dataset("some", ("a", "a"), Split([0], [0]), Split([], []))
